import { ApiError } from "./errors";
import { formatKubeconfig } from "./kubeconfig/profile";
import { acceptMetadata, listAll } from "./list";
import { Store } from "./mirror";
import { explainNotFound } from "./not-found";
import { requestUrl, resourcePath } from "./paths";
import { type ConnectionPool, openRoute } from "./pool";
import type {
  Address,
  Cluster,
  Collection,
  ConnectOptions,
  KubeObject,
  ListOptions,
  Mirror,
  Request,
  Selection,
  WriteOptions,
} from "./types";
import { Watcher } from "./watch";

type AnyWriteOptions = WriteOptions & { force?: boolean; subresource?: string };

/** Reads the kubeconfig and prepares a connection. Nothing is sent until the first request. */
export async function connect(options: ConnectOptions = {}, pool?: ConnectionPool): Promise<Cluster> {
  const { profile, transport, discovery } = pool ? pool.route(options) : openRoute(options);
  const mirrors = new Map<string, Mirror>();

  function objectFrom(target: Address | Collection, request: Request): Promise<KubeObject> {
    const name = "name" in target ? target.name : undefined;
    const isExpected = (body: unknown): boolean => {
      const { kind, metadata, status } = (body ?? {}) as Partial<KubeObject>;
      // Many kinds answer a deletion with a Status.
      if (kind === "Status" && status === "Success") return request.method === "DELETE";
      return kind !== undefined && metadata !== undefined && kind !== "Status" && (!name || metadata.name === name);
    };
    return transport.request<KubeObject>({
      ...request,
      isExpected,
      explainNotFound: explainNotFound(target, request, discovery.isServed),
    });
  }

  function write(
    method: Request["method"],
    target: Address | Collection,
    body: object,
    { dryRun, fieldManager, force, strict, subresource, ...rest }: AnyWriteOptions = {},
    type = "application/json",
  ): Promise<KubeObject> {
    const query = {
      fieldManager,
      force: force || undefined,
      dryRun: dryRun ? "All" : undefined,
      fieldValidation: strict ? "Strict" : undefined,
    };
    const path = resourcePath(target, subresource);
    return objectFrom(target, { ...rest, method, path, body, query, headers: { "content-type": type } });
  }

  function list(selection: Selection, rest?: ListOptions): ReturnType<typeof listAll> {
    const { resource, namespace } = selection;
    const explain = explainNotFound({ resource, namespace }, { method: "GET" }, discovery.isServed);
    return listAll(transport, selection, { ...rest, explainNotFound: explain });
  }

  function follow(selection: Selection): Mirror {
    const { resource, namespace, labelSelector = "", fieldSelector = "" } = selection;
    const key = JSON.stringify([resourcePath({ resource, namespace }), labelSelector, fieldSelector]);
    let mirror = mirrors.get(key);
    if (!mirror) {
      const seconds = Math.ceil(options.watchSeconds ?? 10);
      mirror = new Store(
        resource.namespaced,
        (store) => new Watcher(transport, selection, () => list(selection), store, seconds, options.inTurn).start(),
        options.trim,
      );
      mirrors.set(key, mirror);
      // The next follower tries afresh: the CRD or the right to list may have arrived by then.
      mirror.synced.catch(() => mirrors.delete(key));
    }
    return mirror;
  }

  return {
    target: profile.target,
    discovery,
    kubeconfigText: () => formatKubeconfig(profile),
    now: () => transport.serverTime(),
    request: (request) => transport.request(request),
    stream: ({ signal, ...place }, onText) =>
      transport.stream({ method: "GET", url: requestUrl(place), stallTimeout: Infinity, signal, onText }),
    socketOptions: () => transport.socketOptions(),
    async get(address, { metadataOnly, ...rest } = {}) {
      const headers = metadataOnly ? acceptMetadata("PartialObjectMetadata") : undefined;
      return objectFrom(address, { ...rest, method: "GET", path: resourcePath(address), headers }).catch(absent);
    },
    list: async (selection, rest) => (await list(selection, rest)).items,
    apply: async (address, object, rest) => write("PATCH", address, object, rest, "application/apply-patch+yaml"),
    create: async ({ resource, namespace }, object, rest) => write("POST", { resource, namespace }, object, rest),
    put: async (address, object, rest) => write("PUT", address, object, rest),
    async patch(address, patch, rest) {
      const type = Array.isArray(patch) ? "application/json-patch+json" : "application/merge-patch+json";
      return write("PATCH", address, patch, rest, type);
    },
    async delete({ resource, namespace, name }, options = {}) {
      const { dryRun, preconditions, propagationPolicy, gracePeriodSeconds, ...rest } = options;
      // With a body, the server ignores options in the query: a dry run asked for there would really delete.
      const body = { dryRun: dryRun ? ["All"] : undefined, preconditions, propagationPolicy, gracePeriodSeconds };
      const path = resourcePath({ resource, namespace, name });
      const answer = await objectFrom({ resource, namespace, name }, { ...rest, method: "DELETE", path, body }).catch(
        absent,
      );
      return answer?.metadata?.name ? answer : undefined;
    },
    follow,
    close: () => transport.close(),
  };
}

function absent(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}
