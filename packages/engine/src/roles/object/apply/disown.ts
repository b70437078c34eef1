import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { type MetadataPatch, leavePatch } from "../../../features/shared-objects/annotations";
import type { ObjectName } from "../../../model/identity";
import { OWNER_ANNOTATION, type Owner, STACK_LABEL } from "../../../model/owner";
import type { ClusterConnection } from "../../../session/connection";
import type { ObjectEntry } from "../entry";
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

/**
 * Gives an object up, without deleting it. A shared one goes to the next stack that needs it. With `forGood`, the
 * stack's field manager lets go too.
 */
export async function disown(
  entry: ObjectEntry,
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
  if (!entry.shared || forGood) await removeOwnershipLabels(connection, entry, owner, request, released);
}
