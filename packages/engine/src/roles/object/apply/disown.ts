import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { type MetadataPatch, joinPatch, leavePatch } from "../../../features/shared-objects/annotations";
import { buildManifest, objectProperties } from "../../../manifests/manifest";
import type { Entry } from "../../../model/entry";
import { DiagnosticError } from "../../../model/errors";
import type { ObjectName } from "../../../model/identity";
import type { KeyedNode } from "../../../model/nodes";
import { OWNER_ANNOTATION, type Owner, STACK_LABEL } from "../../../model/owner";
import type { ApplyContext, Outcome } from "../../../pipeline/apply/context";
import type { ClusterConnection } from "../../../session/connection";
import { hookData } from "../../hooks/hook-objects";
import { managedFieldsWithout } from "../fields/handover";
import { patchMetadata } from "../requests/metadata-patch";

export const UNLABELLED = { labels: { [STACK_LABEL]: null }, annotations: { [OWNER_ANNOTATION]: null } };

/**
 * Leaves an object in the cluster, owned by nobody. The stack knows it again by its field manager.
 * @param released that manager, if the stack is to keep no such claim
 */
export async function removeOwnershipLabels(
  connection: ClusterConnection,
  object: ObjectName,
  owner: Owner,
  request: RequestOptions,
  released?: string,
): Promise<void> {
  const change = (live: KubeObject): MetadataPatch | undefined => {
    const managedFields = released === undefined ? undefined : managedFieldsWithout(live, released);
    if (owner.labels(live)) return { ...UNLABELLED, managedFields };
    return managedFields && { annotations: {}, managedFields };
  };
  await patchMetadata({ connection, object, fieldManager: owner.manager }, change, request);
}

async function giveUpFields(
  connection: ClusterConnection,
  object: ObjectName,
  manager: string,
  request: RequestOptions,
): Promise<void> {
  const change = (live: KubeObject): MetadataPatch | undefined => {
    const managedFields = managedFieldsWithout(live, manager);
    return managedFields && { annotations: {}, managedFields };
  };
  await patchMetadata({ connection, object, fieldManager: manager }, change, request);
}

/**
 * Gives up an entry's objects, and deletes none. A shared one goes to the next stack that needs it. With `forGood`, the
 * stack's field manager lets go too.
 */
export async function disown(
  entry: Entry,
  connection: ClusterConnection,
  owner: Owner,
  request: RequestOptions,
  { forGood = entry.borrowed } = {},
): Promise<void> {
  const released = forGood ? (entry.manager ?? owner.manager) : undefined;
  if (entry.shared)
    await patchMetadata(
      { connection, object: entry, fieldManager: owner.patchManager("shared") },
      (live) => leavePatch(live, owner),
      request,
    );
  if (entry.tag === "object" && (!entry.shared || forGood))
    await removeOwnershipLabels(connection, entry, owner, request, released);
  else if (entry.tag === "patch" && released !== undefined) await giveUpFields(connection, entry, released, request);
  else if (entry.tag === "hooks" || entry.tag === "on-delete")
    for (const identity of hookData(entry).left ?? [])
      await removeOwnershipLabels(connection, identity, owner, request, released);
}

export function sharedOutcome(node: KeyedNode, live: KubeObject): Outcome {
  return {
    state: objectProperties(live, []),
    entry: { uid: live.metadata.uid },
    record: { value: buildManifest(node, node.inputs.value), secrets: [] },
  };
}

export async function joinShared(node: KeyedNode, work: ApplyContext, takeOver: boolean): Promise<Outcome> {
  const { owner, connections } = work.session;
  const target = {
    connection: connections.get(node.connectionKey),
    object: node.identity,
    fieldManager: owner.patchManager("shared"),
  };
  const live = await work.write((request) => patchMetadata(target, (now) => joinPatch(now, owner, takeOver), request));
  if (!live || live.metadata.deletionTimestamp)
    throw new DiagnosticError("changed-since-plan", "It was deleted after the plan was made.", "Run again.");
  return sharedOutcome(node, live);
}
