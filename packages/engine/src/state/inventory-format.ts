import { type Evaluated, type Fields, anyMap } from "@keelson/core";
import { RECONCILE, type Reconcile } from "@keelson/program";
import * as v from "valibot";
import type { Certificate } from "../model/certificates";
import type { Contract } from "../model/contract";
import type { Entry } from "../model/entry";
import type { Transfer } from "../model/footprint";
import type { Hold, Suspension } from "../model/holds";
import type { Repair } from "../model/repairs";
import type { RevisionSummary } from "../model/revision-summary";
import {
  fieldsSchema,
  holdSchema,
  propertiesSchema,
  repairSchema,
  stringsSchema,
  suspensionSchema,
} from "../model/schemas";
import type { ProvenVersion, RunningVersion } from "../model/versions";
import type { DocumentKind } from "./document-store";
import { type StoredEntry, storedEntrySchema } from "./packing";

/** A revision as the inventory lists it. */
export interface RevisionRow extends RevisionSummary {
  /** The digest of what the stack consisted of, to notice a change that no step shows. */
  digest?: string;
  /** The digest of all that was declared, likewise. Rows before format 4 have none. */
  declared?: string;
  /** The Secrets that hold it and its renderings, but for those that a later one lists. Only a run that succeeded has any. */
  secrets?: string[];
}

/** What lets a command that runs without the program mask as the program's own run would. It holds no secret value. */
export interface StoredMasking {
  /** The length and the keyed digest of each value that is secret in its own right. */
  digests: [number, string][];
  /** The parts of objects' names that are made from a secret. */
  names: string[];
}

/** Entries that have come from another stack. */
export interface MovedIn {
  from: string;
  /** The entries that the revisions up to `afterRevision` lack. A rollback to one of those leaves them as they are. */
  keys: string[];
  afterRevision: number;
  /** The entries that no program has declared here yet. */
  unclaimed: string[];
}

/** Entries that have gone to another stack, and that this stack's program may still declare. */
export interface MovedOut {
  to: string;
  keys: string[];
  urns: string[];
}

/** The inventory as it is stored. A feature adds its own facts to this interface. */
export interface StoredInventory {
  digestKey: string;
  defaultNamespace: string;
  entries: StoredEntry[];
  outputs: Evaluated<Fields>;
  /** The URNs of the charts and other deferred resources that have been deployed in full. */
  installed: string[];
  /** The context through which each other cluster was last reached, for messages. */
  contexts: Record<string, string>;
  revisions: RevisionRow[];
  /** The keys that `forget` has dropped, which a rollback must not take up again. */
  forgotten?: string[] | undefined;
  masking?: StoredMasking | undefined;

  /** How many revisions are kept, as the last `up` said. */
  keepRevisions?: number | undefined;
  /** Set once the stack has a summary, which every later run must keep up to date. */
  hasSummary?: boolean | undefined;
  contract?: Contract | undefined;
  running?: RunningVersion | undefined;
  /** The latest versions that have succeeded, oldest first. */
  proven?: ProvenVersion[] | undefined;
  transfer?: Transfer | undefined;
  movedIn?: MovedIn[] | undefined;
  movedOut?: MovedOut[] | undefined;
  /** The id under which the stack goes on. An inventory that has this field has no entries. */
  renamedTo?: string | undefined;
  /** The ids that the stack had before it was renamed. */
  formerIds?: string[] | undefined;
  suspended?: Suspension | undefined;
  /** A hold that has ended stays listed until the next run. */
  holds?: Hold[] | undefined;
  /** What the controller does for the stack, as the last `up` said. */
  reconcile?: Reconcile | undefined;
  /** The controller's latest repairs, oldest first. */
  repairs?: Repair[] | undefined;
  updated: string;
}

export type InventoryFacts = Readonly<Omit<StoredInventory, "entries">>;

/** What the inventory needs to know of a role's entries. */
export interface EntryFormat<E extends Entry = Entry> {
  /** The schema of the fields that the role adds to an entry. */
  readonly entrySchema?: v.GenericSchema;
  /** The names of the state Secrets that an entry refers to. Any other Secret of the stack is deleted. */
  documents?(entry: E): readonly string[] | undefined;
  /** When the entry's certificate ends and is renewed, if it has one. */
  validity?(entry: E): Pick<Certificate, "ends" | "renews"> | undefined;
}

export type EntryFormats = (entry: Pick<Entry, "tag">) => EntryFormat;

export function listCertificates(entries: Iterable<Entry>, formats: EntryFormats): Certificate[] {
  return [...entries].flatMap((entry) => {
    const validity = formats(entry).validity?.(entry);
    return validity ? [{ urn: entry.urn, kind: entry.kind, name: entry.name, ...validity }] : [];
  });
}

export const fitsItsRole = (entry: Pick<Entry, "tag">, formats: EntryFormats): boolean =>
  v.is(formats(entry).entrySchema ?? fieldsSchema, entry);

export function inventoryKind(formats: EntryFormats): DocumentKind<StoredInventory> {
  const isWhole = (entry: unknown): boolean => v.is(storedEntrySchema, entry) && fitsItsRole(entry, formats);
  return {
    role: "inventory",
    // Every run reads the inventory, so only one with thousands of objects has chunks.
    chunked: { list: "entries", leastBytes: 2 ** 18, listOnly: true },
    schema: v.object({
      digestKey: v.string(),
      entries: v.pipe(
        v.array(v.custom<StoredEntry>(isWhole)),
        v.check((all) => all.every(({ after }) => after.every((at) => all[at]))),
      ),
      outputs: propertiesSchema,
      installed: stringsSchema,
      contexts: v.record(v.string(), v.string()),
      revisions: v.array(anyMap<RevisionRow>()),
      suspended: v.optional(suspensionSchema),
      holds: v.optional(v.array(holdSchema)),
      reconcile: v.optional(RECONCILE),
      repairs: v.optional(v.array(repairSchema)),
    }),
    remedy:
      "Restore it from a backup, or delete it and run up, which finds the declared objects again by their ownership labels.",
  };
}
