/* eslint-disable @typescript-eslint/no-explicit-any */
import type { Input, Inputs, ProviderLike, ResourceLike } from "./output-types";

/** A resource's name in a stack: `urn:keelson:<stack>::<name>::<parent types$type>::<logical name>`. */
export type URN = string;

/** An object's id: `[namespace/]name`. */
export type ID = string;

/** What a resource was called before. A part that is left out has not changed. */
export interface Alias {
  name?: Input<string>;
  type?: Input<string>;
  /** The former parent, or `rootStackResource` if it had none. */
  parent?: ResourceLike | Input<URN>;
  stack?: Input<string>;
  project?: Input<string>;
}

/** Durations such as `90s` or `1h30m`, in place of the run's `--timeout`. */
export interface CustomTimeouts {
  create?: string;
  update?: string;
  delete?: string;
  /** The timeout for the `waitUntil` of an object that is read with `get`. */
  read?: string;
}

/**
 * A test of the live object: `"condition=Ready"` (or just `"Ready"`), `"condition=Degraded=False"`,
 * `"jsonpath={.status.phase}=Running"`, the same as an object, or a predicate.
 */
export type WaitUntil<T = any> =
  | string
  | { condition: string; status?: string }
  | { jsonPath: string; value?: string | number | boolean }
  | ((object: T) => boolean);

/** The options of every resource. `T` is the live object, as a `waitUntil` predicate gets it. */
export interface ResourceOptions<T = any> {
  /** The resource that this one is part of. It passes on the options marked as inherited; a child's own value wins. */
  parent?: ResourceLike;
  /** Resources that must be ready first. A component stands for all its descendants. */
  dependsOn?: Input<Input<ResourceLike>[]> | Input<ResourceLike>;
  /** Refuses deletion and replacement, even once the code is gone, until an `up` has stored `false`. Inherited. @default false */
  protect?: boolean;
  /** Leaves the object in the cluster, owned by nobody, instead of deleting it. Inherited. @default false */
  retainOnDelete?: boolean;
  /** Skips this object's deletion when that resource, which takes it along, is deleted too. Inherited. */
  deletedWith?: ResourceLike;
  /** Paths, such as `spec.replicas` or `spec.ports[*].nodePort`, whose declared values are used at creation only. */
  ignoreChanges?: string[];
  /** Paths whose change replaces the object instead of updating it. `"*"` is any change. */
  replaceOnChanges?: string[];
  /** Former URNs. If the object's name came from the logical name, the renamed resource keeps its object. Inherited. */
  aliases?: Input<URN | Alias>[];
  /** How long to wait for readiness and for deletion. Inherited from components. */
  customTimeouts?: CustomTimeouts;
  /** Functions that change the arguments and options of this resource and its descendants. */
  transformations?: ResourceTransformation[];
  /** Like `transformations`, but these functions may be asynchronous. They run after all `transformations`. */
  transforms?: ResourceTransform[];
  /** The cluster to deploy to. Inherited. @default the stack's cluster */
  provider?: ProviderLike;
  /** Accepted with a warning: there are no plugins. */
  version?: string;
  /** Accepted with a warning: there are no plugins. */
  pluginDownloadURL?: string;
  /** Gives an object without a name its logical name plus a suffix, which every run finds again. Inherited. @default false */
  autoName?: boolean;
  /** The server-side apply manager. Inherited from components. @default `keelson/<name>/<stack>` */
  fieldManager?: string;
  /** Takes over declared fields that another manager owns. Inherited from components. @default false */
  forceConflicts?: boolean;
  /** Takes over the object if it exists and is not this stack's. Inherited from components. @default false */
  adopt?: boolean;
  /** Doesn't wait for the object to be ready, or gone. Inherited from components. @default false */
  skipAwait?: boolean;
  /**
   * For a Job that is safe to run again, such as a migration: the next `up` retries one that has failed, and replacing
   * one that has finished needs no `--yes`. Inherited from components. @default false
   */
  rerun?: boolean;
  /** When the object's name changes, deletes the old object before creating the new one. Inherited from components. @default false */
  deleteBeforeReplace?: boolean;
  /**
   * Deploys a whole file that SOPS or age has encrypted as it is, for a pod that decrypts it. Inherited from components.
   * @default false
   */
  allowCiphertext?: boolean;
  /** What deletion does with the object's dependents. Inherited from components. @default "Foreground" for workloads, else "Background" */
  propagationPolicy?: "Foreground" | "Background" | "Orphan";
  /** The grace period for deletion. Inherited from components. @default the object's own */
  gracePeriodSeconds?: number;
  /** Tests that must all hold for the object to be ready, in place of its kind's rule. Inherited from components. */
  waitUntil?: WaitUntil<T> | WaitUntil<T>[];
}

/** The options of a resource that stands for one Kubernetes object. */
export interface CustomResourceOptions<T = any> extends ResourceOptions<T> {
  /** Fields, such as `data` or `spec.password`, to treat as secret. */
  additionalSecretOutputs?: string[];
  /** Adopts the existing object with this id, `[namespace/]name`. The plan shows any difference. */
  import?: ID;
  /** Reads the existing object with this id, as `get` does. The arguments are not used. */
  id?: Input<ID>;
}

/** The options of a component. */
export interface ComponentResourceOptions extends ResourceOptions {
  /** The provider for the descendants: a list of one, or `{ kubernetes: provider }`. */
  providers?: Record<string, ProviderLike> | ProviderLike[];
}

export type AnyOptions = CustomResourceOptions & ComponentResourceOptions;

/** What a transformation is given. */
export interface ResourceTransformationArgs {
  resource: ResourceLike;
  /** The resource's type, such as `kubernetes:apps/v1:Deployment`. */
  type: string;
  name: string;
  props: Inputs;
  opts: ResourceOptions;
}

/** The arguments and options to use instead. */
export interface ResourceTransformationResult {
  props: Inputs;
  opts: ResourceOptions;
}

/** Changes a resource as it is created. Returning nothing keeps it. */
export type ResourceTransformation = (
  args: ResourceTransformationArgs,
) => ResourceTransformationResult | undefined | void;

/** What a transform is given. */
export interface ResourceTransformArgs extends Omit<ResourceTransformationArgs, "resource"> {
  /** False for a component. */
  custom: boolean;
}

/** The arguments and options to use instead. */
export type ResourceTransformResult = ResourceTransformationResult;

/** Changes a resource before it is planned. Returning nothing keeps it. */
export type ResourceTransform = (
  args: ResourceTransformArgs,
) => Promise<ResourceTransformResult | undefined | void> | ResourceTransformResult | undefined | void;

/** The `parent` of an alias for a resource that had no parent. */
export const rootStackResource: ResourceLike = undefined as never;

/** Says whether a live object is ready: `true`, `false`, or a verdict with a message. `failed` ends the wait at once. */
export type ReadinessRule<T = any> = (
  object: T,
) => boolean | { state: "ready" } | { state: "waiting" | "failed"; message: string };
