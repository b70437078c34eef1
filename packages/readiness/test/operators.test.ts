import { conditions, sample, startingWith, verdict } from "./samples";

const source = (targetRevision: string) => ({ repoURL: "https://example.com/shop.git", targetRevision });
const app = {
  syncPolicy: { automated: {} },
  source: { ...source("v2"), directory: { recurse: false } },
  destination: { name: "here" },
};
const argo = (sync: string, health: string, revision = "v2") => ({
  sync: {
    status: sync,
    comparedTo: { source: source(revision), destination: { name: "here", server: "https://here" } },
  },
  health: { status: health },
});
const canary = { strategy: { canary: { steps: [{ pause: { duration: "1m" } }, { pause: {} }] } } };
const paused = (currentStepIndex: number, reason = "CanaryPauseStep") => ({
  phase: "Paused",
  currentStepIndex,
  pauseConditions: [{ reason }],
});
const edge = { parentRefs: [{ name: "edge" }] };
const parents = (all: Record<string, string>) => ({
  parents: Object.entries(all).map(([name, text]) => ({
    parentRef: { name, kind: "Gateway", namespace: "shop" },
    ...conditions(text),
  })),
});
const listener = (text: string) => ({
  ...conditions("Accepted=True Programmed=True"),
  listeners: [{ name: "https", ...conditions(text) }],
});
const ROUTE = "gateway.networking.k8s.io/HTTPRoute";
const GATEWAY = "gateway.networking.k8s.io/Gateway";

test.each<[string, object, object | string | undefined, string]>([
  ["cert-manager.io/Certificate", {}, "Issuing=True", "waiting"],
  ["cert-manager.io/Certificate", {}, "Ready=True@1", "waiting"],
  ["cert-manager.io/Certificate", {}, undefined, "waiting: no controller has reported on it"],
  ["cert-manager.io/CertificateRequest", {}, "Denied=True", "failed"],
  ["source.toolkit.fluxcd.io/HelmRepository", { type: "oci" }, { observedGeneration: -1 }, "ready"],
  ["source.toolkit.fluxcd.io/HelmRepository", {}, { observedGeneration: -1 }, "waiting"],
  ["helm.toolkit.fluxcd.io/HelmRelease", { suspend: true }, "Ready=False", "ready: It is paused"],
  ["helm.toolkit.fluxcd.io/HelmRelease", {}, "Stalled=True", "failed"],
  ["kustomize.toolkit.fluxcd.io/Kustomization", {}, "Reconciling=True Ready=False/BuildFailed", "failing"],
  [
    "kustomize.toolkit.fluxcd.io/Kustomization",
    {},
    { observedGeneration: 1, ...conditions("Ready=False/ArtifactFailed@2") },
    "failing",
  ],
  [
    "kustomize.toolkit.fluxcd.io/Kustomization",
    {},
    { observedGeneration: 1, ...conditions("Ready=True@2") },
    "waiting",
  ],
  ["argoproj.io/Rollout", {}, { observedGeneration: "2", currentPodHash: "a" }, "waiting: no status.phase yet"],
  ["flagger.app/Canary", {}, { phase: "Finalising" }, "waiting"],
  ["flagger.app/Canary", {}, { phase: "Failed" }, "failing"],

  ["argoproj.io/Application", {}, argo("OutOfSync", "Missing"), "ready: It is synced by hand"],
  ["argoproj.io/Application", app, argo("Synced", "Progressing"), "waiting: status.health.status is Progressing"],
  ["argoproj.io/Application", app, argo("Synced", "Healthy"), "ready"],
  ["argoproj.io/Application", app, argo("Synced", "Healthy", "v1"), "waiting: status.sync.comparedTo"],
  [
    "argoproj.io/Application",
    app,
    { ...argo("Unknown", "Healthy"), conditions: [{ type: "ComparisonError" }] },
    "failing",
  ],
  ["argoproj.io/Rollout", {}, { phase: "Degraded", observedGeneration: "1" }, "waiting"],
  ["argoproj.io/Rollout", {}, { phase: "Degraded", observedGeneration: "2" }, "failed"],
  ["argoproj.io/Rollout", canary, paused(0), "waiting: status.phase is Paused"],
  ["argoproj.io/Rollout", canary, paused(1), "ready: It is paused until someone promotes it"],
  ["argoproj.io/Rollout", canary, paused(0, "InconclusiveAnalysisRun"), "failed"],
  [
    "argoproj.io/Rollout",
    { strategy: { blueGreen: { autoPromotionSeconds: 30 } } },
    paused(0, "BlueGreenPause"),
    "waiting",
  ],
  [
    "argoproj.io/Rollout",
    { strategy: { blueGreen: { autoPromotionEnabled: false } } },
    paused(0, "BlueGreenPause"),
    "ready",
  ],

  [GATEWAY, {}, "Accepted=True Programmed=False", "waiting"],
  [GATEWAY, {}, listener("Accepted=False/UnsupportedProtocol"), "waiting: listener https: Accepted is False"],
  [
    GATEWAY,
    {},
    { ...listener("Accepted=False/PortUnavailable"), ...conditions("Accepted=False/ListenersNotValid") },
    "waiting: listener https: Accepted is False: PortUnavailable",
  ],
  [GATEWAY, {}, listener("Accepted=True ResolvedRefs=False/InvalidCertificateRef"), "ready"],
  [ROUTE, edge, parents({ edge: "Accepted=True ResolvedRefs=True" }), "ready"],
  [
    ROUTE,
    edge,
    parents({ edge: "Accepted=True ResolvedRefs=False/BackendNotFound" }),
    "waiting: Gateway edge: ResolvedRefs is False",
  ],
  [ROUTE, edge, parents({ former: "Accepted=False@1", edge: "Accepted=True@2" }), "ready"],
  [ROUTE, edge, parents({ former: "Accepted=True" }), "waiting: Gateway edge has not taken it on"],
  [ROUTE, edge, parents({ edge: "Accepted=True@1" }), "waiting"],
  ["route.openshift.io/Route", {}, { ingress: [conditions("Admitted=False")] }, "waiting"],
  [
    "projectcontour.io/HTTPProxy",
    {},
    { currentStatus: "invalid", ...conditions("Valid=False/ErrorPresent") },
    "failing",
  ],
  ["networking.istio.io/VirtualService", {}, undefined, "ready"],
  ["aws.upbound.io/ProviderConfig", {}, undefined, "ready"],

  ["monitoring.coreos.com/Prometheus", {}, "Reconciled=True Available=Degraded", "waiting"],
  [
    "grafana.integreatly.org/Grafana",
    {},
    { stage: "deployment", stageStatus: "success" },
    "waiting: status.stage is deployment",
  ],
  ["grafana.integreatly.org/GrafanaDashboard", {}, "NoMatchingInstance=True", "waiting"],
  ["external-secrets.io/ExternalSecret", {}, "Ready=False", "waiting"],
  ["bitnami.com/SealedSecret", {}, "Synced=True", "ready"],
  ["keda.sh/ScaledObject", {}, "Ready=Unknown Paused=True", "ready"],
  ["postgresql.cnpg.io/Cluster", {}, { phase: "Setting up primary" }, "waiting"],
  ["postgresql.cnpg.io/Cluster", {}, "Ready=False cnpg.io/hibernation=True", "ready"],
  ["acid.zalan.do/postgresql", {}, { PostgresClusterStatus: "SyncFailed" }, "failing"],
  [
    "pxc.percona.com/PerconaXtraDBCluster",
    {},
    { state: "ready", ...conditions("error=True initializing=True ready=True") },
    "ready",
  ],
  ["rabbitmq.com/RabbitmqCluster", {}, "ReconcileSuccess=True ClusterAvailable=True AllReplicasReady=False", "waiting"],
  ["minio.min.io/Tenant", {}, { currentState: "Initialized", healthStatus: "red" }, "waiting"],
  [
    "snapshot.storage.k8s.io/VolumeSnapshot",
    {},
    { readyToUse: false, error: { message: "no class" } },
    "waiting: status.readyToUse is false: no class",
  ],
  ["kafka.strimzi.io/Kafka", {}, "NotReady=True", "waiting"],
  ["kafka.strimzi.io/Kafka", {}, "ReconciliationPaused=True", "ready"],
  ["elasticsearch.k8s.elastic.co/Elasticsearch", {}, { phase: "Ready", health: "yellow" }, "ready"],
  ["kibana.k8s.elastic.co/Kibana", {}, { health: "red" }, "waiting"],
  [
    "operators.coreos.com/Subscription",
    {},
    { state: "AtLatestKnown", ...conditions("ResolutionFailed=True") },
    "failing",
  ],
  ["cluster.x-k8s.io/MachineDeployment", { replicas: 3 }, { phase: "Running", upToDateReplicas: 1 }, "waiting"],
  ["pkg.crossplane.io/Provider", {}, "Installed=True Healthy=Unknown", "waiting"],
  ["serving.knative.dev/Service", {}, "Ready=False/RevisionFailed", "failed"],
])("%s with %j and %j is %s", (type, spec, status, expected) => {
  expect(verdict(sample(type, spec, status))).toEqual(startingWith(expected));
});

test("where no operator can run, only a promised Ready condition is awaited to the end", () => {
  const defaulted = sample(GATEWAY, {}, "Accepted=Unknown", {
    managedFields: [{ manager: "keelson", fieldsV1: { "f:spec": {} } }],
  });
  expect(verdict(defaulted, { withoutOperators: true })).toEqual(startingWith("brief"));
  const hints = { reported: "promised" as const, conditions: ["Ready"] };
  expect(verdict(sample("cert-manager.io/Certificate", {}), { withoutOperators: true, hints })).toEqual(
    startingWith("waiting"),
  );
});

test.each([
  ["v1", "waiting: status.lastAppliedRevision is not v2 yet"],
  ["v2", "ready"],
  ["v3", "ready"],
])("a Kustomization that has applied %s, and whose source has gone from v1 to v2, is %s", (revision, expected) => {
  const at = (lastAppliedRevision: string) =>
    sample("kustomize.toolkit.fluxcd.io/Kustomization", {}, { lastAppliedRevision, ...conditions("Ready=True") });
  const source = sample("source.toolkit.fluxcd.io/GitRepository", {}, { artifact: { revision: "v2" } });
  expect(verdict(at(revision), { atStart: at("v1"), source })).toEqual(startingWith(expected));
});
