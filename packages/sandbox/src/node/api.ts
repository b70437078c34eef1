import { ApiError, type ApiResource, type Cluster, type KubeObject } from "@keelson/cluster";
import { apiGroup } from "@keelson/data";

export const NODE_NAME = "sandbox";
export const ANNOTATION_PREFIX = "sandbox.keelson/";

function builtIn(apiVersion: string, kind: string, plural: string, namespaced = true): ApiResource {
  return { apiVersion, group: apiGroup(apiVersion), kind, plural, namespaced, shortNames: [], verbs: [] };
}

export const KINDS = {
  ConfigMap: builtIn("v1", "ConfigMap", "configmaps"),
  Event: builtIn("v1", "Event", "events"),
  Ingress: builtIn("networking.k8s.io/v1", "Ingress", "ingresses"),
  Lease: builtIn("coordination.k8s.io/v1", "Lease", "leases"),
  Node: builtIn("v1", "Node", "nodes", false),
  PersistentVolume: builtIn("v1", "PersistentVolume", "persistentvolumes", false),
  PersistentVolumeClaim: builtIn("v1", "PersistentVolumeClaim", "persistentvolumeclaims"),
  Pod: builtIn("v1", "Pod", "pods"),
  Secret: builtIn("v1", "Secret", "secrets"),
  Service: builtIn("v1", "Service", "services"),
  StorageClass: builtIn("storage.k8s.io/v1", "StorageClass", "storageclasses", false),
};

/** The time as Kubernetes writes it. */
export function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

/** Whether an annotation asks that the object be left without an address or a volume. */
export function heldPending(object: KubeObject): boolean {
  return object.metadata.annotations?.[`${ANNOTATION_PREFIX}pending`] === "true";
}

/** Whether the error only says that the object has gone or was replaced. */
export function isOvertaken(error: unknown): boolean {
  return (
    error instanceof ApiError &&
    (error.status === 404 || error.status === 409 || /metadata\.uid|being terminated/.test(error.message))
  );
}

/** Writes a failure to the supervisor's log. The node goes on whatever fails. */
export function logFailure(error: unknown): void {
  if (!isOvertaken(error) && (error as Error).name !== "AbortError") console.error(now(), error);
}

/** Calls `reconcile` for each object of a kind, whenever it changes, and again after a failure. */
export async function control<T extends KubeObject>(
  cluster: Cluster,
  resource: ApiResource,
  reconcile: (object: T) => Promise<unknown>,
): Promise<void> {
  const mirror = cluster.follow({ resource });
  const run = (object: KubeObject | undefined): void => {
    if (!object) return;
    reconcile(object as T).catch((error: unknown) => {
      logFailure(error);
      if (!isOvertaken(error))
        setTimeout(() => run(mirror.get(object.metadata.namespace, object.metadata.name)), 5_000);
    });
  };
  mirror.subscribe((object, deleted) => deleted || run(object));
  await mirror.synced;
}

/** Hands out addresses from a /16 of the range that is reserved for tests and never routed. */
export function addressPool(network: "198.18" | "198.19"): () => string {
  let count = 0;
  return () => `${network}.${Math.floor(count / 254) % 256}.${(count++ % 254) + 1}`;
}
