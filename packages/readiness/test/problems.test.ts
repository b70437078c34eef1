import { findProblems } from "../src";

const make = (apiVersion, kind, name, owner?, { metadata, ...rest }: any = {}) => ({
  apiVersion,
  kind,
  status: { observedGeneration: 1 },
  ...rest,
  metadata: { name, uid: name, generation: 1, ownerReferences: owner && [{ uid: owner }], ...metadata },
});
const revision = (number) => ({ annotations: { "deployment.kubernetes.io/revision": number } });
const deployment = make("apps/v1", "Deployment", "web", undefined, { metadata: revision("2") });
const oldSet = make("apps/v1", "ReplicaSet", "old", "web", { metadata: revision("1") });
const newSet = make("apps/v1", "ReplicaSet", "new", "web", { metadata: revision("2") });
const spec = {
  containers: [{ name: "app", image: "shop:2" }],
  volumes: [{ persistentVolumeClaim: { claimName: "data" } }],
};
const pod = (status, name = "p", owner = "new", metadata = {}) =>
  make("v1", "Pod", name, owner, { spec, status: { phase: "Pending", ...status }, metadata });
const container = (state, more?) => ({ containerStatuses: [{ name: "app", state, ...more }] });
const stuck = (reason, message?) => container({ waiting: { reason, message } });
const crash = (exitCode, reason) =>
  container({ waiting: { reason: "CrashLoopBackOff" } }, { lastState: { terminated: { exitCode, reason } } });
const event = (uid, reason, message, more?) => ({
  involvedObject: { uid },
  type: "Warning",
  reason,
  message,
  lastTimestamp: "2026-01-01T00:00:10Z",
  ...more,
});
const problems = (object, around) =>
  findProblems(object, { pods: [], replicaSets: [oldSet, newSet], claims: [], events: [], ...around });
const summary = (object, around) => problems(object, around).map(({ severity, message }) => `${severity} ${message}`);
const unschedulable = {
  conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message: "0/1 nodes" }],
};
const noConfig = event("p", "FailedMount", 'configmap "c" not found');

test.each<[string, any, any[], string?]>([
  ["a crash loop", crash(3, "Error"), [], "healable pod p, container app: CrashLoopBackOff, exit code 3 (Error)"],
  [
    "running out of memory",
    crash(137, "OOMKilled"),
    [],
    "healable pod p, container app: CrashLoopBackOff, exit code 137 (OOMKilled: out of memory)",
  ],
  [
    "a crashing init container",
    { initContainerStatuses: crash(1, "Error").containerStatuses },
    [],
    "healable pod p, init container app: CrashLoopBackOff, exit code 1 (Error)",
  ],
  [
    "a finished init container",
    { initContainerStatuses: container({ terminated: { exitCode: 0 } }).containerStatuses },
    [],
    undefined,
  ],
  [
    "a server that exits cleanly",
    container({ terminated: { exitCode: 0 } }),
    [],
    "healable pod p, container app: ended with exit code 0",
  ],
  [
    "a pull error",
    stuck("ErrImagePull", "not\nfound"),
    [],
    "healable pod p, container app: ErrImagePull for image shop:2: not found",
  ],
  [
    "an invalid image name",
    stuck("InvalidImageName"),
    [],
    "final pod p, container app: InvalidImageName for image shop:2",
  ],
  [
    "a missing Secret",
    stuck("CreateContainerConfigError", "no s"),
    [],
    "healable pod p, container app: CreateContainerConfigError: no s",
  ],
  [
    "an image that runs as root, where that is forbidden",
    stuck(
      "CreateContainerConfigError",
      'container has runAsNonRoot and image will run as root (pod: "p", container: app)',
    ),
    [],
    "final pod p, container app: CreateContainerConfigError: container has runAsNonRoot and image will run as root. Set runAsUser, or a pattern's user, to an ID other than 0",
  ],
  ["an ordinary start", stuck("ContainerCreating"), [], undefined],
  [
    "a missing ConfigMap volume",
    stuck("ContainerCreating"),
    [noConfig],
    'healable pod p: FailedMount: configmap "c" not found',
  ],
  [
    "a mount that has healed",
    { conditions: [{ type: "PodReadyToStartContainers", status: "True" }] },
    [noConfig],
    undefined,
  ],
  [
    "a volume that is elsewhere",
    {},
    [event("p", "FailedAttachVolume", "in use")],
    "slow pod p: FailedAttachVolume: in use",
  ],
  [
    "a failing probe",
    container({ running: {} }),
    [event("p", "Unhealthy", "503")],
    "slow pod p, container app: running but not ready: 503",
  ],
  ["an unschedulable pod", unschedulable, [], "slow pod p: Unschedulable: 0/1 nodes"],
  ["an evicted pod", { phase: "Failed", reason: "Evicted" }, [], "slow pod p: Evicted"],
])("%s is diagnosed", (_title, status, events, expected) => {
  expect(summary(deployment, { pods: [pod(status)], events })).toEqual(expected ? [expected] : []);
});

test("replicas that share a cause are reported once, with a log and events", () => {
  const pods = ["a", "b", "c"].map((name) => pod(crash(1, "Error"), name));
  const events = [
    event("a", "BackOff", "second"),
    event("a", "Failed", "first", { lastTimestamp: "2026-01-01T00:00:01Z" }),
  ];
  expect(problems(deployment, { pods, events })).toEqual([
    {
      severity: "healable",
      message: "pod a, container app: CrashLoopBackOff, exit code 1 (Error) (and 2 more pods)",
      events: ["Failed: first", "BackOff: second"],
      log: { pod: "a", container: "app", previous: true },
    },
  ]);
});

test("a fix is never blamed for the revision before it", () => {
  const broken = stuck("InvalidImageName");
  expect(problems(deployment, { pods: [pod(broken, "p", "old")] })).toEqual([]);
  expect(
    problems({ ...deployment, metadata: { ...deployment.metadata, generation: 2 } }, { pods: [pod(broken)] }),
  ).toEqual([]);
  const daemonSet = make("apps/v1", "DaemonSet", "ds", undefined, {
    metadata: { annotations: { "deprecated.daemonset.template.generation": "2" } },
  });
  const pods = ["1", "2"].map((n) => pod(broken, `p${n}`, "ds", { labels: { "pod-template-generation": n } }));
  expect(summary(daemonSet, { pods })).toEqual(["final pod p2, container app: InvalidImageName for image shop:2"]);
});

test("a StatefulSet that is stuck on a broken old pod says to delete it", () => {
  const set = make("apps/v1", "StatefulSet", "db", undefined, {
    status: { observedGeneration: 1, updateRevision: "2" },
  });
  const pods = [pod(stuck("InvalidImageName"), "db-0", "db", { labels: { "controller-revision-hash": "1" } })];
  expect(summary(set, { pods })).toEqual([expect.stringMatching(/^healable pod db-0.*until it is deleted/)]);
});

test("a quota denial comes from the ReplicaSet's condition", () => {
  const status = { conditions: [{ type: "ReplicaFailure", status: "True", message: "exceeded quota" }] };
  expect(summary(deployment, { replicaSets: [{ ...newSet, status }] })).toEqual([
    "healable pods can't be created: exceeded quota",
  ]);
});

test("a denial in an event counts until a pod has been created", () => {
  const job = make("batch/v1", "Job", "job", undefined, { spec: { parallelism: 2 } });
  const events = [event("job", "FailedCreate", "violates PodSecurity")];
  expect(summary(job, { events })).toEqual(["healable pods can't be created: violates PodSecurity"]);
  expect(summary(job, { events, pods: [pod({}, "p", "job", { creationTimestamp: "2026-01-01T00:00:20Z" })] })).toEqual(
    [],
  );
});

test("a Job's failed pods are final only once the Job has given up", () => {
  const pods = [pod({ phase: "Failed", ...container({ terminated: { exitCode: 7 } }) }, "p", "job")];
  const job = (conditions) => make("batch/v1", "Job", "job", undefined, { status: { conditions } });
  expect(problems(job([]), { pods })).toMatchObject([{ severity: "slow" }]);
  expect(problems(job([{ type: "Failed", status: "True" }]), { pods })).toMatchObject([
    { severity: "final", message: "pod p, container app: ended with exit code 7", log: { previous: false } },
  ]);
});

test("an unbound claim explains itself and the pod that needs it", () => {
  const claim = make("v1", "PersistentVolumeClaim", "data");
  const events = [event("data", "ProvisioningFailed", "no class")];
  const expected = "healable claim data is not bound: ProvisioningFailed: no class";
  expect(summary(claim, { events })).toEqual([expected]);
  expect(summary(deployment, { events, claims: [claim], pods: [pod(unschedulable)] })[0]).toBe(expected);
});

test("any other kind shows its own warnings", () => {
  const events = [event("lb", "SyncFailed", "no subnet"), event("other", "Bad", "x")];
  expect(summary(make("v1", "Service", "lb"), { events })).toEqual(["slow SyncFailed: no subnet"]);
});
