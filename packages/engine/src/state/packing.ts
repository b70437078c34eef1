import type { Fields } from "@keelson/core";
import * as v from "valibot";
import { NONE } from "../model/collections";
import { type Entry, isSameWhenStored, makeEntry } from "../model/entry";
import { identityKey } from "../model/identity";
import { ownsObject } from "../model/nodes";
import { fieldsSchema, identitySchema } from "../model/schemas";

/** An entry as it is stored: edges are positions in the list, and an object's key is left to be derived. */
export type StoredEntry = Omit<Entry, "key" | "after"> & { key?: string; after: number[] };

/** The fields that every stored entry has. Its role has a schema for the others. */
export const storedEntrySchema = v.object({
  ...identitySchema.entries,
  tag: v.string(),
  key: v.optional(v.string()),
  urn: v.string(),
  after: v.array(v.number()),
  deletion: fieldsSchema,
});

export function packEntries(entries: readonly Entry[]): StoredEntry[] {
  let positions: Map<string, number> | undefined;
  const positionOf = (key: string): number | never[] =>
    (positions ??= new Map(entries.map((entry, index) => [entry.key, index]))).get(key) ?? [];
  return entries.map((entry) => ({
    ...entry,
    key: ownsObject(entry) ? undefined : entry.key,
    after: entry.after.flatMap(positionOf),
  }));
}

export function unpackEntries(stored: readonly StoredEntry[]): Entry[] {
  const keys = stored.map((entry) => entry.key ?? identityKey(entry));
  let neighbour: Fields = {};
  return stored.map((one, index) => {
    const after = one.after.length > 0 ? one.after.map((at) => keys[at]!) : NONE;
    const entry: Fields & Entry = makeEntry(one as Omit<StoredEntry, "after">, { key: keys[index]!, after });
    // Neighbours mostly have the same values, and so can share one copy.
    for (const field of ["namespace", "manager", "deletion", "component"])
      if (entry[field] !== undefined && isSameWhenStored(entry[field], neighbour[field]))
        entry[field] = neighbour[field];
    return (neighbour = entry);
  });
}
