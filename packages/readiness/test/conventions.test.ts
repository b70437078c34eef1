import { afterChange, judgeReadiness, statusHints, withoutGrace } from "../src";
import { conditions, sample, startingWith, verdict } from "./samples";

const widget = (status?: object | string, spec = {}) => sample("example.com/Widget", spec, status);

test.each<[object | string | undefined, string, object?]>([
  [undefined, "brief: no controller has reported on it"],
  [{ conditions: [], id: 7 }, "brief"],
  [{ revision: 0 }, "brief"],
  [{ lastSync: "today" }, "ready"],

  ["Ready=True", "ready: Ready is True"],
  ["Ready=False/Creating", "waiting: Ready is False: Creating"],
  ["Ready=False/BuildFailed", "failing: Ready is False: BuildFailed"],
  ["Ready=True Synced=False/ReconcileError", "failing: Synced is False: ReconcileError"],
  ["Ready=True Synced=False/ReconcilePaused", "ready: It is paused"],
  ["Ready=True Degraded=True", "waiting: Degraded is True"],
  ["Ready=True CronJobAvailable=False LastBackupSucceeded=False/Failed Warning=True", "ready"],
  ["Ready=True ControlPlaneUpdating=True", "waiting: ControlPlaneUpdating is True"],
  ["Available=False", "waiting: Available is False"],
  ["Available=False", "ready", { replicas: 0 }],
  ["Available=True UpgradeAvailable=False NoWarnings=False Upgradeable=False", "ready: Available is True"],
  ["Available=True Progressing=True/NewReplicaSetAvailable", "ready"],
  ["Available=True Progressing=True/ReplicaSetUpdated", "waiting: Progressing is True"],
  ["Available=True Progressing=False/ProgressDeadlineExceeded", "failing"],
  ["Configured=True Deployed=False", "waiting: Deployed is False"],
  ["DashboardSynchronized=False/ApplyFailed", "failing"],
  ["Advertised=False/AdvertiseError", "failing"],
  ["SpecError=True", "failing: SpecError is True"],
  ["SpecError=False", "ready"],
  ["NotReady=True", "waiting"],
  ["Complete=True/JobFailed", "failing"],
  ["Error=True Ready=True Error=True Ready=True", "ready"],
  ["Ready=False Paused=True", "ready: It is paused"],
  ["Ready=False", "ready: It is paused: spec.suspend is true", { suspend: true }],

  ["Available=True@1", "waiting: its controller has not yet seen generation 2"],
  ["Initialized=True@1 Available=True@2", "ready"],
  ["Degraded=True@1 Available=True@2", "ready"],
  ["Ready=True@1 Synced=True@2", "waiting: its controller has not yet seen"],

  [
    { phase: "Failed", message: "no disk", ...conditions("Available=False Degraded=True") },
    "failing: status.phase is Failed: no disk",
  ],
  [{ phase: "Running" }, "ready: status.phase is Running"],
  [{ phase: "Running", ...conditions("PodsHealthy=False") }, "waiting: PodsHealthy is False"],
  [{ phase: "Provisioning", ...conditions("Ready=True") }, "waiting: status.phase is Provisioning"],
  [{ state: "Completed", ...conditions("OnFailureHooksCompleted=Unknown") }, "ready: status.state is Completed"],
  [{ state: "NotFound" }, "waiting"],
  [{ state: "WaitingForReady" }, "waiting"],
  [{ state: "Suspended" }, "ready: It is paused"],
  [{ status: "ERROR, the key is gone" }, "failing"],
  [{ status: "InProgress" }, "waiting"],
  [{ phase: "Cluster in healthy state" }, "ready"],
  [{ health: { status: "Degraded" } }, "waiting: status.health.status is Degraded"],
  [{ clusterStatus: "UpdateFailed" }, "failing: status.clusterStatus is UpdateFailed"],
  [{ lastBackupStatus: "Failed", desiredState: "Pending" }, "ready"],
  [{ statuses: { east: { state: "Rejected" } } }, "failing: status.statuses.east.state is Rejected"],

  [{ healthy: false, id: 1 }, "waiting: status.healthy is false"],
  [{ degraded: true }, "waiting"],
  [{ ready: false, failureMessage: "no quota" }, "failing: status.failureMessage: no quota"],
  [{ phase: "Ready", error: "last week's" }, "ready"],

  [{ replicas: 3, readyReplicas: 2 }, "waiting: status.readyReplicas is 2 of 3"],
  [{ readyReplicas: 3, updatedReplicas: 1 }, "waiting: status.updatedReplicas is 1 of 3", { replicas: 3 }],
  [{ readyReplicas: 3, updatedReplicas: 1 }, "ready", { replicas: 3, updateStrategy: { partition: 2 } }],
  [{ scale: { statusReplicas: "1/3" } }, "waiting: status.scale.statusReplicas is 1 of 3"],

  [
    { ancestors: [{ ancestorRef: { name: "edge" }, ...conditions("Accepted=False") }] },
    "waiting: Gateway edge: Accepted is False",
  ],
])("the status %j is %s", (...[status, expected, spec]) => {
  expect(verdict(widget(status, spec))).toEqual(startingWith(expected));
});

test("a kind that does one piece of work is not done while it runs", () => {
  const running = (kind: string) => verdict(sample(`example.com/${kind}`, {}, { phase: "Running" })).split(":")[0];
  expect(["Backup", "AnalysisRun", "ScheduledBackup", "Cluster"].map(running)).toEqual([
    "waiting",
    "waiting",
    "ready",
    "ready",
  ]);
});

describe("a CRD", () => {
  const column = (name: string, jsonPath: string, more = {}) => ({
    additionalPrinterColumns: [{ name, jsonPath, ...more }],
  });
  const condition = (type: string) => `.status.conditions[?(@.type == '${type}')].status`;
  const schema = (properties: object) => ({ schema: { openAPIV3Schema: { properties: { status: { properties } } } } });
  const open = { schema: { openAPIV3Schema: { "x-kubernetes-preserve-unknown-fields": true } } };

  test.each<[object, object | string | undefined, string]>([
    [{}, undefined, "ready"],
    [open, undefined, "ready"],
    [{ ...open, subresources: { status: {} } }, undefined, "brief"],
    [schema({ bindings: {} }), undefined, "ready"],
    [schema({ conditions: {} }), undefined, "brief"],
    [schema({ conditions: {}, id: {} }), { id: 7, observedGeneration: 2 }, "brief"],
    [column("Ready", condition("Ready")), "Synced=True", "waiting: no Ready condition yet; is its controller running?"],
    [column("Up", condition("AllReplicasReady")), undefined, "waiting: no AllReplicasReady condition yet"],
    [column("Up", condition("AllReplicasReady"), { priority: 1 }), undefined, "ready"],
    [column("Paused", condition("Paused")), undefined, "ready"],
    [column("Status", ".status.summary"), { id: 1 }, "waiting: no status.summary yet"],
    [column("Status", ".status.summary"), { summary: "Creating" }, "waiting: status.summary is Creating"],
    [column("Status", ".status.summary"), { summary: "Purple" }, "ready: status.summary is Purple, which"],
    [schema({ phase: { enum: ["Purple", "Ready"] } }), { phase: "Purple" }, "waiting: status.phase is Purple"],
    [schema({ readyReplicas: {} }), { replicas: 2 }, "waiting: status.readyReplicas is 0 of 2"],
  ])("with %j makes %j %s", (version, status, expected) => {
    const hints = statusHints(
      {
        spec: {
          versions: [
            { name: "v0", ...column("Ready", condition("Ready")) },
            { name: "v1", ...version },
          ],
        },
      },
      "v1",
    );
    expect(verdict(widget(status), { hints })).toEqual(startingWith(expected));
  });
});

test.each([
  ["Ready", "Ready", "waiting", "ready"],
  ["Failed", "Failed", "waiting", "waiting"],
  ["Ready", "Running", "ready", "ready"],
])("a phase that was %s at a change, and is %s, is %s and later %s", (before, now, first, later) => {
  const found = afterChange(judgeReadiness, widget({ phase: before }))(widget({ phase: now }));
  expect([found.state, withoutGrace(found).state]).toEqual([first, later]);
  expect(found).not.toHaveProperty("failing");
});

test("a status that says nothing of health is not awaited after a change", () => {
  expect(afterChange(judgeReadiness, widget({ users: 3 }))(widget({ users: 3 })).state).toBe("ready");
});
