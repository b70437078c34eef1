import { type Generator, type SecretPath, isRecord, qualifiedTypeIn } from "@keelson/core";
import { NONE } from "./collections";
import { type Identity, identityKey } from "./identity";

/** The options that deletion needs, stored so that they hold once the code is gone. */
export interface DeletionOptions {
  protect?: boolean;
  /** The protection came with a takeover, and holds until the program says `protect: false`. */
  protectInherited?: boolean;
  retainOnDelete?: boolean;
  skipAwait?: boolean;
  propagationPolicy?: "Foreground" | "Background" | "Orphan";
  gracePeriodSeconds?: number;
  /** In milliseconds. */
  timeout?: number;
  /** The key of the entry whose deletion takes this one along. */
  deletedWith?: string;
}

/** One thing that the stack has put in a cluster, or is about to. */
interface EntryFields extends Identity {
  tag: "object" | "patch" | "node-state" | "hooks" | "on-delete" | "release" | "helm-records" | "value" | "file";
  /** Unique in the inventory. For an object, its identity. */
  key: string;
  urn: string;
  /** The keys of the entries that must outlive this one. */
  after: readonly string[];
  deletion: DeletionOptions;
  component?: string[];
  /** Absent while the object may or may not have been created. */
  uid?: string;
  manager?: string;
  /** The digest of what was last applied. */
  declared?: string;
  /** The digest of the live object's fields that our manager owns, as they were after that. */
  live?: string;
  /** The `resourceVersion` at which `live` was taken. While the object has it, there is no need to take that again. */
  version?: string | undefined;
  /** The size of a large object. It decides how many are listed at a time. */
  kilobytes?: number | undefined;
  secrets?: readonly SecretPath[];
  /** It existed before the stack, and goes back instead of being deleted. */
  borrowed?: boolean;
  /** Its namespace was named only by the option `import`, and stays when that option is dropped. */
  namespaceImported?: boolean | undefined;
  /** Other stacks may need it too. */
  shared?: boolean;
  /** An autoscaler had its `replicas`. */
  yielded?: boolean;
  /** A Job that has succeeded, and so is not missed once its TTL removes it. */
  completed?: boolean;
  /** The digest of the config that a workload's pods use, and the annotation that stands for it. */
  rollout?: { digest: string; annotation?: string };
  /** For a generated Secret: how each of its values is made. */
  generated?: Record<string, Generator> | undefined;
  /** Its rotation annotation as it was last written, in case someone removes that. */
  rotations?: string | undefined;
  /** Its values in base64, while it is being replaced: a crash between deletion and creation must not lose them. */
  replacedValues?: Record<string, unknown> | undefined;
  /** A StatefulSet as it is to be created again, while its volumes grow: its pods run on without it. */
  recreating?: unknown;
  /** For an object that is declared inside `apply`: the URNs of the resources that the callback read. */
  callbackReads?: string[] | undefined;
  /** What the entry's tag needs beyond this: a node state's earlier value, an on-delete action's manifests. */
  data?: unknown;
}

export type Entry = Readonly<EntryFields>;

/** What a step has learnt about its entry, for the inventory to fold in. An undefined field is cleared. */
export type EntryUpdate = Partial<Entry> | "remove";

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

/** An entry as it is stored: edges are positions in the list, and an object's key is left to be derived. */
export type StoredEntry = Omit<Entry, "key" | "after"> & { key?: string; after: number[] };

/** All entries have these fields in this order. V8 then gives them one compact layout, where it would use dictionaries. */
const blankEntry = (): Record<keyof Entry, undefined> => ({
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
  manager: undefined,
  declared: undefined,
  live: undefined,
  version: undefined,
  kilobytes: undefined,
  secrets: undefined,
  borrowed: undefined,
  namespaceImported: undefined,
  shared: undefined,
  yielded: undefined,
  completed: undefined,
  rollout: undefined,
  generated: undefined,
  rotations: undefined,
  replacedValues: undefined,
  recreating: undefined,
  callbackReads: undefined,
  data: undefined,
});

export function makeEntry(...parts: (Partial<Entry> | undefined)[]): Entry {
  return Object.assign(blankEntry(), ...parts) as Entry;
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
export function updatedEntry(entry: Entry, changes: Partial<Entry>): Entry {
  for (const field in changes)
    if (!isSameWhenStored(entry[field as keyof Entry], changes[field as keyof Entry])) return makeEntry(entry, changes);
  return entry;
}

export function packEntries(entries: readonly Entry[]): StoredEntry[] {
  let positions: Map<string, number> | undefined;
  const positionOf = (key: string): number | never[] =>
    (positions ??= new Map(entries.map((entry, index) => [entry.key, index]))).get(key) ?? [];
  return entries.map((entry) => ({
    ...entry,
    key: entry.tag === "object" ? undefined : entry.key,
    after: entry.after.flatMap(positionOf),
  }));
}

export function unpackEntries(stored: readonly StoredEntry[]): Entry[] {
  const keys = stored.map((entry) => entry.key ?? identityKey(entry));
  let neighbour: Entry | undefined;
  return stored.map((entry, index) => {
    // Neighbours mostly have the same, and so can share one copy.
    const shared = <K extends "namespace" | "manager" | "deletion" | "component">(field: K): Entry[K] =>
      neighbour && isSameWhenStored(entry[field], neighbour[field]) ? neighbour[field] : (entry[field] as Entry[K]);
    return (neighbour = makeEntry(entry as Omit<StoredEntry, "after">, {
      key: keys[index]!,
      after: entry.after.length > 0 ? entry.after.map((at) => keys[at]!) : NONE,
      namespace: shared("namespace"),
      manager: shared("manager"),
      deletion: shared("deletion"),
      component: shared("component"),
    }));
  });
}
