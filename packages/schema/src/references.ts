import { apiGroup, groupKind } from "@keelson/data";
import { dig, isObject } from "./json";

type Path = (string | number)[];

const TEMPLATE = ["spec", "template"];

/** Where each kind keeps the pod that it describes. */
const POD_AT: Record<string, string[]> = {
  "/Pod": [],
  "/ReplicationController": TEMPLATE,
  "apps/DaemonSet": TEMPLATE,
  "apps/Deployment": TEMPLATE,
  "apps/ReplicaSet": TEMPLATE,
  "apps/StatefulSet": TEMPLATE,
  "batch/Job": TEMPLATE,
  "batch/CronJob": ["spec", "jobTemplate", ...TEMPLATE],
};

/** One way to name another object. */
interface Row {
  /** The path of the name. `*` is each item of a list. A step with a dot in it stands in brackets. */
  at: string;
  /** The group and kind that is named. Fields beside the name, such as `kind` and `apiGroup`, override it. */
  kind: string;
  /** For a ConfigMap or Secret: where, beside the name, the reference lists the keys that it needs. */
  keys?: "." | "items.*";
  /** Set if an object is ready only once it has taken up what the named one offers now. */
  isSource?: true;
}

const named = (kind: string, ...paths: string[]): Row[] => paths.map((at) => ({ at, kind }));

const configs = (kind: string, [keyRef, ref, volume, projected]: string[]): Row[] => [
  ...["containers", "initContainers"].flatMap((list): Row[] => [
    { kind, at: `${list}.*.env.*.valueFrom.${keyRef}.name`, keys: "." },
    { kind, at: `${list}.*.envFrom.*.${ref}.name` },
  ]),
  { kind, at: `volumes.*.${volume}`, keys: "items.*" },
  { kind, at: `volumes.*.projected.sources.*.${projected}.name`, keys: "items.*" },
];

/** The references in a pod's spec. */
const OF_PODS: Row[] = [
  ...configs("/ConfigMap", ["configMapKeyRef", "configMapRef", "configMap.name", "configMap"]),
  ...configs("/Secret", ["secretKeyRef", "secretRef", "secret.secretName", "secret"]),
  ...named("/Secret", "volumes.*.csi.nodePublishSecretRef.name", "imagePullSecrets.*.name"),
  ...named("/ServiceAccount", "serviceAccountName", "serviceAccount"),
  ...named("/PersistentVolumeClaim", "volumes.*.persistentVolumeClaim.claimName"),
  ...named("storage.k8s.io/StorageClass", "volumes.*.ephemeral.volumeClaimTemplate.spec.storageClassName"),
  ...named("storage.k8s.io/CSIDriver", "volumes.*.csi.driver"),
  ...named("scheduling.k8s.io/PriorityClass", "priorityClassName"),
  ...named("node.k8s.io/RuntimeClass", "runtimeClassName"),
  ...named("resource.k8s.io/ResourceClaim", "resourceClaims.*.resourceClaimName"),
  ...named("resource.k8s.io/ResourceClaimTemplate", "resourceClaims.*.resourceClaimTemplateName"),
];

const [RBAC, ADMISSION, GATEWAY] = ["rbac.authorization", "admissionregistration", "gateway.networking"].map(
  (group) => `${group}.k8s.io`,
);
const BINDING = [...named(`${RBAC}/Role`, "roleRef.name"), ...named("/ServiceAccount", "subjects.*.name")];
const WEBHOOKS = named("/Service", "webhooks.*.clientConfig.service.name");
const ROUTE = [
  ...named(`${GATEWAY}/Gateway`, "spec.parentRefs.*.name"),
  ...named("/Service", "spec.rules.*.backendRefs.*.name"),
];
const STORAGE_CLASS = named("storage.k8s.io/StorageClass", "spec.storageClassName");
const ATTRIBUTES_CLASS = named("storage.k8s.io/VolumeAttributesClass", "spec.volumeAttributesClassName");

/** The references that the API server or a controller acts on, by group and kind. */
const OF_KINDS: Record<string, Row[]> = {
  "/ServiceAccount": named("/Secret", "imagePullSecrets.*.name"),
  // The token controller deletes a Secret whose account doesn't exist.
  "/Secret": named("/ServiceAccount", "metadata.annotations.[kubernetes.io/service-account.name]"),
  "/PersistentVolume": [...STORAGE_CLASS, ...ATTRIBUTES_CLASS],
  "/PersistentVolumeClaim": [
    ...STORAGE_CLASS,
    ...ATTRIBUTES_CLASS,
    ...named("/PersistentVolume", "spec.volumeName"),
    ...named("/PersistentVolumeClaim", "spec.dataSource.name", "spec.dataSourceRef.name"),
  ],
  "apps/StatefulSet": [
    ...named("/Service", "spec.serviceName"),
    ...named("storage.k8s.io/StorageClass", "spec.volumeClaimTemplates.*.spec.storageClassName"),
  ],
  "autoscaling/HorizontalPodAutoscaler": named("apps/Deployment", "spec.scaleTargetRef.name"),
  "networking.k8s.io/Ingress": [
    ...named("/Service", "spec.defaultBackend.service.name", "spec.rules.*.http.paths.*.backend.service.name"),
    ...named("/Secret", "spec.tls.*.secretName"),
    ...named("networking.k8s.io/IngressClass", "spec.ingressClassName"),
  ],
  "networking.k8s.io/IngressClass": named("/ConfigMap", "spec.parameters.name"),
  "discovery.k8s.io/EndpointSlice": named("/Service", "metadata.labels.[kubernetes.io/service-name]"),
  [`${RBAC}/RoleBinding`]: BINDING,
  [`${RBAC}/ClusterRoleBinding`]: BINDING,
  [`${ADMISSION}/MutatingWebhookConfiguration`]: WEBHOOKS,
  [`${ADMISSION}/ValidatingWebhookConfiguration`]: WEBHOOKS,
  [`${ADMISSION}/MutatingAdmissionPolicyBinding`]: named(`${ADMISSION}/MutatingAdmissionPolicy`, "spec.policyName"),
  [`${ADMISSION}/ValidatingAdmissionPolicyBinding`]: [
    ...named(`${ADMISSION}/ValidatingAdmissionPolicy`, "spec.policyName"),
    ...named("/ConfigMap", "spec.paramRef.name"),
  ],
  "apiregistration.k8s.io/APIService": named("/Service", "spec.service.name"),
  "apiextensions.k8s.io/CustomResourceDefinition": named(
    "/Service",
    "spec.conversion.webhook.clientConfig.service.name",
  ),
  "flowcontrol.apiserver.k8s.io/FlowSchema": named(
    "flowcontrol.apiserver.k8s.io/PriorityLevelConfiguration",
    "spec.priorityLevelConfiguration.name",
  ),
  "resource.k8s.io/ResourceClaim": named(
    "resource.k8s.io/DeviceClass",
    "spec.devices.requests.*.exactly.deviceClassName",
  ),
  [`${GATEWAY}/Gateway`]: [
    ...named(`${GATEWAY}/GatewayClass`, "spec.gatewayClassName"),
    ...named("/Secret", "spec.listeners.*.tls.certificateRefs.*.name"),
  ],
  "kustomize.toolkit.fluxcd.io/Kustomization": [
    { at: "spec.sourceRef.name", kind: "source.toolkit.fluxcd.io/GitRepository", isSource: true },
  ],
  ...Object.fromEntries(
    ["HTTP", "GRPC", "TLS", "TCP", "UDP"].map((protocol) => [`${GATEWAY}/${protocol}Route`, ROUTE]),
  ),
};

/** A place where one object names another. */
export interface Reference {
  /** The named kind: `apps/Deployment`, or `/Service` in the core group. */
  groupKind: string;
  name: string;
  /** The named object's namespace, if the reference states one. */
  namespace: string | undefined;
  /** The map that holds the name, and its path. */
  holder: object;
  path: Path;
  keys: Row["keys"];
  isSource?: Row["isSource"];
}

interface Type {
  apiVersion: string;
  kind: string;
}

/** The path of the pod that a kind describes, or undefined if it describes none. */
export function podTemplatePath(type: Type): string[] | undefined {
  return POD_AT[groupKind(type)];
}

/** The rows of one kind, as a tree of their steps. */
interface Branch {
  row?: Row;
  next: Map<string, Branch>;
}

const trees = new Map<string, Branch>();

function treeFor(type: Type): Branch {
  const key = groupKind(type);
  const known = trees.get(key);
  if (known) return known;
  const root: Branch = { next: new Map() };
  const add = (row: Row, prefix: string[]): void => {
    let branch = root;
    for (const step of [
      ...prefix,
      ...[...row.at.matchAll(/\[(.*?)\]|[^.]+/g)].map(([plain, bracketed]) => bracketed ?? plain),
    ]) {
      const child = branch.next.get(step) ?? { next: new Map() };
      branch.next.set(step, child);
      branch = child;
    }
    branch.row = row;
  };
  const pod = POD_AT[key];
  if (pod) for (const row of OF_PODS) add(row, [...pod, "spec"]);
  for (const row of OF_KINDS[key] ?? []) add(row, []);
  trees.set(key, root);
  return root;
}

function referenceAt(holder: object, field: string, row: Row, path: Path): Reference | undefined {
  const text = (key: string): string | undefined => {
    const value = dig(holder, key);
    return typeof value === "string" ? value : undefined;
  };
  const name = text(field);
  if (!name) return undefined;
  const beside = field === "name" ? text : (): undefined => undefined;
  const [usualGroup = "", usualKind] = row.kind.split("/");
  const apiVersion = beside("apiVersion");
  const group = beside("apiGroup") ?? beside("group") ?? (apiVersion === undefined ? usualGroup : apiGroup(apiVersion));
  const kind = beside("kind") ?? usualKind;
  return {
    groupKind: `${group}/${kind}`,
    name,
    namespace: beside("namespace"),
    holder,
    path: [...path],
    keys: row.keys,
    ...(row.isSource && { isSource: true }),
  };
}

/** The objects that an object names. It runs for every object of a program, so it builds a path only for a match. */
export function findReferences(type: Type, object: unknown): Reference[] {
  const found: Reference[] = [];
  const path: Path = [];
  const visit = (value: unknown, { next }: Branch): void => {
    if (typeof value !== "object" || value === null) return;
    for (const [step, branch] of next) {
      const reference = branch.row && isObject(value) && referenceAt(value, step, branch.row, path);
      if (reference) found.push(reference);
      for (const key of step !== "*" ? [step] : Array.isArray(value) ? value.keys() : []) {
        path.push(key);
        visit((value as Record<string | number, unknown>)[key], branch);
        path.pop();
      }
    }
  };
  visit(object, treeFor(type));
  return found;
}
