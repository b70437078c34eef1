import * as v from "valibot";
import { NONE } from "../../model/collections";
import type { Entry, EntryWith } from "../../model/entry";
import type { Identity } from "../../model/identity";
import { identitySchema } from "../../model/schemas";

export const hookDataFields = {
  /** The objects that the hooks may have left. Each is listed before it is created. */
  left: v.optional(v.array(identitySchema)),
};

export const hooksEntrySchema = v.object({
  data: v.optional(
    v.object({
      ...hookDataFields,
      /** The digest of the trigger that the hooks were last started for. */
      startedFor: v.optional(v.string()),
      /** Set if an init container was seen to wait until these hooks had run. */
      isAwaitedByPods: v.optional(v.boolean()),
    }),
  ),
});

/** The entry of a phase of hooks. Its `declared` is the digest of the trigger that the phase last succeeded for. */
export type HooksEntry = EntryWith<typeof hooksEntrySchema>;

/** The objects that an entry's hooks may have left. */
export const leftByHooks = (entry: Entry): readonly Identity[] =>
  (["hooks", "on-delete"].includes(entry.tag) && (entry as HooksEntry).data?.left) || NONE;
