import { hasRule, judgeReadiness } from "../src";

const make = (apiVersion, kind) => (spec, status?, metadata?) => ({
  apiVersion,
  kind,
  metadata: { name: "x", generation: 2, ...metadata },
  spec,
  status,
});
const deployment = make("apps/v1", "Deployment");
const statefulSet = make("apps/v1", "StatefulSet");
const daemonSet = make("apps/v1", "DaemonSet");
const replicaSet = make("apps/v1", "ReplicaSet");
const job = make("batch/v1", "Job");
const pod = make("v1", "Pod");
const service = make("v1", "Service");
const claim = make("v1", "PersistentVolumeClaim");
const crd = make("apiextensions.k8s.io/v1", "CustomResourceDefinition");
const widget = make("example.com/v1", "Widget");
const counts = (replicas, updatedReplicas, availableReplicas, more?) => ({
  observedGeneration: 2,
  replicas,
  updatedReplicas,
  availableReplicas,
  ...more,
});
const nodes = (desired, updated, available) => ({
  observedGeneration: 2,
  desiredNumberScheduled: desired,
  currentNumberScheduled: desired,
  updatedNumberScheduled: updated,
  numberAvailable: available,
});
const is = (type, status = "True", more?) => ({ conditions: [{ type, status, ...more }] });
const overdue = is("Progressing", "False", { reason: "ProgressDeadlineExceeded" });
const deleted = { deletionTimestamp: "2026-01-01T00:00:00Z" };
const onDelete = { updateStrategy: { type: "OnDelete" } };
const partition = (partition) => ({ replicas: 3, updateStrategy: { rollingUpdate: { partition } } });
const token = { ...make("v1", "Secret")(undefined), type: "kubernetes.io/service-account-token" };

test.each<[string, string, any, any?]>([
  ["a rolled-out Deployment", "ready", deployment({ replicas: 2 }, counts(2, 2, 2))],
  ["a new Deployment", "waiting", deployment({ replicas: 0 }, {})],
  ["a Deployment with the last generation's status", "waiting", deployment({}, counts(1, 1, 1), { generation: 3 })],
  ["a Deployment whose only available pod is old", "waiting", deployment({}, counts(2, 1, 1))],
  ["a Deployment with an old pod left", "waiting", deployment({}, counts(2, 1, 2))],
  ["one broken replica that counts as Available", "waiting", deployment({}, counts(1, 1, 0, is("Available")))],
  ["a Deployment past its deadline", "failed", deployment({}, counts(1, 1, 0, overdue))],
  ["a Deployment fixed after its deadline", "waiting", deployment({}, counts(1, 1, 0, overdue), { generation: 3 })],
  ["a paused Deployment", "ready", deployment({ paused: true })],
  ["a Deployment of zero", "ready", deployment({ replicas: 0 }, { observedGeneration: 2 })],
  ["a terminating Deployment", "waiting", deployment({}, counts(1, 1, 1), deleted)],
  ["a StatefulSet in mid-rollout", "waiting", statefulSet({ replicas: 3 }, counts(3, 2, 3))],
  ["a StatefulSet updated down to its partition", "ready", statefulSet(partition(2), counts(3, 1, 3))],
  ["a StatefulSet short of its partition", "waiting", statefulSet(partition(1), counts(3, 1, 3))],
  ["a StatefulSet with a partition above its size", "ready", statefulSet(partition(9), counts(3, 0, 3))],
  ["an OnDelete StatefulSet with old pods", "ready", statefulSet(onDelete, counts(1, 0, 1))],
  ["an OnDelete StatefulSet with no pod", "waiting", statefulSet(onDelete, counts(0, 0, 0))],
  ["a DaemonSet in mid-rollout", "waiting", daemonSet({}, nodes(3, 2, 3))],
  ["a rolled-out DaemonSet", "ready", daemonSet({}, nodes(3, 3, 3))],
  ["an OnDelete DaemonSet", "ready", daemonSet(onDelete, nodes(3, 0, 3))],
  ["a DaemonSet without nodes", "ready", daemonSet({}, nodes(0, 0, 0))],
  ["a ReplicaSet of zero", "ready", replicaSet({ replicas: 0 }, { observedGeneration: 2 })],
  ["a shrinking ReplicaSet", "waiting", replicaSet({ replicas: 1 }, counts(2, 0, 2))],
  ["an available ReplicationController", "ready", make("v1", "ReplicationController")({}, counts(1, 0, 1))],
  ["a running Job", "waiting", job({}, { active: 1 })],
  ["a complete Job", "ready", job({}, is("Complete"))],
  ["a complete Job that its TTL is removing", "ready", job({ ttlSecondsAfterFinished: 0 }, is("Complete"), deleted)],
  ["a failed Job that its TTL is removing", "failed", job({ ttlSecondsAfterFinished: 0 }, is("Failed"), deleted)],
  ["a Job that is bound to fail", "failed", job({}, is("FailureTarget"))],
  ["a suspended Job", "ready", job({ suspend: true })],
  ["a running Pod", "waiting", pod({}, { phase: "Running", ...is("Ready", "False") })],
  ["a ready Pod", "ready", pod({}, { phase: "Running", ...is("Ready") })],
  ["a Pod that was ready before its edit", "waiting", pod({}, { observedGeneration: 1, ...is("Ready") })],
  ["a Pod that succeeded", "ready", pod({}, { phase: "Succeeded" })],
  ["a Pod that failed", "failed", pod({}, { phase: "Failed" })],
  ["a headless Service", "ready", service({ clusterIP: "None", selector: { a: "b" } })],
  ["a LoadBalancer without an address", "waiting", service({ type: "LoadBalancer" }, { loadBalancer: {} })],
  [
    "a LoadBalancer with a host name",
    "ready",
    service({ type: "LoadBalancer" }, { loadBalancer: { ingress: [{ hostname: "a" }] } }),
  ],
  ["an Ingress without an address", "waiting", make("networking.k8s.io/v1", "Ingress")({})],
  ["a bound claim", "ready", claim({}, { phase: "Bound" })],
  ["a lost claim", "failed", claim({}, { phase: "Lost" })],
  ["a pending claim", "waiting", claim({ storageClassName: "a" }), { bindsOnFirstConsumer: false }],
  ["a claim without a class", "waiting", claim({})],
  ["a claim before its first consumer", "ready", claim({}), { bindsOnFirstConsumer: true }],
  [
    "a claim whose consumer has come",
    "waiting",
    claim({}, {}, { annotations: { "volume.kubernetes.io/selected-node": "n" } }),
    { bindsOnFirstConsumer: true },
  ],
  ["a claim whose class can't be read", "ready", claim({ storageClassName: "a" })],
  ["an available volume", "ready", make("v1", "PersistentVolume")({}, { phase: "Available" })],
  ["a released volume", "waiting", make("v1", "PersistentVolume")({}, { phase: "Released" })],
  ["a new CRD", "waiting", crd({}, { conditions: null })],
  ["an established CRD", "ready", crd({}, is("Established"))],
  ["a CRD whose names are taken", "failed", crd({}, is("NamesAccepted", "False"))],
  [
    "an unavailable APIService",
    "waiting",
    make("apiregistration.k8s.io/v1", "APIService")({}, is("Available", "False")),
  ],
  ["an active Namespace", "ready", make("v1", "Namespace")({}, { phase: "Active" })],
  ["an empty token Secret", "waiting", token],
  ["a filled token Secret", "ready", { ...token, data: { token: "eA==" } }],
  [
    "a quota with its old limits",
    "waiting",
    make("v1", "ResourceQuota")({ hard: { pods: "2" } }, { hard: { pods: "1" } }),
  ],
  ["an enforced quota", "ready", make("v1", "ResourceQuota")({ hard: { pods: "2" } }, { hard: { pods: "2" } })],
  ["an HPA without metrics", "ready", make("autoscaling/v2", "HorizontalPodAutoscaler")({}, { observedGeneration: 1 })],
  ["a PDB without pods", "ready", make("policy/v1", "PodDisruptionBudget")({}, { observedGeneration: 0 })],
  ["a custom resource with no signal", "ready", widget({})],
  ["a Ready of the last generation", "waiting", widget({}, is("Ready", "True", { observedGeneration: 1 }))],
  ["a Ready in a status of the last generation", "waiting", widget({}, { observedGeneration: 1, ...is("Ready") })],
  ["a Ready after a label-only edit", "ready", widget({}, is("Ready", "True", { observedGeneration: 2 }))],
  ["a reconciling resource", "waiting", widget({}, is("Reconciling"))],
  ["a stalled resource", "failed", widget({}, is("Stalled"))],
  ["a resource that stalled a generation ago", "waiting", widget({}, is("Stalled", "True", { observedGeneration: 1 }))],
  ["a status of an odd shape", "ready", widget({}, { conditions: [null, 3, "Ready"], observedGeneration: "7f9c" })],
  ["another group's Service", "waiting", make("serving.knative.dev/v1", "Service")({}, is("Ready", "Unknown"))],
])("%s is %s", (...[, state, object, facts]) => {
  expect(judgeReadiness(object, facts).state).toBe(state);
});

test("old pods do not count as progress", () => {
  expect(judgeReadiness(deployment({ replicas: 3 }, counts(4, 1, 3)))).toEqual({
    state: "waiting",
    message: "1/3 updated, 3 available",
    progress: { done: 0, total: 3 },
  });
});

test("rules belong to a group and a kind, in any version", () => {
  expect([hasRule("apps/v1beta2", "Deployment"), hasRule("v1", "Pod"), hasRule("a.io/v1", "Pod")]).toEqual([
    true,
    true,
    false,
  ]);
});
