import { identityKey } from "../../model/identity";
import type { KeyedNode } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { Role } from "../../pipeline/role";
import { awaitAddress, finalize, objectOutcome } from "../object/apply/outcome";
import { reassignPatch } from "../object/apply/reassign";
import { executeUpdate, updateObject } from "../object/apply/update";
import { type ObjectEntry, objectEntrySchema } from "../object/entry";
import { manifestProperties, namingArguments, resolveManifest } from "../object/naming";
import { toPlannedObject } from "../object/plan/desired";
import { objectHealth, plannedObjectProperties } from "../object/plan/properties";
import { manage } from "../object/requests/managed-object";
import type { UpdateAction } from "../object/types";
import { type PatchWhenCreated, nothingToPatch, planPatch } from "./plan";
import { giveUpFields, planPatchRemoval, removePatch } from "./removal";

async function executePatchWhenCreated(
  { desired }: PatchWhenCreated,
  work: ApplyContext<ObjectEntry>,
): Promise<Outcome<ObjectEntry>> {
  const planned = manage(desired, work);
  const address = await awaitAddress(planned, work);
  const target = await work.waiter
    .exists(work, planned.connection, address, work.session.limits.patience)
    .catch(() => undefined);
  work.session.signal.throwIfAborted();
  if (!target) throw nothingToPatch();
  const managed = await finalize(desired, work);
  return objectOutcome(managed, work, await updateObject(managed, work, target, "patch"), "update");
}

/** Some fields of someone else's object. The fields are written as those of the stack's own objects are. */
export const patchRole: Role<ObjectEntry> = {
  arguments: "manifest",
  entrySchema: objectEntrySchema,
  decidingValues: namingArguments,
  resolve: resolveManifest,
  key: ({ urn }, identity) => `patch:${identityKey(identity)}:${urn}`,
  declaredProperties: manifestProperties,
  plan: async (node: KeyedNode, planning) =>
    planPatch(await toPlannedObject(node, planning, await planning.inputs(node))),
  plannedProperties: plannedObjectProperties,
  health: objectHealth,
  apply: (action: UpdateAction | PatchWhenCreated, work) =>
    action.type === "update" ? executeUpdate(action, work) : executePatchWhenCreated(action, work),
  planRemoval: planPatchRemoval,
  remove: removePatch,
  reassign: reassignPatch,
  forget: (entry, connection, owner, request) =>
    giveUpFields(connection, entry, entry.manager ?? owner.manager, request),
};
