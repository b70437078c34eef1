import type { ApiError, GatewayError } from "./errors";

/** A Kubernetes object as raw JSON. An integer too large for a `number` is a `bigint`, in both directions. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  [field: string]: unknown;
}

export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
  managedFields?: ManagedFieldsEntry[];
}

export interface FieldSet {
  [member: string]: FieldSet;
}

export interface ManagedFieldsEntry {
  manager: string;
  operation: "Apply" | "Update";
  apiVersion: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: FieldSet;
  subresource?: string;
}

/** One kind in one API version, as discovery reports it. */
export interface ApiResource {
  apiVersion: string;
  group: string;
  kind: string;
  plural: string;
  shortNames: readonly string[];
  namespaced: boolean;
  verbs: readonly string[];
  /** The kind's subresources, if discovery has listed them along with the kind. */
  subresources?: readonly { name: string; kind: string }[];
}

/** The objects of one kind in one namespace. Without a namespace: in the whole cluster. */
export interface Collection {
  resource: ApiResource;
  namespace?: string | undefined;
}

export interface Address extends Collection {
  name: string;
}

export interface Selection extends Collection {
  labelSelector?: string;
  fieldSelector?: string;
}

export interface RequestOptions {
  /** Aborts the request, queued or in flight, and its retries. The call rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /**
   * The time (epoch milliseconds) until which transient failures are retried. 0 turns retries off.
   * @default the connection's `retryWindow` from the first failure
   */
  retryUntil?: number;
  /** Skips the concurrency limit, so that a lock's renewal never queues behind a thousand applies. */
  urgent?: boolean;
  /**
   * How long the server may stay silent, in milliseconds, before an attempt counts as stalled.
   * @default 35_000, which outlasts the slowest webhook; 5_000 if `urgent`
   */
  stallTimeout?: number;
  /** Receives the server's `Warning` headers. */
  onWarning?: (text: string) => void;
  /** Called with each failure that is about to be retried. */
  onRetry?: (error: Error) => void;
}

export interface Request extends RequestOptions {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  /** Tells the API server's successful answer from a gateway's, which is a fault to retry. @default anything but HTML */
  isExpected?: (body: unknown) => boolean;
  /** Decides what a 404 means: an `ApiError` for a true absence, or a `GatewayError`, which is retried. */
  explainNotFound?: (error: ApiError | GatewayError) => Promise<Error>;
}

export interface WriteOptions extends RequestOptions {
  dryRun?: boolean;
  fieldManager?: string;
  /** Refuses an unknown field, which the server would otherwise drop. */
  strict?: boolean;
}

export interface DeleteOptions extends RequestOptions {
  dryRun?: boolean;
  preconditions?: { uid?: string | undefined; resourceVersion?: string | undefined };
  propagationPolicy?: "Foreground" | "Background" | "Orphan" | undefined;
  gracePeriodSeconds?: number | undefined;
}

export interface ListOptions extends RequestOptions {
  /** Asks for metadata alone, which is far smaller. */
  metadataOnly?: boolean;
  /** Stops after this many objects. */
  limit?: number;
  /** How many objects to ask for at a time. @default 1000 */
  pageSize?: number;
}

export interface Discovery {
  /** The server's version, such as `1.34.3`. */
  version(): Promise<string>;
  /** The server's version as it reports it, such as `v1.34.3-gke.1245000`. */
  gitVersion(): Promise<string>;
  /**
   * The kind in this API version; undefined only if the server certainly doesn't serve it.
   * Rejects when the group can't be reached, so that its objects are never taken for deleted.
   */
  find(apiVersion: string, kind: string): Promise<ApiResource | undefined>;
  /** Like `find`, in the most preferred version of the group that serves the kind. */
  findAnyVersion(group: string, kind: string): Promise<ApiResource | undefined>;
  /** Every kind in every served version, preferred versions first, and the API versions that could not be reached. */
  all(): Promise<{ resources: ApiResource[]; unreachable: string[] }>;
  /** Forgets what is known, as is needed once a CRD has changed. */
  invalidate(): void;
}

/** A live copy of a selection. Followers of equal selections share one list and one watch. */
export interface Mirror {
  /** Resolves once the first list has arrived. Rejects if the selection can't be listed. */
  readonly synced: Promise<void>;
  get(namespace: string | undefined, name: string): KubeObject | undefined;
  objects(): Iterable<KubeObject>;
  /**
   * Calls the listener on each change, also those found by listing again. A deleted object comes in its last state.
   * With `only`, just the changes of that object. Returns the function that unsubscribes.
   */
  subscribe(
    listener: (object: KubeObject, deleted: boolean) => void,
    only?: { namespace?: string | undefined; name: string },
  ): () => void;
}

/** Where a connection goes, as the kubeconfig names it. */
export interface Target {
  context: string;
  cluster: string;
  server: string;
  /** The context's namespace, if it has one. */
  namespace: string | undefined;
}

export interface RequestRecord {
  method: string;
  /** Path and query. Never headers or bodies, which hold credentials and secrets. */
  url: string;
  status: number | undefined;
  milliseconds: number;
}

export interface ConnectOptions {
  /** A path, a list of paths as in `KUBECONFIG`, or a kubeconfig's text. @default kubectl's search order */
  kubeconfig?: string | undefined;
  context?: string | undefined;
  /** Overrides the context's cluster, as `kubectl --cluster` does. */
  cluster?: string | undefined;
  /** The name of a context, or else of a cluster, in which case the context that uses that cluster is taken. */
  contextOrCluster?: string | undefined;
  /** The most requests in flight. The limit shrinks on 429 and grows back. @default 32 */
  concurrency?: number | undefined;
  /** How long transient failures are retried, in milliseconds. @default 60_000 */
  retryWindow?: number | undefined;
  /** How long one watch request lasts. One that stays silent for half as long again has stalled. @default 10 */
  watchSeconds?: number | undefined;
  /** Sends watches over HTTP/2 where the server speaks it, so that thousands of them need only a few connections. */
  multiplexWatches?: boolean | undefined;
  /** The user as whom all requests but those of a pool's discovery are made, in place of any that the kubeconfig names. */
  impersonate?: string | undefined;
  /** Reduces each object that `follow` keeps. Its name, namespace, UID and version must stay. */
  trim?: ((object: KubeObject) => KubeObject) | undefined;
  /** For a process with thousands of watches, which all break at once. A broken watch then lists again when this gives it a turn. */
  inTurn?: (<T>(list: () => Promise<T>) => Promise<T>) | undefined;
  /** @default process.env */
  env?: Record<string, string | undefined>;
  /** Ends the requests that bring no signal of their own, such as those of discovery. */
  signal?: AbortSignal | undefined;
  /** Replaces `signal` once a write is on the wire, so that it can be given the time to get its answer. */
  sentWriteSignal?: AbortSignal | undefined;
  onRequest?: ((record: RequestRecord) => void) | undefined;
  /** Awaited before each attempt at a write, retries included, and may refuse it. Urgent requests and dry runs pass it by. */
  beforeWrite?: (() => Promise<void>) | undefined;
  /** Called when a server that used to answer has answered nothing for the whole retry window. */
  onOutage?: ((error: Error) => void) | undefined;
}

/** A connection to one API server. A failed request rejects with an `ApiError`, a `GatewayError` or a `ConnectionError`. */
export interface Cluster {
  readonly target: Target;
  readonly discovery: Discovery;
  /** A self-contained kubeconfig for this connection alone. It holds credentials. */
  kubeconfigText(): string;
  /** The time by the server's clock, in milliseconds, as its last answer gave it. It is up to a second behind. */
  now(): number;
  /** Sends any request. A JSON answer is parsed; any other comes back as text. */
  request<T = unknown>(request: Request): Promise<T>;
  /** Reads a long answer piece by piece, once, however long it stays silent. */
  stream(request: Pick<Request, "path" | "query" | "signal">, onText: (text: string) => void): Promise<void>;
  /** The credentials, TLS settings and proxy of this connection, for a WebSocket. */
  socketOptions(): Promise<{ agent: object; headers: object }>;
  /** Reads an object. Returns undefined only if the API server says that there is no such object, or no such kind. */
  get(address: Address, options?: Omit<ListOptions, "limit" | "pageSize">): Promise<KubeObject | undefined>;
  /** Lists all pages of a selection. The items get their `apiVersion` and `kind`. */
  list(selection: Selection, options?: ListOptions): Promise<KubeObject[]>;
  /** Server-side apply. */
  apply(address: Address, object: object, options: WriteOptions & { force?: boolean }): Promise<KubeObject>;
  create(collection: Collection, object: object, options?: WriteOptions): Promise<KubeObject>;
  put(address: Address, object: object, options?: WriteOptions): Promise<KubeObject>;
  /** Patches an object. A list is sent as a JSON patch, and an object as a merge patch. */
  patch(address: Address, patch: object, options?: WriteOptions & { subresource?: string }): Promise<KubeObject>;
  /** Resolves to the object if the server answered with it (it may still be terminating), else to undefined. An absent object counts as done. */
  delete(address: Address, options?: DeleteOptions): Promise<KubeObject | undefined>;
  /** Follows a selection until `close()`, by watch, or by polling where watching is forbidden. */
  follow(selection: Selection): Mirror;
  /** Ends all watches and connections. */
  close(): void;
}
