import type { KubeObject } from "@keelson/cluster";
import { containsUnknown, getPath, groupKind as toGroupKind } from "@keelson/core";
import { overlay } from "../../../manifests/overlay";
import { isRespelling } from "./respelling";

const SELECTOR = ["spec.selector"];

/** The fields that people change, and that no version of Kubernetes lets change. */
const IMMUTABLE: Record<string, string[]> = {
  "/Secret": ["type"],
  "apps/DaemonSet": SELECTOR,
  "apps/Deployment": SELECTOR,
  "apps/ReplicaSet": SELECTOR,
  "apps/StatefulSet": [...SELECTOR, "spec.serviceName"],
  "batch/Job": [...SELECTOR, "spec.completionMode"],
  "discovery.k8s.io/EndpointSlice": ["addressType"],
  "networking.k8s.io/IngressClass": ["spec.controller"],
  "node.k8s.io/RuntimeClass": ["handler"],
  "rbac.authorization.k8s.io/ClusterRoleBinding": ["roleRef.kind", "roleRef.name"],
  "rbac.authorization.k8s.io/RoleBinding": ["roleRef.kind", "roleRef.name"],
  "scheduling.k8s.io/PriorityClass": ["value", "preemptionPolicy"],
  "storage.k8s.io/StorageClass": ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
};

/**
 * The immutable fields to which a manifest gives other values, for when the server won't say. It looks at permissions,
 * webhooks and quotas first, and a binding's new role may not exist yet.
 */
export function changedImmutableFields(live: KubeObject, manifest: KubeObject): string[] {
  return (IMMUTABLE[toGroupKind(live)] ?? []).filter((field) => {
    const [now, declared] = [live, manifest].map((object) => getPath(object, field.split(".")));
    // An empty value gets the server's default.
    return Boolean(declared) && !containsUnknown(declared) && !isRespelling(now, overlay(now, declared));
  });
}
