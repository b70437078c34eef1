import { listAt } from "@keelson/data";
import { type JsonObject, dig, isObject, textAt } from "../json";
import { podTemplatePath } from "../references";
import { stripServerDefaults } from "./server-defaults";

/** Kinds that record what happens, and that nobody declares. */
export const RECORD_KINDS = [
  "Event",
  "Lease",
  "ControllerRevision",
  "PodMetrics",
  "CSIStorageCapacity",
  "CiliumEndpoint",
];

const nameOf = (object: JsonObject): string => textAt(object, "metadata", "name") ?? "";

const inSameNamespace = (object: JsonObject, all: readonly JsonObject[], kind: string): JsonObject[] =>
  all.filter(
    (other) => other.kind === kind && dig(other, "metadata", "namespace") === dig(object, "metadata", "namespace"),
  );

/** Whether a controller or a tool has made an object, so that it comes back by itself. */
export function isDerived(object: JsonObject, all: readonly JsonObject[]): boolean {
  const name = nameOf(object);
  const label = (key: string): unknown => dig(object, "metadata", "labels", key);
  if (listAt(object, "metadata", "ownerReferences").some((owner) => dig(owner, "controller"))) return true;
  if (label("keelson/state") !== undefined) return true;
  switch (object.kind) {
    case "ConfigMap":
      return ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"].includes(name);
    case "ServiceAccount":
      return name === "default" && !object.imagePullSecrets && object.automountServiceAccountToken === undefined;
    case "Service":
      return name === "kubernetes" && dig(object, "metadata", "namespace") === "default";
    case "Secret":
      return (
        object.type === "helm.sh/release.v1" ||
        Boolean(dig(object, "metadata", "annotations", "cert-manager.io/certificate-name"))
      );
    case "Endpoints":
      return !inSameNamespace(object, all, "Service").some(
        (service) => nameOf(service) === name && name !== "kubernetes" && !dig(service, "spec", "selector"),
      );
    case "EndpointSlice":
      return name === "kubernetes";
    case "PersistentVolumeClaim":
      return inSameNamespace(object, all, "StatefulSet").some((set) =>
        listAt(set, "spec", "volumeClaimTemplates").some(
          (claim) => name.replace(/-\d+$/, "") === `${nameOf(claim as JsonObject)}-${nameOf(set)}`,
        ),
      );
    default:
      return RECORD_KINDS.includes(String(object.kind));
  }
}

const BOOKKEEPING = new RegExp(
  [
    String.raw`^kubectl\.kubernetes\.io/(last-applied-configuration|restartedAt)$`,
    String.raw`^(deployment\.kubernetes\.io|pv\.kubernetes\.io|meta\.helm\.sh|cni\.projectcalico\.org)/`,
    String.raw`^volume\.(beta\.)?kubernetes\.io/(storage-provisioner|selected-node|storage-resizer)$`,
    String.raw`^kubernetes\.io/(metadata\.name|change-cause|service-account\.uid|limit-ranger)$`,
    String.raw`^(deprecated\.daemonset\.template\.generation|batch\.kubernetes\.io/job-tracking|argocd\.argoproj\.io/tracking-id)$`,
    String.raw`^(keelson/(stack|owner|config-digest)$|kustomize\.toolkit\.fluxcd\.io/name|helm\.toolkit\.fluxcd\.io/name)`,
  ].join("|"),
);

function dropKeys(metadata: unknown, pattern: RegExp): void {
  if (!isObject(metadata)) return;
  for (const field of ["labels", "annotations"]) {
    const kept = Object.entries(metadata[field] ?? {}).filter(([key]) => !pattern.test(key));
    if (kept.length > 0) metadata[field] = Object.fromEntries(kept);
    else delete metadata[field];
  }
}

function dropFields(holder: unknown, ...names: string[]): void {
  if (isObject(holder)) for (const name of names) delete holder[name];
}

function dropItems(holder: unknown, field: string, isAssigned: (item: unknown) => boolean): void {
  if (!isObject(holder)) return;
  const kept = listAt(holder, field).filter((item) => !isAssigned(item));
  if (kept.length > 0) holder[field] = kept;
  else delete holder[field];
}

/**
 * For each kind, a function that removes what the cluster has assigned. `wasWritten` tells whether anybody has sent a
 * field of that name.
 */
const ASSIGNED: Record<string, (object: JsonObject, spec: JsonObject, wasWritten: (field: string) => boolean) => void> =
  {
    Service(_, spec, wasWritten) {
      dropFields(
        spec,
        "clusterIPs",
        "healthCheckNodePort",
        ...(spec.clusterIP === "None" || wasWritten("clusterIP") ? [] : ["clusterIP"]),
      );
      if (!wasWritten("nodePort")) for (const port of listAt(spec, "ports")) dropFields(port, "nodePort");
    },
    PersistentVolumeClaim({ metadata }, spec) {
      if (dig(metadata, "annotations", "pv.kubernetes.io/bound-by-controller")) delete spec.volumeName;
    },
    Job({ metadata }, spec) {
      if (spec.manualSelector) return;
      delete spec.selector;
      for (const holder of [metadata, dig(spec, "template", "metadata")])
        dropKeys(holder, /^(batch\.kubernetes\.io\/)?(controller-uid|job-name)$/);
    },
    StatefulSet(_, spec) {
      for (const claim of listAt(spec, "volumeClaimTemplates")) dropFields(claim, "apiVersion", "kind");
    },
    Pod(_, spec) {
      const isToken = (item: unknown): boolean => /^kube-api-access-/.test(textAt(item, "name") ?? "");
      dropFields(
        spec,
        "nodeName",
        "priority",
        "preemptionPolicy",
        "overhead",
        "ephemeralContainers",
        ...(spec.enableServiceLinks ? ["enableServiceLinks"] : []),
      );
      if (spec.serviceAccountName === "default") dropFields(spec, "serviceAccountName", "serviceAccount");
      if (listAt(spec, "tolerations").every((one) => dig(one, "tolerationSeconds") === 300)) delete spec.tolerations;
      dropItems(spec, "volumes", isToken);
      for (const container of [...listAt(spec, "containers"), ...listAt(spec, "initContainers")])
        dropItems(container, "volumeMounts", isToken);
    },
    Secret: (object) => void (object.type === "kubernetes.io/service-account-token" && delete object.data),
  };

/** A live object as somebody would have written it. */
export function asDeclared(live: JsonObject, all: readonly JsonObject[]): JsonObject {
  const { status: _, ...object } = structuredClone(live);
  const { name, namespace, labels, annotations, managedFields } = object.metadata as JsonObject;
  const written = JSON.stringify([managedFields, dig(annotations, "kubectl.kubernetes.io/last-applied-configuration")]);
  object.metadata = { name, namespace, labels, annotations };
  const [apiVersion, kind] = [String(object.apiVersion), String(object.kind)];
  const spec = isObject(object.spec) ? object.spec : {};
  if (!apiVersion.includes(".") && Object.hasOwn(ASSIGNED, kind))
    ASSIGNED[kind]?.(object, spec, (field) => new RegExp(`["f:]${field}\\\\?"`).test(written));
  const scales = (autoscaler: JsonObject): boolean =>
    ["kind", "name"].every((field) => dig(autoscaler, "spec", "scaleTargetRef", field) === { kind, name }[field]);
  if (spec.replicas !== undefined && inSameNamespace(live, all, "HorizontalPodAutoscaler").some(scales))
    delete spec.replicas;
  for (const path of [[], podTemplatePath({ apiVersion, kind }) ?? []])
    dropKeys(dig(object, ...path, "metadata"), BOOKKEEPING);
  stripServerDefaults(object);
  return object;
}
