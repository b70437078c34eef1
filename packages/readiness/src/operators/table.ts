import type { Rule } from "../verdicts";
import { application, rollout } from "./argo";
import { gateway, openShiftRoute, route } from "./gateway-api";

/** What one operator's kinds say when they are ready. A row without conditions, fields or a rule uses the conventions. */
export interface OperatorRow {
  group: string;
  /** By default, all kinds of the group that have no row of their own. */
  kinds?: string[];
  /** Set for kinds whose status may stay empty. Without it, a controller is sure to report on every object. */
  reported?: "never" | "perhaps";
  /** The conditions that must all be `True`. */
  conditions?: string[];
  /** The conditions that must not be `True`. */
  unless?: string[];
  /** The values that count as ready, by the field's path. */
  fields?: Record<string, unknown[]>;
  /**
   * The value that means final failure, by the field's path. `conditions.Type` is a condition's status, or its reason.
   */
  failed?: Record<string, unknown>;
  /** The field values that mean that there is nothing to wait for, each with the reason. */
  idle?: [path: string, value: unknown, note?: string][];
  /** The path of the controller's explanation. */
  message?: string;
  /** For a kind that the fields above can't describe. */
  rule?: Rule;
}

const READY = ["Ready"];
const GATEWAY = "gateway.networking.k8s.io";
const OLM = "operators.coreos.com";
const GRAFANA = "grafana.integreatly.org";

const flux = (product: string, ...kinds: string[]): OperatorRow => ({
  group: `${product}.toolkit.fluxcd.io`,
  kinds,
  conditions: READY,
});

const elastic = (product: string): OperatorRow => ({
  group: `${product}.k8s.elastic.co`,
  fields: { "status.health": ["green"] },
  idle: [["spec.count", 0]],
});

export const OPERATORS: OperatorRow[] = [
  { group: "cert-manager.io", kinds: ["Issuer", "ClusterIssuer"], conditions: READY },
  { group: "cert-manager.io", kinds: ["Certificate"], conditions: READY, message: "conditions.Issuing" },
  {
    group: "cert-manager.io",
    kinds: ["CertificateRequest"],
    conditions: READY,
    failed: { "conditions.Denied": "True", "conditions.InvalidRequest": "True", "conditions.Ready": "Failed" },
  },

  { ...flux("source", "HelmRepository"), idle: [["spec.type", "oci"]] },
  flux("source", "GitRepository", "OCIRepository", "Bucket", "HelmChart"),
  flux("kustomize", "Kustomization"),
  flux("helm", "HelmRelease"),
  flux("image", "ImageRepository", "ImagePolicy", "ImageUpdateAutomation"),
  flux("notification", "Receiver"),
  {
    group: "flagger.app",
    kinds: ["Canary"],
    fields: { "status.phase": ["Initialized", "Succeeded"] },
    message: "conditions.Promoted",
  },

  { group: "argoproj.io", kinds: ["Application"], rule: application },
  {
    group: "argoproj.io",
    kinds: ["ApplicationSet"],
    conditions: ["ResourcesUpToDate"],
    unless: ["ErrorOccurred", "RolloutProgressing"],
  },
  { group: "argoproj.io", kinds: ["Rollout"], rule: rollout },
  { group: "argoproj.io", kinds: ["CronWorkflow"], reported: "never" },

  { group: GATEWAY, kinds: ["GatewayClass"], conditions: ["Accepted"] },
  { group: GATEWAY, kinds: ["Gateway", "ListenerSet"], rule: gateway },
  { group: GATEWAY, kinds: ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"], rule: route },
  { group: "route.openshift.io", kinds: ["Route"], rule: openShiftRoute },
  { group: "projectcontour.io", kinds: ["ExtensionService"], conditions: ["Valid"] },
  {
    group: "projectcontour.io",
    kinds: ["HTTPProxy"],
    conditions: ["Valid"],
    // The proxy that includes it may be deployed later.
    idle: [["status.currentStatus", "orphaned", "It gets no traffic until another HTTPProxy includes it."]],
  },
  { group: "projectcontour.io", reported: "never" },
  ...["networking", "security", "telemetry", "extensions"].map((area): OperatorRow => ({
    group: `${area}.istio.io`,
    reported: "never",
  })),
  // Earlier releases of Gloo number their states, and 2 is "Rejected".
  ...["gloo", "gateway"].map((area): OperatorRow => ({
    group: `${area}.solo.io`,
    reported: "perhaps",
    failed: { "status.state": 2 },
    message: "status.reason",
  })),
  { group: "configuration.konghq.com", reported: "perhaps" },
  { group: "install.istio.io", kinds: ["IstioOperator"], fields: { "status.status": ["HEALTHY"] } },

  {
    group: "monitoring.coreos.com",
    kinds: ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"],
    conditions: ["Reconciled", "Available"],
    idle: [["spec.replicas", 0]],
  },
  {
    group: GRAFANA,
    kinds: ["Grafana"],
    fields: { "status.stage": ["complete"], "status.stageStatus": ["success"] },
    message: "status.lastMessage",
  },
  { group: GRAFANA, kinds: ["GrafanaNotificationPolicyRoute"], reported: "never" },
  { group: GRAFANA },

  {
    group: "external-secrets.io",
    kinds: ["ExternalSecret", "ClusterExternalSecret", "SecretStore", "ClusterSecretStore", "PushSecret"],
    conditions: READY,
  },
  { group: "bitnami.com", kinds: ["SealedSecret"], conditions: ["Synced"] },
  { group: "keda.sh", kinds: ["ScaledObject", "ScaledJob"], conditions: READY },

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
  { group: "acid.zalan.do", kinds: ["postgresql"], fields: { "status.PostgresClusterStatus": ["Running"] } },
  // Percona's conditions are a history, in which every entry is `True`.
  ...Object.entries({
    pxc: "PerconaXtraDBCluster",
    psmdb: "PerconaServerMongoDB",
    ps: "PerconaServerMySQL",
    pgv2: "PerconaPGCluster",
  }).map(([product, kind]) => ({
    group: `${product}.percona.com`,
    kinds: [kind],
    fields: { "status.state": ["ready", "paused"] },
  })),
  {
    group: "rabbitmq.com",
    kinds: ["RabbitmqCluster"],
    conditions: ["ReconcileSuccess", "AllReplicasReady", "ClusterAvailable"],
    idle: [["spec.replicas", 0]],
  },
  {
    group: "kafka.strimzi.io",
    kinds: ["Kafka", "KafkaTopic", "KafkaUser", "KafkaConnect", "KafkaConnector", "KafkaBridge", "KafkaMirrorMaker2"],
    conditions: READY,
    message: "conditions.NotReady",
  },
  {
    group: "minio.min.io",
    kinds: ["Tenant"],
    fields: { "status.currentState": ["Initialized"], "status.healthStatus": ["green", undefined] },
    message: "status.healthMessage",
  },
  {
    group: "snapshot.storage.k8s.io",
    kinds: ["VolumeSnapshot", "VolumeSnapshotContent"],
    fields: { "status.readyToUse": [true] },
    message: "status.error.message",
  },

  // A cluster of one node leaves replicas unassigned, and stays yellow.
  {
    group: "elasticsearch.k8s.elastic.co",
    kinds: ["Elasticsearch"],
    fields: { "status.phase": READY, "status.health": ["green", "yellow"] },
    failed: { "status.phase": "Invalid" },
  },
  ...["kibana", "apm", "beat", "agent", "logstash", "enterprisesearch", "maps"].map(elastic),

  // With manual approval, a Subscription waits for a person.
  {
    group: OLM,
    kinds: ["Subscription"],
    fields: { "status.state": ["AtLatestKnown"] },
    unless: ["ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed"],
    idle: [["conditions.InstallPlanPending", "RequiresApproval", "Its install plan awaits approval."]],
  },
  { group: OLM, kinds: ["ClusterServiceVersion"], fields: { "status.phase": ["Succeeded"] } },
  { group: OLM, kinds: ["InstallPlan"], fields: { "status.phase": ["Complete"] } },
  { group: OLM, kinds: ["CatalogSource"], fields: { "status.connectionState.lastObservedState": ["READY"] } },
  { group: OLM, reported: "never" },

  {
    group: "cluster.x-k8s.io",
    kinds: ["Cluster", "Machine", "MachineSet", "MachineDeployment", "MachinePool"],
  },
  { group: "cluster.x-k8s.io", reported: "never" },
  {
    group: "kubevirt.io",
    kinds: ["VirtualMachine"],
    conditions: READY,
    idle: [
      ["spec.running", false],
      ["spec.runStrategy", "Halted"],
      ["spec.runStrategy", "Manual"],
    ],
    message: "status.printableStatus",
  },

  {
    group: "pkg.crossplane.io",
    kinds: ["Provider", "Configuration", "Function"],
    conditions: ["Installed", "Healthy"],
  },
  { group: "apiextensions.crossplane.io", kinds: ["CompositeResourceDefinition"], conditions: ["Established"] },
  // Each of Crossplane's providers has these in a group of its own.
  { group: "*", kinds: ["ProviderConfig", "ClusterProviderConfig"], reported: "never" },
  { group: "apiextensions.crossplane.io", kinds: ["Composition", "EnvironmentConfig"], reported: "never" },

  {
    group: "serving.knative.dev",
    kinds: ["Service", "Configuration", "Route", "DomainMapping"],
    conditions: READY,
    failed: { "conditions.Ready": "RevisionFailed" },
  },
  { group: "eventing.knative.dev", kinds: ["Broker", "Trigger"], conditions: READY },
];
