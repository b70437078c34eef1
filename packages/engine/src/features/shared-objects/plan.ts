import type { KubeObject } from "@keelson/cluster";
import { diffObjects } from "../../manifests/diff";
import { objectProperties, unseenProperties } from "../../manifests/properties";
import { noAction } from "../../model/actions";
import { isPermanent } from "../../model/identity";
import type { KeyedNode } from "../../model/nodes";
import { owningStack } from "../../model/owner";
import { makeStep } from "../../model/steps";
import type { PlanContext } from "../../pipeline/plan/context";
import { answered, unless } from "../../refusals/answers";
import type { ObjectEntry } from "../../roles/object/entry";
import { objectEntryFor, toPlannedObject } from "../../roles/object/plan/desired";
import { planObject } from "../../roles/object/plan/object";
import { planObjectRemoval, retainObject } from "../../roles/object/plan/removal";
import { patchMetadata } from "../../roles/object/requests/metadata-patch";
import type { ObjectAction, ObjectRemoval } from "../../roles/object/types";
import type { ClusterConnection } from "../../session/connection";
import { dependentStacks, isSharedByOther, joinPatch } from "./annotations";

// One stack owns a `shared` object, and the others note on it that they need it. An owner that leaves hands it to one
// of those, so it goes with the last.

/**
 * Plans the use of a shared object that exists. Resolves to undefined if the user may not annotate the object, which
 * is then used as it is.
 */
async function planJoining(
  node: KeyedNode,
  live: KubeObject,
  planning: PlanContext,
  takeOver: boolean,
): Promise<ObjectAction | undefined> {
  const { owner, signal, connections, report } = planning.session;
  const entry = { ...objectEntryFor(planning, node), uid: live.metadata.uid, declared: undefined, live: undefined };
  const note = takeOver ? "it exists already, and will be deleted with its application" : "shared with another stack";
  const action = { type: "share", node, entry, live, takeOver, properties: objectProperties(live, []) } as const;
  if (!joinPatch(live, owner, takeOver)) return { ...action, write: false, steps: [makeStep("same", node, { note })] };

  const target = {
    connection: connections.get(node.connectionKey),
    object: node.identity,
    fieldManager: owner.patchManager("shared"),
  };
  const after = await patchMetadata(target, (now) => joinPatch(now, owner, takeOver), { dryRun: true, signal }).catch(
    unless(403),
  );
  if (!after && planning.command !== "preview") return undefined;
  const details = { ...(after && diffObjects(live, after, [], report)), verified: after !== undefined, note };
  return { ...action, write: true, steps: [makeStep("update", node, details)], basis: live.metadata.uid };
}

/**
 * Plans an object that other stacks may need too.
 * @param takesOver whether the stack comes to own the object if that has no owner
 */
export async function planShared(node: KeyedNode, planning: PlanContext, takesOver: boolean): Promise<ObjectAction> {
  const { owner, connections } = planning.session;
  const { identity } = node;
  // A user with permissions in one namespace may not even read it, and so can only take it as it is.
  const optional = identity.kind === "Namespace" && !takesOver && !planning.inventory.entries.has(node.key);
  const live = await connections
    .get(node.connectionKey)
    .read(identity)
    .catch((error: unknown) => {
      if (optional && answered(error, 403)) return "forbidden" as const;
      throw error;
    });
  if (live === "forbidden") return noAction(node, unseenProperties(node));
  if (live && !live.metadata.deletionTimestamp) {
    const unowned = !owningStack(live) && !owner.labels(live);
    const takeOver = takesOver && unowned && !node.options.deletion.retainOnDelete && !isPermanent(identity, owner);
    const action =
      takeOver || isSharedByOther(live, owner) ? await planJoining(node, live, planning, takeOver) : undefined;
    if (action) return action;
  }
  return planObject(await toPlannedObject(node, planning, await planning.inputs(node)));
}

export async function planSharedRemoval(
  entry: ObjectEntry,
  connection: ClusterConnection,
  planning: PlanContext,
): Promise<ObjectRemoval> {
  const { owner } = planning.session;
  const live = await connection.read(entry);
  const dependents = live ? dependentStacks(live) : [];
  if (!live || !(dependents.includes(owner.id) || (owner.labels(live) && dependents.length > 0)))
    return planObjectRemoval(entry, connection, planning);
  const other = owner.labels(live) ? dependents[0] : owningStack(live);
  return retainObject(entry, live, `it stays in the cluster${other ? `, since the stack ${other} needs it` : ""}`);
}
