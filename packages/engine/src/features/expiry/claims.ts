import type { KubeObject } from "@keelson/cluster";
import { isNamedAfter } from "../../manifests/claims";
import type { DeletionTarget, Removal } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { formatTitle, identityKey } from "../../model/identity";
import { owningStack } from "../../model/owner";
import { makeStep } from "../../model/steps";
import type { ApplyContext } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import type { PlanContext } from "../../pipeline/plan/context";
import { unless } from "../../refusals/answers";
import { isKept } from "../../roles/hooks/hook-objects";
import { KNOWN } from "../../session/connection";
import { type ClaimTemplate, storedExpiry } from "./stored";

/** Whether a claim was made from a template during the stack's life, and nobody has laid claim to it since. */
export function isMadeFrom(template: ClaimTemplate, claim: KubeObject): boolean {
  const { name, uid = "", labels = {}, ownerReferences = [] } = claim.metadata;
  const { name: set } = template.statefulSet;
  return (
    isNamedAfter(template, name) &&
    !template.earlier.includes(uid) &&
    Object.entries(template.labels).every(([key, value]) => labels[key] === value) &&
    ownerReferences.every((owner) => (owner.kind === "Pod" ? owner.name.startsWith(`${set}-`) : owner.name === set)) &&
    !owningStack(claim) &&
    !isKept(claim)
  );
}

async function planClaims(
  template: ClaimTemplate,
  removals: readonly Removal[],
  planning: PlanContext,
): Promise<Removal[]> {
  const { session, inventory } = planning;
  const { statefulSet, urn } = template;
  const { cluster, namespace } = statefulSet;
  const key = identityKey(statefulSet);
  const connection = session.connections.forCluster(cluster);
  if (!connection || inventory.facts.forgotten?.includes(key)) return [];
  const removal = removals.find(({ entry }) => entry.key === key);
  // The StatefulSet is retained, or is someone else's by now.
  if (!removal?.deletes && (await connection.read(statefulSet))) return [];
  const claims = await connection.cluster
    .list({ resource: KNOWN.claims, namespace }, { signal: session.signal })
    .catch(unless(403));
  if (!claims)
    session.report.error(
      "unchecked",
      undefined,
      `The claims of ${formatTitle(statefulSet)} are to go with the stack, but this user may not list them.`,
      "Get the permission to list and delete claims.",
    );
  return (claims ?? [])
    .filter((live) => isMadeFrom(template, live))
    .map((live) => {
      const identity = {
        cluster,
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        namespace,
        name: live.metadata.name,
      };
      const { component } = removal?.entry ?? {};
      const entry: Entry = {
        ...identity,
        tag: "object",
        key: identityKey(identity),
        urn,
        after: [],
        deletion: {},
        component,
      };
      // The StatefulSet goes first, since it would make its claims anew.
      return {
        type: "delete-claim",
        entry,
        follows: key,
        isUnrecorded: true,
        steps: [makeStep("delete", entry, { note: `made by StatefulSet ${statefulSet.name}` })],
        deletes: { connectionKey: connection.key, identity, live },
        basis: live.metadata.uid,
      };
    });
}

/** A stack with an expiry has declared its data disposable, so its StatefulSets' claims go with it. */
export async function planDisposableClaims(removals: readonly Removal[], planning: PlanContext): Promise<Removal[]> {
  const { entries } = planning.inventory;
  const planned = await Promise.all(
    (storedExpiry(planning.inventory)?.claimTemplates ?? []).map((one) => planClaims(one, removals, planning)),
  );
  const byKey = new Map(planned.flat().map((removal) => [removal.entry.key, removal]));
  return [...byKey.values()].filter(({ entry }) => !entries.has(entry.key));
}

export async function deleteDisposableClaim(claim: DeletionTarget, work: ApplyContext): Promise<void> {
  await deleteObject(work, claim, {}, (current) => !owningStack(current) && !isKept(current));
}
