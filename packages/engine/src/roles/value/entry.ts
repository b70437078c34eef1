import type { ValueMaker } from "@keelson/core";
import * as v from "valibot";
import type { Certificate } from "../../model/certificates";
import type { Entry, EntryWith } from "../../model/entry";
import { type HasRole, type ResolvedNode, roleName } from "../../model/nodes";
import { fieldsSchema, propertiesSchema } from "../../model/schemas";

/** A value that was made once. */
const storedValueSchema = v.object({
  /** The settings that the value was made for. */
  settings: fieldsSchema,
  /** What Outputs read of the value, the settings included. */
  state: propertiesSchema,
});

const dataSchema = v.object({
  ...storedValueSchema.entries,
  /** The later value that a rollback has displaced. Something may use it already, so the next run for its settings gets it again. */
  undone: v.optional(
    v.object({
      ...storedValueSchema.entries,
      /** Set if no `up` has run since. The next one then returns to this value, even if the current value has the same settings. */
      isLatest: v.optional(v.boolean()),
    }),
  ),
  /** The digest of the text that the option `import` last gave. That text is taken only once. */
  imported: v.optional(v.string()),
});

export const valueEntrySchema = v.object({ data: v.optional(dataSchema) });

export type StoredValue = v.InferOutput<typeof storedValueSchema>;
export type ValueData = v.InferOutput<typeof dataSchema>;
export type ValueEntry = EntryWith<typeof valueEntrySchema>;

export const isValue = (subject: HasRole): boolean => roleName(subject) === "value";

/** Returns an entry's value, or undefined for another kind of entry and until the value has been made. */
export const valueData = (entry: Entry | undefined): ValueData | undefined =>
  entry && isValue(entry) ? (entry as ValueEntry).data : undefined;

/** How a value is made. Returns undefined in a revision, which holds the value itself. */
export const makerOf = ({ body }: ResolvedNode): ValueMaker | undefined =>
  body.role === "value" ? body.maker : undefined;

/** When a certificate ends, and from when on a run renews it. Returns undefined for any other value. */
export function certificateValidity({ data }: ValueEntry): Pick<Certificate, "ends" | "renews"> | undefined {
  const { validityEndTime, earlyRenewalHours } = data?.state.value ?? {};
  const ends = typeof validityEndTime === "string" ? Date.parse(validityEndTime) : NaN;
  if (Number.isNaN(ends)) return undefined;
  const renews = Math.max(0, ends - (Number(earlyRenewalHours) || 0) * 3_600_000);
  return { ends: new Date(ends).toISOString(), renews: new Date(renews).toISOString() };
}
