import type { KubeObject } from "@keelson/cluster";
import { type MetadataPatch, successionPatch } from "../../../features/shared-objects/annotations";
import { toFieldSet, union } from "../../../manifests/field-sets";
import { DiagnosticError } from "../../../model/errors";
import type { ObjectName } from "../../../model/identity";
import { OWNER_ANNOTATION, STACK_LABEL } from "../../../model/owner";
import type { Reassignment } from "../../../pipeline/role";
import type { ObjectEntry } from "../entry";
import { managedFieldsGivenTo } from "../fields/handover";
import { patchMetadata } from "../requests/metadata-patch";

const OWNERSHIP_FIELDS = [
  toFieldSet(["metadata", "labels", STACK_LABEL]),
  toFieldSet(["metadata", "annotations", OWNER_ANNOTATION]),
];

/** Puts what one manager has applied down to another, so that the other's next change meets no conflict. */
async function passFieldsOn(
  object: ObjectName,
  [manager, successor]: [string, string],
  { connection, request }: Reassignment,
  isWanted: (live: KubeObject) => boolean,
  gained: typeof OWNERSHIP_FIELDS = [],
): Promise<void> {
  const change = (live: KubeObject): MetadataPatch | undefined => {
    // Of an object that has only a name, the manager is left with nothing but the patch of the labels.
    if (!isWanted(live) || !live.metadata.managedFields?.some((entry) => entry.manager === manager)) return undefined;
    const [own, ...others] = managedFieldsGivenTo(live, manager, successor, {});
    return { annotations: {}, managedFields: [{ ...own!, fieldsV1: union([own!.fieldsV1, ...gained]) }, ...others] };
  };
  await patchMetadata({ connection, object, fieldManager: successor }, change, request);
}

/**
 * Gives an object another stack's ownership labels and field manager. The server puts a changed label down to the patch
 * that changes it, so the fields follow in a second patch.
 */
export async function reassignOwned(
  object: ObjectName & Pick<ObjectEntry, "uid" | "manager">,
  reassignment: Reassignment,
): Promise<Pick<ObjectEntry, "manager">> {
  const { from, to, connection, request } = reassignment;
  const manager = object.manager ?? from.manager;
  const successor = manager === from.manager ? to.manager : manager;
  const relabel = (live: KubeObject): MetadataPatch | undefined =>
    from.owns(live, object.uid)
      ? { labels: { [STACK_LABEL]: to.hash }, annotations: { [OWNER_ANNOTATION]: to.id } }
      : undefined;
  await patchMetadata({ connection, object, fieldManager: manager }, relabel, request);
  await passFieldsOn(object, [manager, successor], reassignment, (live) => to.labels(live), OWNERSHIP_FIELDS);
  return { manager: object.manager && successor };
}

export async function reassignObject(entry: ObjectEntry, reassignment: Reassignment): Promise<Partial<ObjectEntry>> {
  const { from, to, connection, request } = reassignment;
  if (entry.recreating)
    throw new DiagnosticError(
      "unfinished",
      "It is still being created again over its pods.",
      "Finish that with up first.",
    );
  const fields = await reassignOwned(entry, reassignment);
  const target = { connection, object: entry, fieldManager: to.patchManager("shared") };
  if (entry.shared) await patchMetadata(target, (live) => successionPatch(live, from, to), request);
  return fields;
}

/** A patch that names its own field manager keeps it. */
export async function reassignPatch(entry: ObjectEntry, reassignment: Reassignment): Promise<Partial<ObjectEntry>> {
  if (!entry.manager?.startsWith("keelson-patch/")) return {};
  const manager = reassignment.to.patchManager(reassignment.urn);
  await passFieldsOn(entry, [entry.manager, manager], reassignment, () => true);
  return { manager };
}
