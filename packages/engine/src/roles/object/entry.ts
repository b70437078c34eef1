import * as v from "valibot";
import { autoscalerFields } from "../../features/autoscalers/entry";
import { bundledCrdFields } from "../../features/bundled-crds/entry";
import { configDigestFields } from "../../features/config-digests/entry";
import { generatedValueFields } from "../../features/generated-values/entry";
import { sharedObjectFields } from "../../features/shared-objects/entry";
import { volumeGrowthFields } from "../../features/volume-growth/entry";
import type { Entry, EntryWith } from "../../model/entry";
import { ownsObject } from "../../model/nodes";

const fields = {
  manager: v.optional(v.string()),
  /** The digest of the live fields that our manager owns, as they were after the last write. */
  live: v.optional(v.string()),
  /** The `resourceVersion` at which `live` was taken. While the object has that version, the digest still holds. */
  version: v.optional(v.string()),
  /** Set if the object existed before the stack. It is then given back instead of being deleted. */
  borrowed: v.optional(v.boolean()),
  /** Set for a Job that has succeeded, so that it is not missed once its TTL removes it. */
  completed: v.optional(v.boolean()),
};

export const objectEntrySchema = v.object({
  ...fields,
  ...autoscalerFields,
  ...bundledCrdFields,
  ...configDigestFields,
  ...generatedValueFields,
  ...sharedObjectFields,
  ...volumeGrowthFields,
});

/** The entry of an object, or of a patch. */
export type ObjectEntry = EntryWith<typeof objectEntrySchema>;

/** Returns the entry if it is that of an object which the stack owns. */
export const objectEntry = (entry: Entry | undefined): ObjectEntry | undefined =>
  entry && ownsObject(entry) ? entry : undefined;
