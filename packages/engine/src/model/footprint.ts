import { type Fields, UNKNOWN, isUnknown, mapLeaves } from "@keelson/core";
import type { Contract } from "./contract";
import type { Identity } from "./identity";
import type { Properties } from "./nodes";

// What the plans of several stacks tell each other. All of it is plain data that can be sent to another process. A key or
// an identity calls the cluster of its own stack's state `home`.

/** A stack's outputs as its plan leaves them. Unknown parts are packed. */
export interface PlannedOutputs extends Properties {
  /** The outputs that may yet gain fields. */
  partial: string[];
}

/** An object that a stack declares or, in a `destroy`, has. */
export interface FootprintObject {
  key: string;
  identity: Identity;
  /** What the plan does to it, if anything. */
  change?: "create" | "update" | undefined;
  /** Set if several stacks may declare the object. */
  isShared?: boolean | undefined;
  /** For a CRD: the key that stands for its kind. */
  defines?: string | undefined;
  /** For a CRD that changes: its manifest. Unknown parts are packed. */
  definition?: Fields | undefined;
}

/** An entry that leaves a stack, or a resource that is new to one. */
export interface Migrant {
  key: string;
  tag: string;
  /** The resource's URN and aliases, without the stack's prefix. */
  urns: string[];
  /** For an object with an automatic name, which is another in each stack: its key up to the suffix. */
  keyStem?: string | undefined;
}

/** A move or a rename that has begun. It is on record in both stacks until it has ended. */
export interface Transfer {
  /** The ids of the two stacks. */
  from: string;
  to: string;
  /** The keys of the entries, as `from` has them. A rename takes all, and lists none. */
  keys?: string[] | undefined;
}

/** What one stack's plan means for other stacks. */
export interface Footprint {
  /** `<state namespace>/<name>/<stack>`. */
  id: string;
  /** The identity of the cluster that holds its state. */
  cluster: string;
  /** Whether the stack has no state yet. */
  isNew: boolean;
  objects: FootprintObject[];
  /** The keys of others' objects and kinds that it can't be deployed without. */
  requires: string[];
  contract: Contract;
  /** Absent if not even their names are known. */
  outputs: PlannedOutputs | undefined;
  /** The objects that it deletes for good. */
  deletes: { key: string; identity: Identity; uid: string | undefined }[];
  /** The names of the outputs that it removes. */
  removedOutputs: string[];
  /** The stacks that, by their stored contracts, rely on something that the plan takes away. */
  readers: string[];
  leaving: Migrant[];
  arriving: Migrant[];
  /** The keys of the entries whose removal can wait for a later run. */
  prunable: string[];
  transfer?: Transfer | undefined;
}

/** What the other stacks of a run are going to do, as far as it concerns one stack. */
export interface Upstream {
  outputs?: { id: string; cluster: string; outputs: PlannedOutputs | undefined }[];
  /** The objects that the stack needs or names, and that are created or changed first. */
  objects?: FootprintObject[];
  /** Whether a program under `needs` changes anything. */
  isChanging?: boolean;
  /** Whether other stacks have been deployed since the connections were opened. */
  hasDeployed?: boolean;
  /** By stack id: the contracts that take the place of the stored ones. */
  contracts?: Record<string, Contract>;
  /** The UIDs of the objects that are deleted first. */
  deleted?: string[];
  /** The ids of the stacks that are destroyed first. */
  destroyed?: string[];
  /** The moves that come first. */
  moves?: Transfer[];
  /** The keys of the entries that this run must not prune yet. */
  sparing?: string[];
}

/** The key that stands for a kind, among the keys of objects. */
export const kindKey = (cluster: string, groupKind: string): string => `${cluster}/${groupKind}`;

/** `UNKNOWN` is a symbol, which can't be sent to another process. */
const PACKED_UNKNOWN = "\uE002unknown";

export const packUnknown = <T>(value: T): T =>
  mapLeaves(value, (leaf) => (isUnknown(leaf) ? PACKED_UNKNOWN : leaf)) as T;

export const unpackUnknown = <T>(value: T): T =>
  mapLeaves(value, (leaf) => (leaf === PACKED_UNKNOWN ? UNKNOWN : leaf)) as T;
