import { sameData } from "@keelson/data";
import { builtInKind, lastMinor } from "../catalogue/kinds";
import { kindShape } from "../catalogue/shapes";
import { type JsonObject, isObject } from "../json";
import type { Shape } from "../shape";

/** Each field's default, or a function that computes it from the object around the field. */
type Defaults = Record<string, unknown>;

const MODE = { defaultMode: 0o644 };
const TCP = { protocol: "TCP" };
const HISTORY = { revisionHistoryLimit: 10 };

const isFloating = (image: unknown): boolean => /:latest(@|$)/.test(String(image)) || !/[:@][^/]*$/.test(String(image));

/** The defaults that the server fills in, by type. */
const DEFAULTS: Record<string, Defaults> = {
  "meta.v1.ObjectMeta": { creationTimestamp: null },
  "core.v1.Container": {
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    resources: {},
    imagePullPolicy: ({ image }: JsonObject) => (isFloating(image) ? "Always" : "IfNotPresent"),
  },
  "core.v1.ContainerPort": TCP,
  "core.v1.Probe": { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  "core.v1.HTTPGetAction": { scheme: "HTTP" },
  "core.v1.GRPCAction": { service: "" },
  "core.v1.ObjectFieldSelector": { apiVersion: "v1" },
  "core.v1.ResourceFieldSelector": { divisor: "0" },
  "core.v1.PodTemplateSpec": { metadata: {} },
  "core.v1.PodSpec": {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    terminationGracePeriodSeconds: 30,
    serviceAccount: ({ serviceAccountName }: JsonObject) => serviceAccountName,
  },
  ...Object.fromEntries(
    ["ConfigMap", "Secret", "Projected", "DownwardAPI"].map((source) => [`core.v1.${source}VolumeSource`, MODE]),
  ),
  "core.v1.HostPathVolumeSource": { type: "" },
  "core.v1.Secret": { type: "Opaque" },
  "core.v1.Namespace": { spec: { finalizers: ["kubernetes"] } },
  "core.v1.ServicePort": { ...TCP, targetPort: ({ port }: JsonObject) => port },
  "core.v1.ServiceSpec": {
    type: "ClusterIP",
    sessionAffinity: "None",
    internalTrafficPolicy: "Cluster",
    externalTrafficPolicy: "Cluster",
    allocateLoadBalancerNodePorts: true,
    ipFamilies: ({ ipFamilyPolicy, selector }: JsonObject) =>
      ipFamilyPolicy === "SingleStack" ? ["IPv4"] : !selector && ["IPv4", "IPv6"],
    ipFamilyPolicy: ({ clusterIP, selector }: JsonObject) =>
      clusterIP === "None" && !selector ? "RequireDualStack" : "SingleStack",
  },
  "core.v1.PersistentVolumeClaimSpec": { volumeMode: "Filesystem" },
  "core.v1.PersistentVolumeClaim": { status: ({ status }: JsonObject) => status },
  "apps.v1.DeploymentSpec": {
    ...HISTORY,
    progressDeadlineSeconds: 600,
    strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } },
  },
  "apps.v1.DaemonSetSpec": {
    ...HISTORY,
    updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
  },
  "apps.v1.StatefulSetSpec": {
    ...HISTORY,
    serviceName: "",
    podManagementPolicy: "OrderedReady",
    updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 0 } },
    persistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain", whenScaled: "Retain" },
  },
  "batch.v1.JobSpec": {
    backoffLimit: ({ backoffLimitPerIndex }: JsonObject) => backoffLimitPerIndex === undefined && 6,
    completionMode: "NonIndexed",
    manualSelector: false,
    suspend: false,
    podReplacementPolicy: ({ podFailurePolicy }: JsonObject) => (podFailurePolicy ? "Failed" : "TerminatingOrFailed"),
    // Completions are defaulted only if neither is given.
    completions: ({ parallelism = 1, completionMode }: JsonObject) =>
      parallelism === 1 && completionMode !== "Indexed" && 1,
    parallelism: ({ completions }: JsonObject) => completions !== undefined && 1,
  },
  "batch.v1.JobTemplateSpec": { metadata: {} },
  "batch.v1.CronJobSpec": {
    concurrencyPolicy: "Allow",
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  },
  "networking.v1.NetworkPolicyPort": TCP,
};

function strip(value: unknown, shape: Shape): void {
  if (shape.type === "list" && Array.isArray(value)) for (const item of value) strip(item, shape.item);
  if (shape.type !== "object" || !isObject(value)) return;
  for (const [name, field] of shape.fields) strip(value[name], field.shape);
  const before = { ...value };
  for (const [name, given] of Object.entries(DEFAULTS[shape.name ?? ""] ?? {}))
    if (sameData(value[name], typeof given === "function" ? given(before) : given)) delete value[name];
}

/** Takes out of a built-in object the fields that have their default. */
export function stripServerDefaults(object: JsonObject): void {
  const kind = builtInKind(String(object.apiVersion), String(object.kind));
  if (kind) strip(object, kindShape(kind, lastMinor(kind)));
}
