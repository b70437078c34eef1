import { assess, judgeReadiness } from "../src";

const at = (minute: number) => `2030-01-01T00:${String(minute).padStart(2, "0")}:00Z`;

const cronJob = (status: object, { edited = 0, suspend = false } = {}) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name: "report", uid: "cron", managedFields: [{ time: at(edited), fieldsV1: { "f:spec": {} } }] },
  spec: { suspend },
  status,
});

const job = (minute: number, condition?: string) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: {
    name: `report-${minute}`,
    creationTimestamp: at(minute),
    ownerReferences: [{ kind: "CronJob", name: "report", uid: "cron" }],
  },
  status: { conditions: condition ? [{ type: condition, status: "True" }] : [] },
});

const [started, active] = [{ lastScheduleTime: at(10) }, { active: [{}] }];

test.each([
  ["that has never run", cronJob({}), [], "ready"],
  ["whose last run has succeeded", cronJob({ ...started, lastSuccessfulTime: at(11) }), [job(5, "Failed")], "ready"],
  ["in its first run", cronJob({ ...started, ...active }), [job(10)], "ready"],
  ["whose last run has failed", cronJob({ ...started, lastSuccessfulTime: at(6) }), [job(10, "Failed")], "failed"],
  [
    "that is always running, after a failure",
    cronJob({ ...started, ...active }),
    [job(9, "Failed"), job(10)],
    "failed",
  ],
  ["that keeps no failed Jobs", cronJob(started), [], "failed"],
  ["that has been run by hand since", cronJob(started), [job(10, "Failed"), job(12, "Complete")], "ready"],
  ["that has been changed since", cronJob(started, { edited: 15 }), [job(10, "Failed")], "ready"],
  ["that is suspended", cronJob(started, { suspend: true }), [job(10, "Failed")], "ready"],
])("a CronJob %s", (_, object, jobs, state) => {
  const verdict = judgeReadiness(object);
  const around = { pods: [], replicaSets: [], claims: [], events: [], jobs };
  expect([verdict.state, assess(object, verdict, around).state]).toEqual(["ready", state]);
});
