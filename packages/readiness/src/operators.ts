/** What one operator's kinds say when they are ready. A new operator is a new row. */
export interface OperatorRow {
  group: string;
  kinds: string[];
  /** The conditions that must all be `True`. */
  conditions?: string[];
  /** The values that count as ready, by the field's path. */
  fields?: Record<string, unknown[]>;
  /** The path of a list, each of whose items has its own conditions. */
  conditionsIn?: string;
  /**
   * The value that means final failure, by the field's path. `conditions.Type` is a condition's status, or its reason.
   */
  failed?: Record<string, unknown>;
  /** The field values that mean that there is nothing to wait for, each with the reason. */
  idle?: [path: string, value: unknown, note?: string][];
  /** The path of the controller's explanation. */
  message?: string;
}

const READY = ["Ready"];
const FLUX = { conditions: READY, idle: [["spec.suspend", true, "It is suspended."]] } satisfies Partial<OperatorRow>;
const GATEWAY = "gateway.networking.k8s.io";

const elastic = (product: string, kind: string): OperatorRow => ({
  group: `${product}.k8s.elastic.co`,
  kinds: [kind],
  fields: { "status.health": ["green"] },
  idle: [["spec.count", 0]],
});

export const OPERATORS: OperatorRow[] = [
  { group: "cert-manager.io", kinds: ["Certificate", "Issuer", "ClusterIssuer"], conditions: READY },
  {
    group: "cert-manager.io",
    kinds: ["CertificateRequest"],
    conditions: READY,
    failed: { "conditions.Denied": "True", "conditions.InvalidRequest": "True", "conditions.Ready": "Failed" },
  },

  { ...FLUX, group: "source.toolkit.fluxcd.io", kinds: ["HelmRepository"], idle: [["spec.type", "oci"], ...FLUX.idle] },
  { ...FLUX, group: "source.toolkit.fluxcd.io", kinds: ["GitRepository", "OCIRepository", "Bucket", "HelmChart"] },
  { ...FLUX, group: "kustomize.toolkit.fluxcd.io", kinds: ["Kustomization"] },
  { ...FLUX, group: "helm.toolkit.fluxcd.io", kinds: ["HelmRelease"] },
  { ...FLUX, group: "image.toolkit.fluxcd.io", kinds: ["ImageRepository", "ImagePolicy", "ImageUpdateAutomation"] },
  { ...FLUX, group: "notification.toolkit.fluxcd.io", kinds: ["Receiver"] },

  {
    group: "argoproj.io",
    kinds: ["Application"],
    fields: { "status.sync.status": ["Synced"], "status.health.status": ["Healthy", "Suspended"] },
    idle: [
      ["spec.syncPolicy.automated", undefined, "It is synced by hand."],
      ["spec.syncPolicy.automated.enabled", false, "It is synced by hand."],
    ],
    message: "status.operationState.message",
  },
  { group: "argoproj.io", kinds: ["ApplicationSet"], conditions: ["ResourcesUpToDate"] },
  {
    group: "argoproj.io",
    kinds: ["Rollout"],
    fields: { "status.phase": ["Healthy"] },
    failed: { "status.phase": "Degraded" },
    idle: [["status.phase", "Paused", "It is paused."]],
    message: "status.message",
  },

  { group: GATEWAY, kinds: ["GatewayClass"], conditions: ["Accepted"] },
  { group: GATEWAY, kinds: ["Gateway"], conditions: ["Accepted", "Programmed"] },
  {
    group: GATEWAY,
    kinds: ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"],
    conditions: ["Accepted"],
    conditionsIn: "status.parents",
  },

  {
    group: "monitoring.coreos.com",
    kinds: ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"],
    conditions: ["Reconciled", "Available"],
    idle: [
      ["spec.paused", true, "It is paused."],
      ["spec.replicas", 0],
    ],
  },
  {
    group: "external-secrets.io",
    kinds: ["ExternalSecret", "ClusterExternalSecret", "SecretStore", "ClusterSecretStore", "PushSecret"],
    conditions: READY,
  },
  { group: "bitnami.com", kinds: ["SealedSecret"], conditions: ["Synced"] },
  {
    group: "keda.sh",
    kinds: ["ScaledObject", "ScaledJob"],
    conditions: READY,
    idle: [["conditions.Paused", "True", "It is paused."]],
  },

  {
    group: "postgresql.cnpg.io",
    kinds: ["Cluster"],
    conditions: READY,
    idle: [["conditions.cnpg.io/hibernation", "True", "It is hibernating."]],
    message: "status.phase",
  },
  {
    group: "postgresql.cnpg.io",
    kinds: ["Database", "Publication", "Subscription"],
    fields: { "status.applied": [true] },
    message: "status.message",
  },
  {
    group: "postgresql.cnpg.io",
    kinds: ["Backup"],
    fields: { "status.phase": ["completed"] },
    failed: { "status.phase": "failed" },
    message: "status.error",
  },

  {
    group: "kafka.strimzi.io",
    kinds: ["Kafka", "KafkaTopic", "KafkaUser", "KafkaConnect", "KafkaConnector", "KafkaBridge", "KafkaMirrorMaker2"],
    conditions: READY,
    idle: [["conditions.ReconciliationPaused", "True", "It is paused."]],
    message: "conditions.NotReady",
  },

  // A cluster of one node leaves replicas unassigned, and stays yellow.
  {
    group: "elasticsearch.k8s.elastic.co",
    kinds: ["Elasticsearch"],
    fields: { "status.phase": READY, "status.health": ["green", "yellow"] },
    failed: { "status.phase": "Invalid" },
  },
  ...[elastic("kibana", "Kibana"), elastic("apm", "ApmServer"), elastic("beat", "Beat"), elastic("agent", "Agent")],

  {
    group: "pkg.crossplane.io",
    kinds: ["Provider", "Configuration", "Function"],
    conditions: ["Installed", "Healthy"],
  },
  { group: "apiextensions.crossplane.io", kinds: ["CompositeResourceDefinition"], conditions: ["Established"] },

  {
    group: "serving.knative.dev",
    kinds: ["Service", "Configuration", "Route", "DomainMapping"],
    conditions: READY,
    failed: { "conditions.Ready": "RevisionFailed" },
  },
  { group: "eventing.knative.dev", kinds: ["Broker", "Trigger"], conditions: READY },
];
