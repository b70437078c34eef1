import type { FieldSet, KubeObject } from "@keelson/cluster";
import type { Path } from "@keelson/core";
import type { HeldConfigs } from "../../features/config-digests/annotation";
import type { RecordedRollout } from "../../features/config-digests/entry";
import type { Growth } from "../../features/volume-growth/sizes";
import type { Action, DeletionTarget, DroppedEntry, NoAction, ObjectWrite, Removal } from "../../model/actions";
import type { KeyedNode } from "../../model/nodes";
import type { ObjectEntry } from "./entry";

/** An object as a node wants it to be. */
export interface DesiredObject extends ObjectWrite {
  readonly previous: ObjectEntry | undefined;
  readonly manager: string;
  readonly digest: string | undefined;
  /** The restart that the workload's config asks for. */
  readonly rollout: RecordedRollout;
  readonly heldConfigs: HeldConfigs;
  /** The hand-made additions that the plan has shown, and removes. */
  readonly removedAdditions?: FieldSet | undefined;
  /** The server's defaults that no longer fit the object, and that it is to work out again. */
  readonly staleDefaults?: FieldSet | undefined;
  /** Immutable fields that admission changed at the object's creation, and that keep their live values. */
  readonly keptFields?: readonly Path[] | undefined;
  /** Reads the manifest as it was last applied. Resolves to undefined if that is not on record. */
  readonly lastApplied?: (() => Promise<KubeObject | undefined>) | undefined;
}

/** On what footing the stack writes to an existing object. It `reclaim`s the fields of its own from a controller or a restore. */
export type Ownership = "own" | "reclaim" | "adopt" | "borrow" | "patch";

interface WriteAction<Type extends string> extends Action<ObjectEntry> {
  readonly type: Type;
  readonly desired: DesiredObject;
}

/** Creates an object. If `live` is set, an object of that name is still terminating. */
export interface CreateAction extends WriteAction<"create"> {
  /** Whether this run creates or changes the object's CRD. */
  readonly newDefinition: boolean;
  /** Whether the object may turn out to be a Job that has run already, once its unknown values are known. */
  readonly mayHaveRun: boolean;
}

export interface UpdateAction extends WriteAction<"update"> {
  readonly live: KubeObject;
  readonly after: KubeObject;
  readonly ownership: Ownership;
  /** Whether the object is applied. Even an unchanged one may be, so that the server learns whose its fields are. */
  readonly write: boolean;
  /** How a StatefulSet's volumes grow before the update. */
  readonly growth?: Growth;
  /** The broken pods of a StatefulSet that are deleted after the update, by the ids of their steps. */
  readonly stuckPods?: ReadonlyMap<string, KubeObject>;
}

export interface ReplaceAction extends WriteAction<"replace"> {
  readonly deletes: DeletionTarget;
  readonly newDefinition: boolean;
}

/** Joins the stacks that need a shared object. With `takeOver`, the stack becomes the owner of one that has none. */
export interface ShareAction extends Action<ObjectEntry> {
  readonly type: "share";
  readonly node: KeyedNode;
  readonly live: KubeObject;
  readonly takeOver: boolean;
  readonly write: boolean;
}

/** Creates a StatefulSet again that an interrupted run has deleted. The next stage then plans it as usual. */
export interface RecreateAction extends Action<ObjectEntry> {
  readonly type: "recreate";
  readonly entry: ObjectEntry;
}

export type ObjectAction =
  | NoAction<ObjectEntry>
  | CreateAction
  | UpdateAction
  | ReplaceAction
  | ShareAction
  | RecreateAction
  /** A Job has succeeded, and its TTL has removed it since. */
  | WriteAction<"keep-completed">;

export type ObjectRemoval =
  | DroppedEntry<ObjectEntry>
  /** `delete-claim` is for a claim that an expiring stack's StatefulSet has made. */
  | (Removal<ObjectEntry> & { readonly type: "delete" | "delete-claim"; readonly deletes: DeletionTarget })
  /** The object stays in the cluster. */
  | (Removal<ObjectEntry> & { readonly type: "retain"; readonly live: KubeObject });

export const isUpdate = (item: Action | Removal): item is UpdateAction => item.type === "update";
