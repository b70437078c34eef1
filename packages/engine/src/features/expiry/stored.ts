import * as v from "valibot";
import { DiagnosticError } from "../../model/errors";
import { identitySchema, stringsSchema } from "../../model/schemas";
import type { Inventory } from "../../state/inventory";
import type { StoredInventory } from "../../state/inventory-format";

/** The claims that one of the stack's StatefulSets makes from one of its templates. */
const claimTemplateSchema = v.object({
  statefulSet: identitySchema,
  urn: v.string(),
  name: v.string(),
  /** The labels of the StatefulSet's selector, which the controller puts on each claim. */
  labels: v.record(v.string(), v.string()),
  /** The UIDs of the claims that had such a name before the stack. */
  earlier: stringsSchema,
});

export type ClaimTemplate = v.InferOutput<typeof claimTemplateSchema>;

const expirySchema = v.object({
  /** When the stack expires, in ISO 8601. */
  time: v.string(),
  /** The templates of every StatefulSet that the stack has had, since a claim outlives its StatefulSet. */
  claimTemplates: v.array(claimTemplateSchema),
});

declare module "../../state/inventory-format" {
  interface StoredInventory {
    expiry?: v.InferOutput<typeof expirySchema>;
  }
}

/** What an expiring stack has on record. Returns undefined for any other stack. */
export function storedExpiry({ facts: { expiry } }: Pick<Inventory, "facts">): StoredInventory["expiry"] {
  if (expiry === undefined || v.is(expirySchema, expiry)) return expiry;
  throw new DiagnosticError(
    "damaged-state",
    "The stack's expiry can't be decoded.",
    "Restore its inventory from a backup.",
  );
}

/** @param clock the cluster, since this machine's clock may be wrong */
export const hasExpired = (time: string | undefined, clock: { now(): number }): boolean =>
  time !== undefined && Date.parse(time) <= clock.now();
