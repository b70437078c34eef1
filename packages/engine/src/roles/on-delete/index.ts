import type { Role } from "../../pipeline/role";
import { clearLeftovers, forgetLeftovers, reassignLeftovers } from "../hooks/leftovers";
import type { ClearHooks } from "../hooks/types";
import { internalResource, keyById } from "../internal";
import { runOnDelete, storeOnDelete } from "./apply";
import { type OnDeleteEntry, onDeleteEntrySchema } from "./entry";
import { onDeleteManifests, planOnDelete } from "./plan";
import { planOnDeleteRemoval } from "./removal";
import type { RunOnDelete } from "./types";

/** What is to happen when a resource is deleted. Deploying the action only stores it, so that it also runs once the code is gone. */
export const onDeleteRole: Role<OnDeleteEntry> = {
  ...internalResource("OnDelete"),
  embeddedManifests: onDeleteManifests,
  entrySchema: onDeleteEntrySchema,
  key: keyById,
  plan: planOnDelete,
  apply: storeOnDelete,
  planRemoval: planOnDeleteRemoval,
  remove: (removal: RunOnDelete | ClearHooks<OnDeleteEntry>, connection, work) =>
    removal.type === "run-on-delete"
      ? runOnDelete(removal, connection, work)
      : clearLeftovers(removal.entry, removal.leftovers, work),
  forget: forgetLeftovers,
  reassign: reassignLeftovers,
  revision: { content: ({ data }) => data },
};
