import * as v from "valibot";
import type { EntryWith } from "../../model/entry";
import { propertiesSchema, stringsSchema } from "../../model/schemas";
import { hookDataFields } from "../hooks/entry";

export const onDeleteEntrySchema = v.object({
  data: v.optional(
    v.object({
      ...hookDataFields,
      /** The `OnDelete`, with the paths of its secrets. Absent until the stack has deployed the action. */
      action: v.optional(propertiesSchema),
      /** The URN of the chart or application whose deletion the action is for. */
      owner: v.optional(v.string()),
      /** The keys of the manifests that an attempt has begun to apply. */
      begun: v.optional(stringsSchema),
    }),
  ),
});

export type OnDeleteEntry = EntryWith<typeof onDeleteEntrySchema>;
