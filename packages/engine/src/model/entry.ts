import { type Fields, type SecretPath, isRecord, qualifiedTypeIn } from "@keelson/core";
import * as v from "valibot";
import type { Identity } from "./identity";

/** The options that deletion needs, stored so that they hold once the code is gone. */
export interface DeletionOptions {
  protect?: boolean;
  /** The protection came with a takeover, and holds until the program says `protect: false`. */
  protectInherited?: boolean;
  retainOnDelete?: boolean;
  skipAwait?: boolean;
  propagationPolicy?: "Foreground" | "Background" | "Orphan";
  gracePeriodSeconds?: number;
  /** How long the deletion may take, in milliseconds. */
  timeout?: number;
  /** The key of the entry whose deletion takes this one along. */
  deletedWith?: string;
}

/** One thing that the stack has put in a cluster, or is about to. Each role adds fields of its own. */
export interface Entry extends Readonly<Identity> {
  /** The name of the entry's role. */
  readonly tag: string;
  /** Unique in the inventory. For an object, its identity. */
  readonly key: string;
  readonly urn: string;
  /** The keys of the entries that must outlive this one. */
  readonly after: readonly string[];
  readonly deletion: DeletionOptions;
  readonly component?: string[];
  /** The UID of the entry's object. Absent while that object may or may not have been created. */
  readonly uid?: string;
  /** The digest of what was last applied. */
  readonly declared?: string;
  /** The key of the entry's digests, if it has come from a stack with another. */
  readonly digestKey?: string;
  /** The size of a large object, which decides how many objects are listed at a time. */
  readonly kilobytes?: number;
  readonly secrets?: readonly SecretPath[];
  /** Set if only the option `import` named the namespace. The namespace then stays when that option is dropped. */
  readonly namespaceImported?: boolean;
  /** For a resource that is declared inside `apply`: the URNs of the resources that the callback read. */
  readonly callbackReads?: string[];
}

/** The entry of a role, given the schema of that role's own fields. */
export type EntryWith<Schema extends v.GenericSchema> = Entry & Readonly<v.InferOutput<Schema>>;

/** What a step has learnt about its entry, for the inventory to fold in. An undefined field is cleared. */
export type EntryUpdate<E extends Entry = Entry> = Partial<E> | "remove";

/** Whether an entry was recorded as part of a component, a chart or a file, which may have stopped declaring it. */
export function isRecordedUnder(entry: Pick<Entry, "urn" | "component">, groupUrn: string): boolean {
  const name = groupUrn.split("::").slice(3).join("::");
  return (
    entry.component?.includes(name) === true && qualifiedTypeIn(entry.urn).startsWith(`${qualifiedTypeIn(groupUrn)}$`)
  );
}

/** The URNs of the components that an entry was recorded as part of, outermost first. */
export function recordedComponents({ urn, component = [] }: Pick<Entry, "urn" | "component">): string[] {
  const prefix = urn.split("::").slice(0, 2).join("::");
  const types = qualifiedTypeIn(urn).split("$").slice(0, -1);
  // A parent that is no component has a type here and no name, which leaves each name a few types to choose from.
  return component.flatMap((name, index) =>
    Array.from(
      { length: types.length - component.length + 1 },
      (_, skipped) => `${prefix}::${types.slice(0, index + skipped + 1).join("$")}::${name}`,
    ),
  );
}

/** Every entry starts with these fields in this order. V8 then gives entries a compact layout, where it would use dictionaries. */
const blankEntry = (): Record<Exclude<keyof Entry, "digestKey">, undefined> => ({
  tag: undefined,
  key: undefined,
  urn: undefined,
  cluster: undefined,
  apiVersion: undefined,
  kind: undefined,
  namespace: undefined,
  name: undefined,
  after: undefined,
  deletion: undefined,
  component: undefined,
  uid: undefined,
  declared: undefined,
  kilobytes: undefined,
  secrets: undefined,
  namespaceImported: undefined,
  callbackReads: undefined,
});

/** Merges parts into a new entry. An undefined field clears what an earlier part has set. */
export function makeEntry<E extends Entry>(...parts: NoInfer<Partial<E>>[]): E {
  const entry: Fields = blankEntry();
  for (const part of parts as Fields[])
    for (const field in part) if (part[field] !== undefined || entry[field] !== undefined) entry[field] = part[field];
  return entry as E;
}

/** Whether two values are the same as JSON, which has no undefined fields. */
export function isSameWhenStored(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSameWhenStored(item, b[at]));
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!isSameWhenStored(a[key], b[key])) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** The entry with these changes: the very same one if they change nothing, as they don't for most of a large stack. */
export function updatedEntry<E extends Entry>(entry: E, changes: NoInfer<Partial<E>>): E {
  for (const field in changes) if (!isSameWhenStored(entry[field], changes[field])) return makeEntry<E>(entry, changes);
  return entry;
}
