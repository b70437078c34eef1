import { chartOf, messages, release, yamlOf } from "@test-support/helm";
import { IMAGE, jobSpec, ok, template, testStack, workload } from "@test-support/objects";

/** A chart whose pod waits in an init container, with a post hook. Both see one folder of the node. */
function chartWith(namespace: string, init: string, hook: string, events = "post-install,post-upgrade") {
  const volumes = [{ name: "shared", hostPath: { path: `/tmp/${namespace}`, type: "DirectoryOrCreate" } }];
  const volumeMounts = [{ name: "shared", mountPath: "/shared" }];
  const initContainers = [{ name: "wait", image: IMAGE, command: ["sh", "-c", init], volumeMounts }];
  const pod = template(
    { command: ["sleep", "600"] },
    { container: "wait", "run-time": "8s" },
    { initContainers, volumes },
  );
  const job = jobSpec(hook);
  job.template.metadata.labels = {};
  Object.assign(job.template.spec, { volumes }).containers[0].volumeMounts = volumeMounts;
  return chartOf({
    "templates/all.yaml": yamlOf(
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: "web" },
        spec: workload("web", {}, { template: pod }),
      },
      {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name: "migrate", annotations: { "helm.sh/hook": events } },
        spec: job,
      },
    ),
  });
}

/** The order in which the steps have ended since the last call. */
const ended = ({ events }) =>
  events.splice(0).flatMap(({ type, state, step }) => (type === "step" && state === "done" ? [step.name] : []));
const IMPATIENT = { patience: "4s" };

test.concurrent("pods that wait for a post-install Job are installed, and upgraded", async () => {
  const stack = await testStack();
  const chart = chartWith(
    stack.namespace,
    "until [ -f /shared/{{ .Values.v }} ]; do sleep 1; done",
    "touch /shared/{{ .Values.v }}",
  );
  for (const v of ["1", "2"]) {
    await ok(stack.with(release(chart, { v })).up(IMPATIENT));
    expect(messages(stack).join()).toMatch(/hooks start now.*init container wait/);
  }
});

test.concurrent("an upgrade's hook waits for a slow init container, and the run names it", async () => {
  const stack = await testStack();
  const chart = chartWith(stack.namespace, "sleep 8 # {{ .Values.v }}", "true", "post-upgrade");
  await ok(stack.with(release(chart, { v: "1" })).up({ skipAwait: true }));
  ended(stack);
  const { warnings } = await ok(stack.with(release(chart, { v: "2" })).up(IMPATIENT));
  expect(ended(stack)).toEqual(["web", "migrate"]);
  expect(warnings.join()).toMatch(/post-upgrade hooks \(Job \S+migrate\) wait for the chart's pods.*skipAwait/s);
});
