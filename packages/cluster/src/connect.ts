import { CachedDiscovery } from "./discovery";
import { ApiError, ConnectionError } from "./errors";
import { loadKubeconfig } from "./kubeconfig/load";
import { kubeconfigTextOf, selectProfile } from "./kubeconfig/profile";
import { listAll } from "./list";
import { Store } from "./mirror";
import { pathOf } from "./paths";
import { Transport } from "./transport/transport";
import type { Cluster, ConnectOptions, KubeObject, Mirror, Request, Selection, WriteOptions } from "./types";
import { Watcher } from "./watch";

/** Reads the kubeconfig and prepares a connection. Nothing is sent until the first request. */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  const profile = selectProfile(loadKubeconfig(options.kubeconfig, options.env ?? process.env), options);
  const transport = new Transport(profile, options);
  const mirrors = new Map<string, Mirror>();

  async function objectFrom(request: Request): Promise<KubeObject> {
    const answer = await transport.request<KubeObject>(request);
    if (answer?.kind) return answer;
    throw new ConnectionError(`The answer to ${request.method} ${request.path} is not a Kubernetes object.`);
  }

  function write(
    method: Request["method"],
    path: string,
    body: object,
    { dryRun, fieldManager, force, ...rest }: WriteOptions & { force?: boolean } = {},
    type = "application/json",
  ): Promise<KubeObject> {
    const query = { fieldManager, force: force || undefined, dryRun: dryRun ? "All" : undefined };
    return objectFrom({ ...rest, method, path, body, query, headers: { "content-type": type } });
  }

  function follow(selection: Selection): Mirror {
    const { resource, namespace, labelSelector = "", fieldSelector = "" } = selection;
    const key = JSON.stringify([pathOf({ resource, namespace }), labelSelector, fieldSelector]);
    let mirror = mirrors.get(key);
    if (!mirror) {
      const seconds = Math.ceil(options.watchSeconds ?? 10);
      mirror = new Store(resource.namespaced, (store) => new Watcher(transport, selection, store, seconds).start());
      mirrors.set(key, mirror);
      // The next follower tries afresh: the CRD or the right to list may have arrived by then.
      mirror.synced.catch(() => mirrors.delete(key));
    }
    return mirror;
  }

  return {
    target: profile.target,
    discovery: new CachedDiscovery(transport, profile.target.server),
    kubeconfigText: () => kubeconfigTextOf(profile),
    request: (request) => transport.request(request),
    get: async (address, rest) => objectFrom({ ...rest, method: "GET", path: pathOf(address) }).catch(absent),
    list: async (selection, rest) => (await listAll(transport, selection, rest)).items,
    apply: async (address, object, rest) =>
      write("PATCH", pathOf(address), object, rest, "application/apply-patch+yaml"),
    create: async ({ resource, namespace }, object, rest) =>
      write("POST", pathOf({ resource, namespace }), object, rest),
    put: async (address, object, rest) => write("PUT", pathOf(address), object, rest),
    async patch(address, patch, { subresource, ...rest } = {}) {
      const type = Array.isArray(patch) ? "application/json-patch+json" : "application/merge-patch+json";
      return write("PATCH", pathOf(address, subresource), patch, rest, type);
    },
    async delete({ resource, namespace, name }, options = {}) {
      const { dryRun, preconditions, propagationPolicy, gracePeriodSeconds, ...rest } = options;
      // With a body, the server ignores options in the query: a dry run asked for there would really delete.
      const body = { dryRun: dryRun ? ["All"] : undefined, preconditions, propagationPolicy, gracePeriodSeconds };
      const path = pathOf({ resource, namespace, name });
      const answer = await objectFrom({ ...rest, method: "DELETE", path, body }).catch(absent);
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
