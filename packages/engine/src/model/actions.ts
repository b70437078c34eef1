import type { FieldSet, KubeObject } from "@keelson/cluster";
import type { Fields, Hook, ReleaseRendering, SecretPath, Wait } from "@keelson/core";
import type { ReleaseData } from "../roles/release/entry";
import type { StoredValue } from "../roles/value/entry";
import type { Entry } from "./entry";
import type { Step } from "./events";
import type { Identity } from "./identity";
import type { KeyedNode, NodeId, ObjectNode, Properties, ResolvedNode } from "./nodes";

/** An object as a node wants it to be. */
export interface DesiredObject {
  readonly node: KeyedNode;
  readonly manager: string;
  /** Its entry before this run. */
  readonly previous: Entry | undefined;
  readonly inputs: Properties;
  /** With its ownership labels. In a plan, parts of it may be unknown. */
  readonly manifest: KubeObject;
  readonly secrets: readonly SecretPath[];
  /** Undefined while a part is unknown. */
  readonly digest: string | undefined;
  /** The restart that its config asks for. */
  readonly rollout: Entry["rollout"];
  /** What stands for the configs that this run leaves out, by node; or `keep` if `rollout` holds whatever they become. */
  readonly heldConfigs: Readonly<Record<NodeId, Fields>> | "keep";
  /** The hand-made additions that the plan has shown, and removes. */
  readonly removedAdditions?: FieldSet | undefined;
}

/** How a StatefulSet's volumes grow. */
export interface Growth {
  /** By claim template: the new size. */
  readonly sizes: Readonly<Record<string, string>>;
  /** The names of the claims that are smaller. */
  readonly claims: readonly string[];
}

/** On what footing the stack writes to an existing object. It `reclaim`s the fields of its own from a controller or a restore. */
export type Ownership = "own" | "reclaim" | "adopt" | "borrow" | "patch";

/** An object that an action deletes. */
export interface DeletionTarget {
  readonly connectionKey: string;
  readonly identity: Identity;
  readonly live: KubeObject;
}

/** A hook that is going to run. */
export interface PlannedHook {
  readonly desired: DesiredObject;
  /** `pre-install hook Job shop/migrate`. */
  readonly title: string;
  readonly policies: Hook["deletePolicies"];
  /** What an earlier run left under its name, and goes first. */
  readonly predecessor: DeletionTarget | undefined;
  /** Whether an object of its name that Helm itself left may be taken for its predecessor. */
  readonly adopts: boolean;
  /** Whether the stack has an ordinary object of its name that must stay. */
  readonly reserved: boolean;
  readonly newDefinition: boolean;
}

/** An object that a hook has left. One that `stays` only loses its ownership labels. */
export type Leftover = DeletionTarget & { readonly stays: boolean };

interface PlanItem {
  /** What the user is shown. The first one that hasn't ended reports the progress. */
  readonly steps: readonly Step[];
  /** Its own object, if it deletes that. */
  readonly deletes?: DeletionTarget | undefined;
  /** Objects without entries of their own that it deletes too, such as those that hooks left. */
  readonly alsoDeletes?: readonly DeletionTarget[];
  /** The UIDs of other objects that are the stack's without entries of their own. */
  readonly owned?: readonly (string | undefined)[];
  /** The object as it is now. */
  readonly live?: KubeObject | undefined;
  /** What the decision rests on in the cluster. A saved plan stores its digest, and is refused if that changes. */
  readonly basis?: unknown;
}

/** What is to be done for a resource of the program. */
export type Action = PlanItem & {
  readonly node: ResolvedNode;
  /** Stored before the first write. */
  readonly entry?: Entry | undefined;
  /** Its arguments as the plan saw them, for a saved plan. @default as they were before planning */
  readonly inputs?: unknown;
  readonly desired?: DesiredObject;
  /** `--target` leaves the resource out, so it waits for nothing. */
  readonly untargeted?: boolean;
  /** The server refused it in the plan, for a reason that an earlier step may cure. */
  readonly provisional?: boolean;
} & (
    | { readonly type: "none"; readonly state: Properties }
    /** It is left as it is, and those who read it see its live object. */
    | { readonly type: "observe"; readonly node: ObjectNode }
    | { readonly type: "read"; readonly node: ObjectNode }
    /** With `live`, an object of its name is still terminating. */
    | {
        readonly type: "create";
        readonly desired: DesiredObject;
        readonly newDefinition: boolean;
        readonly mayHaveRun: boolean;
        /** The result of the dry run. */ readonly after: KubeObject | undefined;
      }
    | {
        readonly type: "update";
        readonly desired: DesiredObject;
        readonly live: KubeObject;
        readonly ownership: Ownership;
        /** The object as it will be. */
        readonly after: KubeObject;
        /** Even an unchanged object may be applied, so that the server learns whose its fields are. */
        readonly write: boolean;
        /** It comes first. */
        readonly growth?: Growth | undefined;
        /** The broken pods of a StatefulSet that are deleted after the write, by the ids of their steps. */
        readonly stuckPods?: ReadonlyMap<string, KubeObject> | undefined;
      }
    | {
        readonly type: "replace";
        readonly desired: DesiredObject;
        readonly deletes: DeletionTarget;
        readonly newDefinition: boolean;
      }
    /** A Job that has succeeded, and that its TTL has removed since. */
    | { readonly type: "keep-completed"; readonly desired: DesiredObject }
    /** A patch whose object is yet to be created. */
    | { readonly type: "patch-when-created"; readonly desired: DesiredObject }
    | { readonly type: "ensure-absent"; readonly node: KeyedNode }
    /** With `takeOver`, it becomes the owner of a shared object that has none. */
    | {
        readonly type: "share";
        readonly node: KeyedNode;
        readonly live: KubeObject;
        readonly takeOver: boolean;
        readonly write: boolean;
      }
    | { readonly type: "set-node-state"; readonly node: KeyedNode; readonly entry: Entry; readonly write: boolean }
    | { readonly type: "wait"; readonly wait: Wait }
    /** `trigger` is the digest that the phase has run for, once it has. */
    | {
        readonly type: "run-hooks";
        readonly hooks: readonly PlannedHook[];
        readonly occasion: "install" | "upgrade";
        readonly trigger: string;
      }
    | { readonly type: "store-on-delete"; readonly entry: Entry; readonly owner: string | undefined }
    /** A rendering that is new, or the place of one that is stored already. */
    | {
        readonly type: "store-release";
        readonly entry: Entry;
        readonly rendering: ReleaseRendering | undefined;
        readonly data: ReleaseData;
      }
    /** `kept` is the value that stays if the arguments turn out to be those that it was made for. */
    | {
        readonly type: "keep-or-make-value";
        readonly node: KeyedNode;
        readonly entry: Entry;
        readonly kept: StoredValue | undefined;
        readonly state: Properties;
      }
    | { readonly type: "write-file"; readonly node: KeyedNode; readonly path: string; readonly state: Properties }
    | { readonly type: "retire-helm-records"; readonly entry: Entry; readonly records: readonly KubeObject[] }
  );

/** What is to be done for an entry that has left the program. */
export type Removal = PlanItem & { readonly entry: Entry } &
  /** Nothing is written. With `guarded`, `protect` refuses even that. */
  (
    | { readonly type: "drop-entry"; readonly guarded?: boolean }
    | { readonly type: "delete"; readonly deletes: DeletionTarget }
    /** A claim that a StatefulSet of a disposable stack has made. It has no entry of its own, and goes after that one. */
    | { readonly type: "delete-claim"; readonly deletes: DeletionTarget; readonly statefulSet: string }
    /** The object stays in the cluster. */
    | { readonly type: "release" }
    | { readonly type: "remove-patch"; readonly manager: string; readonly empty: KubeObject }
    | { readonly type: "restore-node-state" }
    | { readonly type: "remove-file"; readonly path: string }
    | { readonly type: "clear-hooks"; readonly leftovers: readonly Leftover[] }
    | {
        readonly type: "run-on-delete";
        readonly stored: Properties;
        readonly manifests: readonly { desired: DesiredObject; createOnly: boolean; isNew: boolean }[];
        readonly hooks: readonly PlannedHook[];
        readonly leftovers: readonly Leftover[];
      }
  );

export type ActionOfType<T extends Action["type"]> = Extract<Action, { type: T }>;

export type RemovalOfType<T extends Removal["type"]> = Extract<Removal, { type: T }>;

export const isChange = ({ op }: Step): boolean => op !== "same";

export const makesChanges = ({ steps }: { steps: readonly Step[] }): boolean => steps.some(isChange);

/** The object as an action leaves it, if the action writes one. */
export const plannedObject = (action: Action): KubeObject | undefined =>
  action.type === "update" ? action.after : action.desired?.manifest;
