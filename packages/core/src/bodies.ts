import type { Fields, Path } from "@keelson/data";
import type { Evaluated } from "./secrecy";

/**
 * What a resource asks of the engine: the contract between the classes and the engine, which has one handler for
 * each role. A body holds what is fixed; the arguments, which may hold Outputs, are the declaration's `props`.
 */
export type Body =
  | { role: "component" }
  | DeferredBody
  | ObjectBody
  /** Props: the fields to own on someone else's object, `metadata.name` included. */
  | ({ role: "patch" } & Typed)
  /** Props: `{ id }`, as `[namespace/]name`. */
  | ({ role: "read" } & Typed)
  /** Props: `{ metadata: { name?, namespace? } }`. The name defaults to the logical name. */
  | ({ role: "absent" } & Typed)
  /** Props: a `NodeState`. */
  | { role: "node-state" }
  /** Props: a `Connection`. */
  | { role: "provider" }
  /** Props: `{ name, stateNamespace?, file? }`. Fields: `outputs`, and `withheld`, the names of those that are not there. */
  | { role: "stack-reference"; pulumi: PulumiSources }
  /** Props: a `Wait`. Field: `data`, the matches of each condition in order. */
  | { role: "wait" }
  /** Props: a `HookPhase`. */
  | { role: "hooks" }
  /** Props: an `OnDelete`. */
  | { role: "on-delete" }
  | ValueBody
  | ReleaseBody
  /** Props: `{ namespace, release, adopt }`. This role retires the records that Helm keeps of that release. */
  | { role: "helm-records" };

/** Where the outputs of stacks that stay in Pulumi are found. */
export interface PulumiSources {
  /** The files of outputs, by the name of the stack. */
  files: Fields;
  /** The folder in which `pulumi` runs, and from which the files are named. */
  directory: string;
  project: string;
}

export interface Typed {
  apiVersion: string;
  kind: string;
  /**
   * The namespace for an object that names no namespace, in place of the provider's or the stack's. Cluster-scoped
   * kinds get none.
   */
  fallbackNamespace?: string | undefined;
}

/** An object that the stack owns. Props: the manifest. */
export interface ObjectBody extends Typed {
  role: "object";
  /**
   * What to do if the object exists and is not this stack's. `leave` uses it as it is. `borrow` updates it, and at
   * deletion gives it back instead of deleting it.
   * @default refuse, unless it is adopted
   */
  ifExists?: "leave" | "borrow" | undefined;
  /**
   * Other resources may declare the same object. An unshared declaration wins; the object goes with the last one.
   * If its manifest has the annotation `keelson/shared`, that holds across stacks too.
   */
  shared?: boolean | undefined;
  /**
   * Lets the stack delete a shared object that it found without an owner, like one of its own, unless it is retained.
   */
  claims?: boolean | undefined;
  /** Skips validation in the plan, so that the server's verdict comes when the object is applied. */
  unchecked?: boolean | undefined;
  /**
   * Lets a list have one key twice where Kubernetes does, as for a variable. Manifests that were written for Helm 3 or
   * `kubectl apply` count on that. In a typed class it is taken for a mistake.
   */
  mayRepeat?: boolean | undefined;
  /** The values that come out differently each time its chart is rendered. */
  regenerated?: Regenerated | undefined;
  /** The chart that brings this object in its `crds/`. Other releases may bring the object too. */
  crdsOf?: ChartVersion | undefined;
  /** The keys of a Secret whose values are made once, and then kept from the live object. */
  generated?: Record<string, Generator> | undefined;
}

/** Something that is made once, such as a password or a key, and from then on kept with the stack's state. */
export interface ValueBody {
  role: "value";
  maker: ValueMaker;
}

export interface ValueMaker {
  /** The fields of the value that are always secret. */
  secretFields: readonly string[];
  /** Whether a new value can replace the old one without loss, as a certificate can. */
  renewable?: boolean;
  /** The settings that can change without making a new value. */
  passive?: readonly string[];
  /** Checks the arguments, and fills in the defaults. The value is made anew whenever the result changes. */
  settings(args: Fields): Fields;
  /**
   * Makes the value. Returns its fields beside the settings, `id` among them.
   * @param previous the fields of the value that it replaces
   */
  make(settings: Fields, previous?: Fields): Promise<Fields>;
  /** Why the value must be made anew although its settings are unchanged, if it must. */
  whyRenew?(fields: Fields): string | undefined;
}

/** A resource that another tool has deployed, and that a run is to take over as it is. */
export interface InheritedResource {
  /** The types of the resource's ancestors and its own, joined by `$`, as in a URN. */
  qualifiedType: string;
  name: string;
  protect: boolean;
  /** An object or, with `patch`, some of its fields. */
  object?: Typed & {
    namespace: string | undefined;
    name: string;
    uid: string | undefined;
    manager: string | undefined;
    patch: boolean;
    /** The manifest that the other tool last applied. */
    manifest: Fields;
  };
  release?: { namespace: string; name: string };
  value?: { args: Fields; fields: Fields };
}

export interface ChartVersion {
  name: string;
  version: string;
}

export interface Regenerated {
  /** The values that another rendering would give otherwise. */
  paths: Path[];
  /** The paths of random values that another rendering would repeat, since the release already had them. */
  kept?: Path[] | undefined;
  /** The members of `paths` that would replace a value in use, although the user has not asked for that. */
  lost?: Path[] | undefined;
  /** The `rotation` of the rendering that the object comes from. */
  rotation?: number | undefined;
  /** The template that the object comes from. */
  file: string;
  /** Identifies the object within its release, even if its name is random. */
  id: string;
  /** A digest of the chart and its values. */
  inputs: string;
}

/**
 * What a chart has rendered. It is stored before the chart's objects are written, and a later expansion gets it back.
 * Props: `{ namespace, release }`.
 */
export interface ReleaseBody {
  role: "release";
  /** The rendering itself. A revision leaves it out, and names the stored one. */
  rendering?: ReleaseRendering | undefined;
  /** If one of the chart's steps fails, the chart goes back to the last good revision. */
  atomic?: boolean | undefined;
}

/** The part of a rendering that the engine reads. The rest is the chart's own business. */
export interface ReleaseRendering {
  /** Helm's record of the release, without the manifest and the status. */
  record: HelmRecord;
  /** `NOTES.txt`, masked. */
  shownNotes: string;
  /** Set for a release that Helm installed. */
  adopted?: { differences?: string[] | undefined } | undefined;
  /**
   * A counter that changes with the random values. Older Keelson versions made new values each time, and stored none.
   */
  rotation?: number | undefined;
}

export interface StoredRelease {
  rendering: ReleaseRendering | undefined;
  /** The highest revision that the release has ever had. */
  lastRevision: number;
  /** The `rotation` of the release's last rendering, even if that rendering is missing. */
  rotation?: number | undefined;
  /** Whether the release has been deployed in full, perhaps while its resource had another name. */
  installed: boolean;
}

/** A revision of a release, as Helm stores it. */
export interface HelmRecord {
  name: string;
  namespace: string;
  version: number;
  info: { status?: string; notes?: string; description?: string; first_deployed?: string; last_deployed?: string };
  chart: {
    metadata: ChartVersion;
    values?: Fields | null;
    templates?: { name: string; data: string | null }[] | null;
    files?: { name: string; data: string | null }[] | null;
  };
  config?: Fields | null;
  manifest?: string;
  hooks?: { path: string; manifest: string }[] | null;
  /** How Helm 4 is to write the objects. */
  apply_method?: string;
}

/** How one value of a generated Secret is made. */
export interface Generator {
  length: number;
  alphabet: string;
  /** A new value is made whenever this changes. */
  rotation?: string | undefined;
}

/**
 * A component whose children are known only later: a file, a chart. Before it plans, the engine calls `expand`,
 * which creates them with the component as their (grand)parent. What `expand` throws is reported under its name.
 */
export interface DeferredBody {
  role: "deferred";
  expand(expansion: Expansion): Promise<void>;
}

export interface Expansion {
  /**
   * The plain value of an input. If a part is not known yet, it rejects, and a later stage expands anew. The children come to
   * depend on the resources that it reads, and their strings that contain one of its secrets, plain or in base64, are
   * secret too. (Wrap in `secret()` what is derived from a secret in other ways.)
   */
  resolve<T = unknown>(input: unknown, what: string): Promise<Evaluated<T> & { readsResources?: boolean }>;
  /**
   * Must be awaited before looking at the cluster. Rejects, like `resolve`, while a dependency has yet to change the
   * cluster's APIs, or any of its objects.
   */
  afterDependencies(what: "apis" | "objects"): Promise<void>;
  /** The namespace for objects that name none: the provider's, else the stack's. */
  readonly namespace: string;
  /** An earlier `up` has deployed this resource in full, so a chart renders as an upgrade. */
  readonly installed: boolean;
  /** The run, or the resource's own option, takes over what exists. */
  readonly adopt: boolean;
  /** The name that the stack gives to this resource's release, if that is not the logical name. */
  readonly automaticName: string | undefined;
  /** What another tool has deployed for this resource, in a run that takes that over: a Helm release, or these objects. */
  readonly inherited: { release: boolean; manifests: Fields[] } | undefined;
  /** Whether the user has asked to replace this resource or, if one is given, this object. */
  readonly isReplaced: (object?: Typed & { namespace: string; name: string }) => boolean;
  /** Whether the resource's objects are written to files, and not to a cluster. */
  readonly toFiles: boolean;
  /** What the stack has on record of this resource's release. */
  storedRelease(namespace: string, name: string): Promise<StoredRelease>;
  /** The cluster of the resource's provider. Undefined when rendering offline. */
  readonly cluster: ClusterFacts | undefined;
  /** The Kubernetes version that an offline command renders for, such as `1.30`. */
  readonly kubeVersion: string | undefined;
  /** The cache of parsed files. It is absent offline, and when the user has asked to verify everything. */
  readonly parseCache?: ParseCache | undefined;
  readonly signal: AbortSignal | undefined;
  /** Masks these texts in the names of objects, wherever those are shown. */
  maskNames(parts: readonly string[]): void;
  warn(message: string): void;
}

/** Keeps what was parsed from a text on disk, between runs. Nothing secret may be put in it. */
export interface ParseCache {
  get(content: Uint8Array): unknown;
  set(content: Uint8Array, parsed: unknown): void;
}

/** A kind in one API version. */
export interface ServedKind {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  subresources?: readonly { name: string; kind: string }[] | undefined;
}

export interface ObjectQuery {
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  /** The object's name. Without it, the query means all objects of the kind. */
  name?: string | undefined;
  labelSelector?: string | undefined;
}

export interface LiveObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

export interface ClusterFacts {
  /** The server's version in its own words, such as `v1.34.3-gke.1245000`. */
  version(): Promise<string>;
  /** The kinds that the cluster serves, preferred versions first. */
  kinds(): Promise<ServedKind[]>;
  /** The objects that match. The list is empty only if there certainly are none. Keelson's own state is left out. */
  read(query: ObjectQuery): Promise<LiveObject[]>;
  /** The name of the user who is connected. */
  user(): Promise<string>;
}

/** How to reach a cluster. What is left out is taken from the stack's own connection. */
export interface Connection {
  kubeconfig?: string;
  context?: string;
  cluster?: string;
  /** A context's name, or else a cluster's. */
  contextOrCluster?: string;
  namespace?: string;
  clusterIdentifier?: string;
  /** Without a `namespace`, the connection takes its context's namespace and not the stack's. */
  ownNamespace?: boolean;
}

/**
 * One label, annotation, taint or cordon of a Node. With `absent`, a label or annotation has either `key` or `prefix`.
 */
export type NodeState = { node: string } & (
  | { aspect: "label" | "annotation"; key?: string; prefix?: string; value?: unknown; absent?: boolean }
  | { aspect: "taint"; key: string; effect?: string; value?: unknown; absent?: boolean }
  | { aspect: "cordon"; cordoned?: boolean }
);

/** A test of any object, in the stack or not. An object that doesn't exist has no matches. */
export interface WaitCondition {
  /** @default the preferred version of the kind */
  apiVersion?: string;
  kind: string;
  name: string;
  namespace?: string;
  jsonPath: string;
  operator: "Equals" | "NotEquals" | "Empty" | "NotEmpty";
  value?: unknown;
  /** @default "String" */
  valueType?: "String" | "Json";
  /** Tests and returns the first match, not the list of all. @default true */
  firstMatch?: boolean;
  /** How long to wait, in seconds. @default the run's timeout */
  timeout?: number;
}

export interface Wait {
  /** Conditions that must all hold at the same time. */
  conditions: WaitCondition[];
  /** Skips validating the conditions in the plan. */
  unchecked?: boolean;
}

export interface Hook {
  manifest: Fields;
  /** The values that come out differently each time its chart is rendered. */
  regenerated?: Path[] | undefined;
  deletePolicies: ("before-hook-creation" | "hook-succeeded" | "hook-failed")[];
}

/**
 * Hooks that run one after another, each awaited, and are then deleted as their policies say. Edges place the phase:
 * a chart's objects depend on its pre phase, and its post phase depends on them.
 */
export interface HookPhase {
  /** Identifies the phase, whatever its resource is called. @default its URN */
  id?: string;
  when: "pre" | "post";
  /** The namespace for manifests that name no namespace. */
  namespace: string;
  /** The hooks, in order, for a first installation and for a later one. The engine knows which this is. */
  install: Hook[];
  upgrade: Hook[];
  /** The hooks for a return to this revision, if it has any. */
  rollback?: Hook[] | undefined;
  /** The phase runs again only when this text changes. It must be the same for an install and an unchanged upgrade. */
  trigger: string;
  /** Set for a release that Helm installed. It tells whether Helm has run the hooks for this trigger. */
  adopted?: { hooksHaveRun: boolean } | undefined;
}

/**
 * What happens when the resource is deleted. It is stored in the inventory, so it also happens once the code is gone.
 * Deletion runs edges backwards: to act before objects go, depend on them; to act after, let them depend on this.
 */
export interface OnDelete {
  /** Identifies the action, whatever its resource is called. @default its URN */
  id?: string;
  /** The namespace for manifests and conditions that name no namespace. */
  namespace: string;
  /** Manifests that are applied in order and left in the cluster, owned by nobody. */
  manifests?: Fields[];
  /** Refuses to apply a manifest whose object exists. */
  createOnly?: boolean;
  /** Creates `namespace` first if it is missing. */
  createNamespace?: boolean;
  hooks?: Hook[];
  /** Set for a release that Helm installed, whose hooks may have left objects. */
  adopted?: boolean | undefined;
  /** Which of a chart's two phases the hooks are. */
  when?: "pre" | "post";
  /** Conditions that are awaited after everything else. */
  conditions?: WaitCondition[];
  /** The plan doesn't validate the manifests and conditions. */
  unchecked?: boolean;
}
