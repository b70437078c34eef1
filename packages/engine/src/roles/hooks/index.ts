import type { Role } from "../../pipeline/role";
import { internalResource, keyById, manifestsInList } from "../internal";
import { executeHookPhase } from "./apply";
import { type HooksEntry, hooksEntrySchema } from "./entry";
import { clearLeftovers, forgetLeftovers, planLeftovers, reassignLeftovers } from "./leftovers";
import { planHookPhase } from "./plan";
import type { ClearHooks } from "./types";

/** One phase of a chart's install, upgrade and rollback hooks. */
export const hooksRole: Role<HooksEntry> = {
  ...internalResource("Hooks"),
  embeddedManifests: (inputs) =>
    ["install", "upgrade", "rollback"].flatMap((list) => manifestsInList(inputs, list, "manifest")),
  entrySchema: hooksEntrySchema,
  key: keyById,
  plan: planHookPhase,
  apply: executeHookPhase,
  planRemoval: planLeftovers,
  remove: ({ entry, leftovers }: ClearHooks<HooksEntry>, _connection, work) => clearLeftovers(entry, leftovers, work),
  forget: forgetLeftovers,
  reassign: reassignLeftovers,
};
