import type { KubeObject } from "@keelson/cluster";
import { type Hook, groupKind as toGroupKind } from "@keelson/core";
import { withValue } from "../../manifests/edits";
import type { Entry } from "../../model/entry";
import { DiagnosticError, option } from "../../model/errors";
import { CRD, type Identity, NAMESPACE, type ObjectName, PV, PVC, identityKey } from "../../model/identity";
import { type Owner, describeOwner, owningStack } from "../../model/owner";
import { isFromChart } from "../release/entry";
import type { PlannedHook } from "./types";

/** Hooks as a saved plan covers them: without the random values, which `up` generates again. */
export const withoutRandomValues = (hooks: readonly Hook[]): Hook[] =>
  hooks.map(({ regenerated = [], manifest, ...hook }) => ({
    ...hook,
    manifest: regenerated.reduce((rest, path) => withValue(rest, path, null), manifest),
  }));

/** Helm never deletes a CRD that is a hook, since its instances would go too. A Namespace is no different. */
export const isNeverDeleted = (object: ObjectName): boolean => [CRD, NAMESPACE].includes(toGroupKind(object));

export const isVolume = (object: ObjectName): boolean => [PVC, PV].includes(toGroupKind(object));

export const isHook = ({ metadata }: KubeObject): boolean => metadata.annotations?.["helm.sh/hook"] !== undefined;

export const isKept = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.["helm.sh/resource-policy"]?.trim().toLowerCase() === "keep";

/** Helm looks at the live object, so the annotation counts whoever has put it there. */
export const isKeptByHand = (entry: Entry, live: KubeObject): boolean => isFromChart(entry) && isKept(live);

/** The objects that these hooks may leave. */
export function hookObjects(hooks: readonly PlannedHook[]): Identity[] {
  return hooks.map(({ desired }) => desired.node.identity).filter((identity) => !isNeverDeleted(identity));
}

export function uniqueIdentities(identities: readonly Identity[]): Identity[] {
  return [...new Map(identities.map((identity) => [identityKey(identity), identity])).values()];
}

/** Whether an object that has a hook's name is deleted to make room, or used as it is. Someone else's is refused. */
export function makesRoom(
  hook: Pick<PlannedHook, "desired" | "policies" | "adopts" | "reserved">,
  live: KubeObject,
  owner: Owner,
): boolean {
  const { identity } = hook.desired.node;
  if (isNeverDeleted(identity)) return false;
  const leftByHelm = isHook(live) && !owningStack(live);
  if (!owner.labels(live) && !owner.hasLeft(live) && !(hook.adopts && leftByHelm)) {
    const hint = leftByHelm ? `If Helm left it, delete it or pass ${option("adopt")}.` : "Delete or rename it.";
    throw new DiagnosticError(
      "not-owned",
      `An object of that name exists, and belongs to ${describeOwner(live)}.`,
      hint,
    );
  }
  return !hook.reserved && (!isVolume(identity) || hook.policies.includes("before-hook-creation"));
}
