import { DaemonSet, Deployment, Job, Pod, Secret, StatefulSet } from "keelson";
import { changes, failure, jobSpec, ok, template, testStack, until, workload } from "@test-support/objects";

// Each pod says the same thing twice: in its command for a real kubelet, and in annotations for the simulated one.
const spec = (pod: object, more: object = {}) => workload("web", {}, { template: pod, ...more });
const shell = (script: string) => ({ command: ["sh", "-c", script] });
const IMPATIENT = { patience: "2s" };

test.concurrent.each<[string, any, object, number]>([
  ["Deployment", Deployment, { replicas: 2 }, 2],
  ["StatefulSet", StatefulSet, { replicas: 2 }, 2],
  ["DaemonSet", DaemonSet, {}, 1],
])(
  "up returns once the pods of a %s are new and ready, and destroy once they are gone",
  async (_, Kind, more, count) => {
    const stack = await testStack();
    const pods = async () => JSON.parse(await stack.kubectl(["get", "pods", "-o", "json"])).items as any[];
    for (const value of ["1", "2"]) {
      await ok(
        stack.with(() => void new Kind("web", { spec: spec(template({ env: [{ name: "V", value }] }), more) })).up(),
      );
      const running = (await pods()).filter(({ metadata }) => !metadata.deletionTimestamp);
      expect(
        running.map(({ spec, status }) => [spec.containers[0].env[0].value, status.containerStatuses[0].ready]),
      ).toEqual(Array(count).fill([value, true]));
    }
    await ok(stack.with().status());
    await ok(stack.with().destroy());
    expect(await pods()).toEqual([]);
  },
);

test.concurrent(
  "a crash loop is explained by pod, container, exit code and log, without secrets or control codes",
  async () => {
    const stack = await testStack();
    const program = () => {
      const { name } = new Secret("db", { stringData: { PASSWORD: "hunter2-hunter2" } }).metadata;
      const container = {
        ...shell("echo starting; printf 'bad \\033[31mpassword %s\\n' $PASSWORD; exit 3"),
        envFrom: [{ secretRef: { name } }],
        // Without a probe, a container counts as ready for the moment that it runs.
        readinessProbe: { exec: { command: ["false"] } },
      };
      const play = { "exit-code": "3", logs: "starting\nbad \x1b[31mpassword hunter2-hunter2" };
      new Deployment("web", { spec: spec(template(container, play)) });
    };
    const error = await failure(stack.with(program).up(IMPATIENT));
    expect(error).toMatch(/pod web-\S+, container web: .*exit code 3/);
    expect(error).toContain("last log lines:\n    | starting\n    | bad password [secret]");
    expect(await failure(stack.with(program).status())).toMatch(/Deployment \S+ is not healthy[^]*exit code 3/);
  },
);

test.concurrent("an update to an image that can't be had fails naming it, as does the unchanged rerun", async () => {
  const stack = await testStack();
  const program =
    (container = {}, play = {}) =>
    () => {
      const strategy = { rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } };
      new Deployment("web", { spec: spec(template(container, play), { replicas: 1, strategy }) });
    };
  await ok(stack.with(program()).up());
  // Nothing listens on this port of the node itself.
  const broken = program({ image: "localhost:1/absent:2" }, { "pull-error": "true" });
  for (const expected of [["update Deployment/web"], []]) {
    const result = await stack.with(broken).up(IMPATIENT);
    expect(changes(result)).toEqual(expected);
    expect(result.errors).toEqual([
      expect.stringMatching(/(ErrImagePull|ImagePullBackOff) for image localhost:1\/absent:2/),
    ]);
  }
  await ok(stack.with(program()).up());
});

test.concurrent("an invalid image name ends the wait without patience", async () => {
  const stack = await testStack();
  const program = () => void new StatefulSet("web", { spec: spec(template({ image: "Not/An:Image!" })) });
  expect(await failure(stack.with(program).up({ patience: "1h" }))).toMatch(
    /can't become ready[^]*InvalidImageName for image Not\/An:Image!/,
  );
});

test.concurrent("a Job and a Pod that succeed are awaited to their end", async () => {
  const stack = await testStack();
  const program = () =>
    void [
      new Job("job", { spec: jobSpec("true", {}, { completions: 2, parallelism: 2 }) }),
      new Pod("pod", jobSpec().template),
    ];
  await ok(stack.with(program).up());
  expect((await stack.get("Job", "job")).status.succeeded).toBe(2);
  await until(async () => (await stack.get("Pod", "pod")).status.phase === "Succeeded");
  await ok(stack.with(program).status());
});

test.concurrent("a failed Job shows its log, and how to run it again", async () => {
  const stack = await testStack();
  const program = () =>
    void new Job("job", { spec: jobSpec("echo no such table; exit 7", { "exit-code": "7", logs: "no such table" }) });
  for (const options of [{}, {}, { replace: ["Job/job"] }]) {
    const error = await failure(stack.with(program).up(options));
    expect(error).toMatch(/It failed: BackoffLimitExceeded[^]*exit code 7[^]*\| no such table/);
    expect(error).toContain(`pass --replace Job/${stack.namespace}/job`);
  }
});

test.concurrent("an unschedulable pod gets the whole timeout, and the scheduler's reason is shown", async () => {
  const stack = await testStack();
  const program = () =>
    void new Deployment("web", { spec: spec(template({ resources: { requests: { cpu: "100000" } } })) });
  await ok(stack.with(program).up({ skipAwait: true }));
  await until(async () => (await stack.with(program).status()).errors.join().includes("Unschedulable"));
  expect(await failure(stack.with(program).up({ patience: "1s", timeout: "3s" }))).toMatch(
    /not ready after 3s \(--timeout\)[^]*Unschedulable.*Insufficient cpu/,
  );
});
