import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { podTemplatePath } from "@keelson/schema";
import type { MetadataPatch } from "../../features/shared-objects/annotations";
import { diffObjects } from "../../manifests/diff";
import { allManaged, difference, ownedFields } from "../../manifests/field-sets";
import { type DroppedEntry, type Removal, dropEntry } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { type ObjectName, identityKey } from "../../model/identity";
import { makeStep } from "../../model/steps";
import type { ApplyContext } from "../../pipeline/apply/context";
import type { PlanContext } from "../../pipeline/plan/context";
import { answered, unless } from "../../refusals/answers";
import type { ClusterConnection } from "../../session/connection";
import { type ObjectEntry, objectEntry } from "../object/entry";
import { managedFieldsAfter, managedFieldsWithout } from "../object/fields/handover";
import { mergeLocally, strip } from "../object/fields/local-merge";
import { staleAccountFields } from "../object/fields/service-account";
import { patchMetadata } from "../object/requests/metadata-patch";

/** Takes a patch's fields away, by applying `empty` under the patch's manager. */
interface RemovePatch extends Removal<ObjectEntry> {
  readonly type: "remove-patch";
  readonly manager: string;
  readonly empty: KubeObject;
}

type PatchRemoval = RemovePatch | DroppedEntry<ObjectEntry>;

/** Whether a patch of the program, renamed from this one or not, now has its manager and so its fields. */
async function isCarriedOn(entry: ObjectEntry, planning: PlanContext): Promise<boolean> {
  for (const node of planning.program.withRole("patch")) {
    if (identityKey(node.identity) !== identityKey(entry)) continue;
    const successor: ObjectEntry | undefined =
      (await planning.action(node.id)).entry ?? planning.inventory.entries.get(node.key);
    if (successor?.manager === entry.manager) return true;
  }
  return false;
}

/** Whether the patched object is the stack's own, and this run deletes it. */
function isDeletedToo(entry: ObjectEntry, { inventory, program, session }: PlanContext): boolean {
  const owner = objectEntry(inventory.entries.get(identityKey(entry)));
  return (
    !!owner &&
    !owner.deletion.retainOnDelete &&
    !owner.borrowed &&
    !program.declared.object(entry) &&
    !session.options.targets
  );
}

export async function planPatchRemoval(
  entry: ObjectEntry,
  connection: ClusterConnection,
  planning: PlanContext,
): Promise<PatchRemoval> {
  const { report, signal } = planning.session;
  const { manager } = entry;
  const [address, live] = [await connection.findAddress(entry), await connection.read(entry)];
  if (!manager || !address || !live || !ownedFields(live, manager) || (await isCarriedOn(entry, planning)))
    return dropEntry(entry);
  if (entry.deletion.retainOnDelete)
    return dropEntry(entry, [makeStep("delete", entry, { retained: true, note: "patch: its fields are kept" })]);

  const { name, namespace, uid } = live.metadata;
  const empty = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name, namespace, uid } };
  const result = await connection.cluster
    .apply(address, empty, { fieldManager: manager, dryRun: true, signal })
    .catch((error: unknown): "moot" | undefined => {
      if (!answered(error, 422)) return unless(403)(error);
      if (isDeletedToo(entry, planning)) return "moot";
      throw new DiagnosticError(
        "invalid",
        `The object isn't valid without the patch's fields: ${report.clean(error.message)}.`,
        "Keep them with retainOnDelete, or with the command forget.",
      );
    });
  if (result === "moot") return dropEntry(entry);
  const isOurs = (candidate: string): boolean => candidate === manager;
  const account = staleAccountFields(live, empty, isOurs, { ownsObject: false });
  const kept = difference(allManaged(live), account ?? {});
  const after = strip(result ?? mergeLocally(live, empty, isOurs), account, kept) as KubeObject;
  const details = {
    ...diffObjects(live, after, entry.secrets ?? [], report),
    verified: result !== undefined,
    note: "patch removed",
  };
  return { type: "remove-patch", entry, manager, empty, steps: [makeStep("update", entry, details)], basis: uid };
}

/** With the UID, an apply can't bring back an object that has gone since, or touch its successor. */
export async function removePatch(
  { entry, empty, manager }: RemovePatch,
  connection: ClusterConnection,
  work: ApplyContext<ObjectEntry>,
): Promise<void> {
  const address = await connection.findAddress(entry);
  if (!address) return;
  const withAccount = (live: KubeObject): MetadataPatch | undefined => {
    const edits = staleAccountFields(live, empty, (other) => other === manager, { ownsObject: false });
    const managedFields = edits && managedFieldsAfter(live, manager, { edits });
    return managedFields && { annotations: {}, managedFields };
  };
  if (podTemplatePath(entry))
    await work.write((request) =>
      patchMetadata({ connection, object: entry, fieldManager: manager }, withAccount, request),
    );
  await work
    .write((request) => connection.cluster.apply(address, empty, { ...request, fieldManager: manager }))
    .catch(async (error: unknown) => {
      if ((await connection.read(entry))?.metadata.uid === empty.metadata.uid) throw error;
    });
}

export async function giveUpFields(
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
