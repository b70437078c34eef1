import type { Path } from "@keelson/core";
import { builtInKind } from "../../../schema/src/catalogue/kinds";
import { kindShape } from "../../../schema/src/catalogue/shapes";
import { exampleObject } from "../../../schema/src/explain/example";
import { put } from "./cases";

/** The fields that are left out, each with the reason. */
export const LEFT_OUT: Record<string, string> = {
  "CustomResourceDefinition spec.versions[0].name":
    "Its remedy takes several commands, which reported.cluster.test.ts follows",
  "Service spec.ipFamilyPolicy": "The server keeps it when it is removed, so that the Service keeps its addresses",
  "Job spec.manualSelector": "A Job keeps the selector that the server has made for it",
  "Job spec.parallelism": "A Job keeps the default completions, which only running it again would drop",
  "Namespace spec.finalizers": "The server ignores it in every update",
  "ReplicationController spec.template.metadata.labels": "Its selector keeps the default, or it would lose its pods",
};

/** Kinds that only the cluster's own components make. */
export const NOT_FOR_USERS = [
  "Event",
  "CSINode",
  "ControllerRevision",
  "CertificateSigningRequest",
  "IPAddress",
  "Node",
];

const text = { type: "string" };
const quantity = { "x-kubernetes-int-or-string": true };
const item = {
  type: "object",
  required: ["name"],
  properties: { name: text, image: text, quantity, mode: { type: "string", default: "fast" } },
};
const list = (items: object, type?: string, keys?: string[]) => ({
  type: "array",
  items,
  "x-kubernetes-list-type": type,
  "x-kubernetes-list-map-keys": keys,
});
const map = (values: object, type?: string) => ({
  type: "object",
  additionalProperties: values,
  "x-kubernetes-map-type": type,
});
const collections = {
  plainList: list(text),
  atomicList: list(item, "atomic"),
  set: list(text, "set"),
  keyedList: list(item, "map", ["name"]),
  twoKeys: list(item, "map", ["name", "mode"]),
  listOfLists: list(list(text)),
  granularMap: map(text),
  atomicMap: map(text, "atomic"),
  mapOfObjects: map(item),
  mapOfLists: map(list(text)),
  atomicObject: { ...item, "x-kubernetes-map-type": "atomic" },
  anything: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  nullable: { type: "string", nullable: true },
  quantity,
};
const holder = { ...item, properties: { name: text, ...collections } };
const rule = (expression: string, message?: string) => ({
  "x-kubernetes-validations": [{ rule: expression, message }],
});

/** Every kind of list and map: at the top, in a keyed list, and in an atomic one. */
export const CUSTOM_FIELDS = {
  ...collections,
  inKeyedList: list(holder, "map", ["name"]),
  inAtomicList: list(holder, "atomic"),
  defaulted: { type: "object", default: {}, properties: { size: { type: "integer", default: 1 } } },
  immutable: { type: "string", maxLength: 20, ...rule("self == oldSelf", "is immutable") },
  onlyGrows: { type: "integer", ...rule("self >= oldSelf") },
};

const nowhere = [{ apiGroups: ["none.example.com"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["none"] }];
const noNode = { "example.com/none": "true" };

/** What keeps a kind's controller idle, and its objects from acting on the rest of the cluster. */
const AT_REST: Record<string, (name: string, index: number) => Record<string, unknown>> = {
  APIService: (name) => ({
    "metadata.name": `v1.${name}.example`,
    "spec.group": `${name}.example`,
    "spec.service": undefined,
  }),
  CronJob: () => ({ "spec.schedule": "0 3 1 1 *" }),
  CustomResourceDefinition: (name) => ({ "metadata.name": `widgets.${name}.example`, "spec.group": `${name}.example` }),
  DaemonSet: () => ({ "spec.template.spec.nodeSelector": noNode }),
  Deployment: () => ({ "spec.replicas": 0, "spec.paused": true }),
  // The server gives a Job without labels those of its pods, but every tool adds one.
  Job: () => ({ "spec.suspend": true, "metadata.labels.app": "example" }),
  MutatingWebhookConfiguration: () => ({ "webhooks.0.rules": nowhere }),
  PersistentVolume: () => ({ "spec.storageClassName": "unclaimed", "spec.capacity.storage": "1" }),
  ClusterRole: () => ({ rules: undefined }),
  PersistentVolumeClaim: () => ({ "spec.storageClassName": "none" }),
  Pod: () => ({ "spec.schedulerName": "none", "spec.automountServiceAccountToken": false }),
  ReplicaSet: (name) => ({
    "spec.replicas": 0,
    "spec.selector.matchLabels.app": name,
    "spec.template.metadata.labels.app": name,
  }),
  ReplicationController: (name) => ({
    "spec.replicas": 0,
    "spec.selector": undefined,
    "metadata.labels": { app: name },
    "spec.template.metadata.labels.app": name,
  }),
  ServiceCIDR: (_, index) => ({ "spec.cidrs": [`198.19.${index % 250}.0/24`] }),
  StatefulSet: () => ({
    "spec.replicas": 0,
    "spec.volumeClaimTemplates": [
      {
        metadata: { name: "data" },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
      },
    ],
  }),
  ValidatingAdmissionPolicy: () => ({ "spec.matchConstraints.resourceRules": nowhere }),
  ValidatingWebhookConfiguration: () => ({ "webhooks.0.rules": nowhere }),
};

const CONTAINER = "^(.*)\\.((?:initC|c)ontainers\\.0)";
const metric = { name: "alpha" };
const target = { type: "AverageValue", averageValue: "1" };
const METRICS = {
  external: { metric, target },
  pods: { metric, target },
  object: { metric, target, describedObject: { kind: "Service", name: "alpha" } },
  resource: { name: "cpu", target },
  containerResource: { name: "cpu", container: "web", target },
};
const twoVolumes = (source: object) => ["alpha", "beta"].map((name) => ({ name, ...source }));

/** By a field's path: what must be beside it, where the server's refusal doesn't tell. */
const COMPANIONS: [string, (...parts: string[]) => Record<string, unknown>][] = [
  ["^(.*initContainers\\.0)", (at) => ({ [at]: { name: "setup", image: "busybox" } })],
  ["^(.*initContainers\\.0)\\.(lifecycle|\\w+Probe)", (at) => ({ [`${at}.restartPolicy`]: "Always" })],
  ["^(.*Probe)\\.\\w+(Seconds|Threshold)", (at) => ({ [`${at}.tcpSocket.port`]: 80 })],
  [`${CONTAINER}\\.volumeMounts`, (pod) => ({ [`${pod}.volumes`]: twoVolumes({ emptyDir: {} }) })],
  [
    `${CONTAINER}\\.volumeDevices`,
    (pod) => ({ [`${pod}.volumes`]: twoVolumes({ persistentVolumeClaim: { claimName: "data" } }) }),
  ],
  [
    `${CONTAINER}\\.resources\\.claims`,
    (pod) => ({ [`${pod}.resourceClaims`]: twoVolumes({ resourceClaimName: "gpu" }) }),
  ],
  [
    "^(.*)\\.resourceFieldRef",
    (at) => ({ [`${at}.resourceFieldRef`]: { resource: "limits.cpu", containerName: "web" } }),
  ],
  [
    "^(.*valueFrom\\.\\w+KeyRef)\\.(key|optional)",
    (at) => (at.endsWith("fileKeyRef") ? {} : { [at]: { name: "alpha", key: "alpha" } }),
  ],
  [
    "^(?!spec.scopeSelector)(.*matchExpressions\\.0)",
    (at) => ({ [at]: { key: "app", operator: "NotIn", values: ["other"] } }),
  ],
  ["^(.*matchFields\\.0)", (at) => ({ [at]: { key: "metadata.name", operator: "In", values: ["other"] } })],
  [
    "^(.*paths\\.0)",
    (at) => ({ [at]: { path: "/", pathType: "Prefix", backend: { service: { name: "web", port: { number: 80 } } } } }),
  ],
  ["^(.*(?:paths\\.0\\.b|defaultB)ackend)\\.resource", (at) => ({ [`${at}.service`]: undefined })],
  ["^(.*)\\.port\\.name", (at) => ({ [`${at}.port.number`]: undefined })],
  [
    "^(spec\\.metrics\\.0)\\.(\\w+)\\.",
    (at, type) => ({ [at]: { type: type[0]!.toUpperCase() + type.slice(1), [type]: METRICS[type] } }),
  ],
  ["^(spec\\.behavior\\.\\w+\\.policies\\.0)", (at) => ({ [at]: { type: "Pods", value: 1, periodSeconds: 60 } })],
  ["^(.*additionalPrinterColumns\\.0)", (at) => ({ [at]: { name: "size", type: "string", jsonPath: ".spec.size" } })],
  [
    "^spec\\.(external(TrafficPolicy)|ports\\.0\\.nodePort|(allocateL|l)oadBalancer)",
    () => ({ "spec.type": "LoadBalancer" }),
  ],
  ["^secrets", () => ({ "secrets.0.name": "alpha" })],
  ["^spec\\.sessionAffinityConfig", () => ({ "spec.sessionAffinity": "ClientIP" })],
  ["^spec\\.externalName", () => ({ "spec.type": "ExternalName" })],
  ["^(webhooks\\.0\\.clientConfig)\\.url", (at) => ({ [`${at}.service`]: undefined })],
  [
    "^(spec\\.source)\\.inlineVolumeSpec",
    (at) => ({
      [at]: { inlineVolumeSpec: { accessModes: ["ReadWriteOnce"], csi: { driver: "alpha", volumeHandle: "alpha" } } },
    }),
  ],
  ["^(rules)\\.0\\.(?!nonResource)", (at) => ({ [at]: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] })],
];

/** A small valid object, to which a case adds its field. */
export function baseObject(
  apiVersion: string,
  kind: string,
  name: string,
  index: number,
  minor: number,
  field: Path,
): any {
  const builtIn = builtInKind(apiVersion, kind);
  const example = builtIn ? exampleObject(apiVersion, kind, kindShape(builtIn, minor)) : { apiVersion, kind, spec: {} };
  const toPath = (dotted: string) => dotted.split(".").map((step) => (step === "0" ? 0 : step));
  const companions = COMPANIONS.flatMap(([pattern, make]) => {
    const match = builtIn && new RegExp(pattern).exec(field.join("."));
    return match ? Object.entries(make(...match.slice(1))) : [];
  });
  // A volume has one source.
  const isSource =
    kind === "PersistentVolume" && field.length > 2 && !/claimRef|nodeAffinity|hostPath/.test(String(field[1]));
  const edits = {
    "metadata.name": name,
    ...AT_REST[kind]?.(name, index),
    ...(isSource && { "spec.hostPath": undefined }),
  };
  return [...Object.entries(edits), ...companions].reduce(
    (object, [path, value]) => put(object, toPath(path), value),
    example,
  );
}
