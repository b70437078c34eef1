import type { KubeObject } from "@keelson/cluster";
import type { SecretPath } from "@keelson/core";
import type { Entry } from "./entry";
import type { Step } from "./events";
import type { Identity } from "./identity";
import { type KeyedNode, NO_PROPERTIES, type Properties, type ResolvedNode } from "./nodes";

/** An object that an action deletes. */
export interface DeletionTarget {
  readonly connectionKey: string;
  readonly identity: Identity;
  readonly live: KubeObject;
}

export const isChange = ({ op }: Step): boolean => op !== "same";

export const makesChanges = ({ steps }: { steps: readonly Step[] }): boolean => steps.some(isChange);

/** A request that a run will make. */
export interface Need {
  verb: string;
  identity: Identity;
  /** The step that makes it. */
  id?: string | undefined;
}

/** An object that an action writes. */
export interface ObjectWrite {
  readonly node: KeyedNode;
  /** The object's entry before this run. */
  readonly previous: Entry | undefined;
  readonly inputs: Properties;
  /** The manifest with its ownership labels. In a plan, parts of it may be unknown. */
  readonly manifest: KubeObject;
  readonly secrets: readonly SecretPath[];
  /** The digest of the declared manifest, or undefined while a part of that is unknown. */
  readonly digest?: string | undefined;
}

/** What actions and removals have in common. Guards and effects go by these fields, and so cover every role. */
interface PlanItem {
  /** Tells the role what to do. The pipeline itself carries out `none`, `observe`, `drop-entry` and `forget`. */
  readonly type: string;
  /** What the user is shown. The first step that hasn't ended reports the progress. */
  readonly steps: readonly Step[];
  /** Set if the steps are taken one after another, so that a failure skips the rest. */
  readonly isSequence?: boolean;
  /** Set if the steps send no request to a cluster. */
  readonly isLocal?: boolean;
  /** The requests that it makes beyond those that its steps imply. */
  readonly alsoNeeds?: readonly Need[];
  /** The resource's own object, if that is deleted. */
  readonly deletes?: DeletionTarget;
  /** Objects without entries of their own that are deleted too, such as those that hooks left. */
  readonly alsoDeletes?: readonly DeletionTarget[];
  /** Objects without entries of their own that are created too, such as hooks. */
  readonly alsoCreates?: readonly ObjectWrite[];
  /** The UIDs of other objects that are the stack's without entries of their own. */
  readonly owned?: readonly (string | undefined)[];
  /** The resource's object as it is now. */
  readonly live?: KubeObject;
  /** What the decision rests on in the cluster. A saved plan stores its digest, and is refused if that changes. */
  readonly basis?: unknown;
}

/** What is to be done for a resource of the program. Each role adds fields of its own. */
export interface Action<E extends Entry = Entry> extends PlanItem {
  readonly node: ResolvedNode;
  /** The entry that is stored before the first write. */
  readonly entry?: E;
  /** The arguments as the plan saw them, for a saved plan. @default as they were before planning */
  readonly inputs?: unknown;
  readonly desired?: ObjectWrite;
  /** The object as the server says that it will be. */
  readonly after?: KubeObject;
  /** What Outputs read in the plan. Without it, they get the role's `plannedProperties`. */
  readonly properties?: Properties;
  /** Set if `--target` leaves the resource out. The action then waits for nothing. */
  readonly untargeted?: boolean;
  /** Set if the server refused the object in the plan, for a reason that an earlier step may cure. */
  readonly provisional?: boolean;
  /** Set if that step is the deletion of objects that have left the program. */
  readonly needsRoom?: boolean;
  /** Set if the action starts once what it needs exists, and itself waits for that to be ready. */
  readonly awaitsOwnNeeds?: boolean;
}

/** An action that writes nothing. With `observe`, Outputs read the resource's live object. */
export type NoAction<E extends Entry = Entry> = Action<E> & { readonly type: "none" | "observe" };

/** What is to be done for an entry that has left the program. Each role adds fields of its own. */
export interface Removal<E extends Entry = Entry> extends PlanItem {
  readonly entry: E;
  /** The role that carries it out, if that is not the entry's. */
  readonly role?: string;
  /** The key of an entry that must be removed first. */
  readonly follows?: string;
  /** Set if nothing is left to lose, so that `protect` has no say. */
  readonly isHarmless?: boolean;
  /** Set if the inventory doesn't hold the entry, which only names the object. */
  readonly isUnrecorded?: boolean;
}

/** A removal that writes nothing. */
export type DroppedEntry<E extends Entry = Entry> = Removal<E> & { readonly type: "drop-entry" };

export function noAction<E extends Entry>(node: ResolvedNode, properties: Properties = NO_PROPERTIES): NoAction<E> {
  return { type: "none", node, steps: [], properties };
}

export function dropEntry<E extends Entry>(entry: E, steps: Step[] = []): DroppedEntry<E> {
  return { type: "drop-entry", entry, steps, isHarmless: true };
}

/** The object as an action leaves it, if the action writes one. */
export const plannedObject = ({ type, after, desired }: Action): KubeObject | undefined =>
  type === "update" ? after : desired?.manifest;

/** Whether an action writes the very manifest that was last applied, so that all its changes are drift. */
export const isAsLastApplied = ({ desired }: Action): boolean =>
  desired?.digest !== undefined && desired.digest === desired.previous?.declared;
