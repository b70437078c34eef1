import type { Address, ApiResource, Cluster, KubeObject } from "@keelson/cluster";
import { apiGroup } from "@keelson/core";
import type { ObjectName } from "../model/identity";

/** A cluster as one provider sees it. */
export class ClusterConnection {
  constructor(
    /** The name by which nodes know the connection: `home`, or a provider's URN. */
    readonly key: string,
    /** `home`, or the other cluster's identity. */
    readonly id: string,
    readonly cluster: Cluster,
    /** The namespace of objects that name none. */
    readonly namespace: string,
    private readonly signal: AbortSignal,
  ) {}

  get context(): string {
    return this.cluster.target.context;
  }

  /**
   * Finds a kind in the given API version or, if that is no longer served, in any other. Resolves to undefined if
   * the kind is gone.
   */
  async findResource({ apiVersion, kind }: Pick<ObjectName, "apiVersion" | "kind">): Promise<ApiResource | undefined> {
    const { discovery } = this.cluster;
    return (await discovery.find(apiVersion, kind)) ?? discovery.findAnyVersion(apiGroup(apiVersion), kind);
  }

  async findAddress(object: ObjectName): Promise<Address | undefined> {
    const resource = await this.findResource(object);
    return resource && addressIn(resource, object);
  }

  /** Reads a live object. Resolves to undefined only if the object certainly doesn't exist. */
  async read(object: ObjectName): Promise<KubeObject | undefined> {
    const address = await this.findAddress(object);
    return address && this.cluster.get(address, { signal: this.signal });
  }
}

export function addressIn(resource: ApiResource, { namespace, name }: Pick<ObjectName, "namespace" | "name">): Address {
  return { resource, namespace: resource.namespaced ? namespace : undefined, name };
}

function builtIn(apiVersion: string, kind: string, namespaced = true): ApiResource {
  const plural = `${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;
  return { apiVersion, group: apiGroup(apiVersion), kind, plural, shortNames: [], namespaced, verbs: [] };
}

/** Kinds that every supported version of Kubernetes serves, so that using them needn't wait for discovery. */
export const KNOWN = {
  autoscalers: builtIn("autoscaling/v1", "HorizontalPodAutoscaler"),
  claims: builtIn("v1", "PersistentVolumeClaim"),
  configMaps: builtIn("v1", "ConfigMap"),
  definitions: builtIn("apiextensions.k8s.io/v1", "CustomResourceDefinition", false),
  events: builtIn("v1", "Event"),
  leases: builtIn("coordination.k8s.io/v1", "Lease"),
  namespaces: builtIn("v1", "Namespace", false),
  nodes: builtIn("v1", "Node", false),
  pods: builtIn("v1", "Pod"),
  replicaSets: builtIn("apps/v1", "ReplicaSet"),
  secrets: builtIn("v1", "Secret"),
  services: builtIn("v1", "Service"),
  statefulSets: builtIn("apps/v1", "StatefulSet"),
  jobs: builtIn("batch/v1", "Job"),
  quotas: builtIn("v1", "ResourceQuota"),
  roleBindings: builtIn("rbac.authorization.k8s.io/v1", "RoleBinding"),
  clusterRoleBindings: builtIn("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", false),
  volumes: builtIn("v1", "PersistentVolume", false),
  storageClasses: builtIn("storage.k8s.io/v1", "StorageClass", false),
};
