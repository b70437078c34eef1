import { type Path, getField, getPath } from "@keelson/core";
import { groupKindOf } from "../identity";
import { parsePattern, visitMatches } from "./field-paths";

const TEMPLATE = ["spec", "template"];

/** Where each kind keeps the pod that it describes. */
const POD_AT: Record<string, Path> = {
  "/Pod": [],
  "/ReplicationController": TEMPLATE,
  "apps/DaemonSet": TEMPLATE,
  "apps/Deployment": TEMPLATE,
  "apps/ReplicaSet": TEMPLATE,
  "apps/StatefulSet": TEMPLATE,
  "batch/Job": TEMPLATE,
  "batch/CronJob": ["spec", "jobTemplate", ...TEMPLATE],
};

const inContainers = (...paths: string[]): string[] =>
  paths.flatMap((path) => [`containers[*].${path}`, `initContainers[*].${path}`]);

/** What a pod's spec can name, and where. */
const REFERENCES = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    at: [
      ...inContainers("env[*].valueFrom.configMapKeyRef.name", "envFrom[*].configMapRef.name"),
      "volumes[*].configMap.name",
      "volumes[*].projected.sources[*].configMap.name",
    ],
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    at: [
      ...inContainers("env[*].valueFrom.secretKeyRef.name", "envFrom[*].secretRef.name"),
      "volumes[*].secret.secretName",
      "volumes[*].projected.sources[*].secret.name",
      "volumes[*].csi.nodePublishSecretRef.name",
      "imagePullSecrets[*].name",
    ],
  },
  { apiVersion: "v1", kind: "ServiceAccount", at: ["serviceAccountName", "serviceAccount"] },
  { apiVersion: "v1", kind: "PersistentVolumeClaim", at: ["volumes[*].persistentVolumeClaim.claimName"] },
  { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", at: ["priorityClassName"], clusterScoped: true },
  { apiVersion: "node.k8s.io/v1", kind: "RuntimeClass", at: ["runtimeClassName"], clusterScoped: true },
].map(({ at, ...target }) => ({ ...target, patterns: at.map(parsePattern) }));

interface Reference {
  apiVersion: string;
  kind: string;
  name: string;
  clusterScoped?: boolean | undefined;
}

export function podPathOf(type: { apiVersion: string; kind: string }): Path | undefined {
  return POD_AT[groupKindOf(type)];
}

/** The objects that a workload's pods need in order to start. */
export function podReferencesOf(type: { apiVersion: string; kind: string }, object: unknown): Reference[] {
  const podPath = podPathOf(type);
  const spec = podPath && getField(getPath(object, podPath), "spec");
  if (!spec) return [];
  const references: Reference[] = [];
  for (const { apiVersion, kind, clusterScoped, patterns } of REFERENCES) {
    const note = (name: unknown): void => {
      if (typeof name === "string") references.push({ apiVersion, kind, clusterScoped, name });
    };
    for (const pattern of patterns) visitMatches(spec, pattern, note);
  }
  return references;
}
