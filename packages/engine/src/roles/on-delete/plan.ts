import type { KubeObject } from "@keelson/cluster";
import { type Fields, type OnDelete, type Path, type SecretPath, containsUnknown, plural } from "@keelson/core";
import { diffObjects } from "../../manifests/diff";
import { propertiesAt } from "../../manifests/properties";
import type { Step } from "../../model/events";
import { formatTitle } from "../../model/identity";
import { type KeyedNode, type Properties, argumentsAs } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { type ManifestHolder, embeddedObject, rethrowAbout, validateEmbedded } from "../hooks/embedded-manifests";
import { withoutRandomValues } from "../hooks/hook-objects";
import { manifestsInList } from "../internal";
import { checkConditions } from "../wait/read-conditions";
import type { OnDeleteEntry } from "./entry";
import type { StoreOnDelete } from "./types";

export const onDeleteManifests = (inputs: Fields): Path[] => [
  ...manifestsInList(inputs, "manifests"),
  ...manifestsInList(inputs, "hooks", "manifest"),
];

/** Finds now what would otherwise be found only at deletion, when the code may be gone. Resolves to whether the server has checked all. */
async function checkOnDelete(holder: ManifestHolder, inputs: Properties): Promise<boolean> {
  const { planning, connection } = holder;
  const { conditions = [] } = argumentsAs<OnDelete>(inputs);
  const checks = onDeleteManifests(inputs.value).map(async (path) => {
    const managed = await embeddedObject(holder, propertiesAt(inputs, path));
    return validateEmbedded(managed, { early: true }).catch(
      rethrowAbout(formatTitle(managed.identity), planning.session.report),
    );
  });
  const [verdicts] = await Promise.all([Promise.all(checks), checkConditions(planning, connection, conditions)]);
  return verdicts.every(Boolean);
}

/** How a chart's delete hooks differ from the stored ones, each under its `Kind/name`. */
async function diffHooks(
  holder: ManifestHolder,
  stored: Properties | undefined,
  inputs: Properties,
): Promise<Pick<Step, "patch" | "changes">> {
  const secrets: SecretPath[] = [];
  const byName = async (action: Properties | undefined): Promise<KubeObject> => {
    const hooks = ((action?.value as OnDelete | undefined)?.hooks ?? []).map(async (_, index) => {
      const managed = await embeddedObject(holder, propertiesAt(action!, ["hooks", index, "manifest"]));
      const name = `${managed.identity.kind}/${managed.identity.name}`;
      secrets.push(...managed.secrets.map((path) => [name, ...path]));
      return [name, managed.manifest] as const;
    });
    return { metadata: {}, ...Object.fromEntries(await Promise.all(hooks)) } as KubeObject;
  };
  return diffObjects(await byName(stored), await byName(inputs), secrets, holder.planning.session.report);
}

export async function planOnDelete(node: KeyedNode, planning: PlanContext): Promise<StoreOnDelete> {
  const { inventory, program, isRollback, session } = planning;
  const inputs = await planning.inputs(node);
  // A revision has no parents, so its record names the owner.
  const { owner, ...action } = argumentsAs<OnDelete & { owner?: string }>(inputs);
  const entry = entryFor<OnDeleteEntry>(planning, node);
  const changed = containsUnknown(action) || entry.declared !== inventory.digestFor(entry.key)(action);
  const connection = session.connections.get(node.connectionKey);
  const holder = { source: node, connection, namespace: action.namespace, planning };
  const isChecked = changed && !action.unchecked && !isRollback && (await checkOnDelete(holder, inputs));
  const verified = action.hooks !== undefined && isChecked;

  const count = action.manifests?.length ?? 0;
  const op = !changed ? "same" : entry.declared ? "update" : "create";
  const note = action.hooks
    ? "these hooks run when the chart is deleted"
    : `${plural(count, "object is", "objects are")} applied when it is deleted`;
  const difference = changed && action.hooks && (await diffHooks(holder, entry.data?.action, inputs));
  return {
    type: "store-on-delete",
    node,
    isLocal: true,
    steps: count > 0 || difference ? [makeStep(op, node, { note, verified, ...difference })] : [],
    entry,
    owner: program.node(node.parent)?.urn ?? owner,
    ...(action.hooks && { inputs: withoutRandomValues(action.hooks), basis: entry.declared }),
  };
}
