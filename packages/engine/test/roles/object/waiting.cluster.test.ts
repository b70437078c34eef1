import { setTimeout as sleep } from "node:timers/promises";
import {
  ConfigMap,
  DaemonSet,
  Deployment,
  Job,
  PersistentVolumeClaim,
  ReplicaSet,
  ResourceQuota,
  Service,
  StatefulSet,
  StorageClass,
} from "keelson";
import {
  type TestStack,
  NO_WAIT,
  changes,
  claimSpec,
  customKind,
  declare,
  deploy,
  failure,
  jobSpec,
  liveObject,
  ok,
  other,
  template,
  testStack,
  uidOf,
  until,
  workload,
} from "@test-support/objects";
import { HOOKED, startWebhook } from "./webhook";

const spec = (pod: object, more: object = {}) => workload("web", {}, { template: pod, ...more });
const IMPATIENT = { patience: "1s" };
const waited = ({ events }: TestStack, text: RegExp) =>
  until(async () => events.some((event) => event.type === "step" && text.test(`${event.message} ${event.problem}`)));

test.concurrent("a claim that binds late and a headless Service cause no deadlock, even with dependsOn", async () => {
  const stack = await testStack();
  const program = () => {
    const late = new StorageClass(stack.name, {
      provisioner: "example.com/disks",
      volumeBindingMode: "WaitForFirstConsumer",
    });
    const claim = new PersistentVolumeClaim("data", {
      spec: claimSpec("1Gi", { storageClassName: late.metadata.name }),
    });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: claim.metadata.name } }];
    new Deployment("web", { spec: spec(template({}, {}, { volumes })) }, { dependsOn: claim });
    const headless = new Service("db", { spec: { clusterIP: "None", selector: { app: "db" } } });
    new StatefulSet(
      "db",
      { spec: workload("db", {}, { serviceName: headless.metadata.name }) },
      { dependsOn: headless },
    );
    new Service("idle", { spec: { selector: { app: "typo" }, ports: [{ port: 80 }] } });
  };
  expect((await ok(stack.with(program).up())).warnings).toEqual([expect.stringContaining("app=typo matches no pod")]);
  expect((await stack.get("PersistentVolumeClaim", "data")).status.phase).toBe("Bound");
});

test.concurrent("workloads that hold their pods back cause no hang", async () => {
  const stack = await testStack();
  const program = (version: string) => () => {
    const of = (app: string, more: object) => ({ spec: workload(app, { args: [version] }, more) });
    new StatefulSet("on-delete", of("a", { updateStrategy: { type: "OnDelete" } }));
    new StatefulSet("partitioned", of("b", { replicas: 2, updateStrategy: { rollingUpdate: { partition: 1 } } }));
    new StatefulSet("beyond", of("c", { updateStrategy: { rollingUpdate: { partition: 5 } } }));
    new DaemonSet("daemon", of("d", { updateStrategy: { type: "OnDelete" } }));
    new Deployment("paused", of("e", { paused: true }));
    for (const [index, Kind] of [Deployment, StatefulSet, ReplicaSet].entries())
      new Kind("zero", of(`z${index}`, { replicas: 0 }));
    new Job("suspended", { spec: jobSpec(version, {}, { suspend: true }) });
  };
  await ok(stack.with(program("1")).up());
  await ok(stack.with(program("2")).up());
  expect((await stack.get("StatefulSet", "partitioned")).status).toMatchObject({
    updatedReplicas: 1,
    readyReplicas: 2,
  });
});

test.concurrent("a Ready condition counts only for the generation that it was written for", async () => {
  const stack = await testStack();
  const column = { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
  const { kind, definition, instance } = customKind({}, { additionalPrinterColumns: [column] });
  const program =
    (size: number, labels = {}) =>
    () =>
      void [declare(definition), declare(instance("t", { size }, { labels }))];
  const report = (observedGeneration: number, type = "Ready", message = "") =>
    other(stack).patch(
      kind,
      "t",
      { status: { conditions: [{ type, status: "True", observedGeneration, message }] } },
      "status",
    );

  const first = stack.with(program(1)).up();
  await waited(stack, /no Ready condition yet/);
  await report(1);
  await ok(first);
  await ok(stack.with(program(1, { a: "b" })).up());
  expect(await failure(stack.with(program(2)).up({ timeout: "1s" }))).toContain("not ready after 1s");
  await report(2, "Stalled", "out of \x1b[31mdisks");
  expect(await failure(stack.with(program(2)).up())).toMatch(/It failed: .*out of disks/);
});

describe("a kind that has a phase and no observedGeneration", () => {
  async function deployed(...names: string[]) {
    const stack = await testStack();
    const column = { name: "Phase", type: "string", jsonPath: ".status.phase" };
    const { kind, definition, instance } = customKind({}, { additionalPrinterColumns: [column] });
    const program = (size: number) => () =>
      void [definition, ...names.map((name) => instance(name, { size }))].map((one) => declare(one));
    const report = (name: string, phase: string) => other(stack).patch(kind, name, { status: { phase } }, "status");
    const first = stack.with(program(1)).up();
    for (const name of names) {
      await until(async () =>
        stack.events.some(
          (event) =>
            event.type === "step" && event.step.name === name && /no status.phase yet/.test(`${event.message}`),
        ),
      );
      await report(name, "Running");
    }
    await ok(first);
    return { stack, kind, program, report };
  }

  test.concurrent(
    "is not ready on the status from before a change, and an error ends the wait with its patience",
    async () => {
      const { stack, kind, program, report } = await deployed("db");
      const run = stack.with(program(2)).up({ patience: "5s" });
      await waited(stack, /from before the change/);
      await report("db", "UpdateFailed");
      expect(await failure(run)).toMatch(/nothing has made progress for 5s.*status.phase is UpdateFailed/);

      const mended = stack.with(program(3)).up();
      await until(async () => (await stack.get(kind, "db")).spec.size === 3);
      await report("db", "Running");
      await ok(mended);
    },
  );

  test.concurrent("is ready after a while if its controller has nothing new to say", async () => {
    const { stack, program } = await deployed("db");
    expect((await ok(stack.with(program(2)).up(IMPATIENT))).warnings).toEqual([]);
  });

  test.concurrent("may report an error for as long as another object is on its way", async () => {
    const { stack, program, report } = await deployed("db", "user");
    await Promise.all([report("db", "Creating"), report("user", "Error")]);
    const run = stack.with(program(1)).up(IMPATIENT);
    await waited(stack, /status.phase is Error/);
    await sleep(2_500);
    await report("user", "Running");
    await report("db", "Running");
    await ok(run);
  });
});

describe("a Job that removes itself", () => {
  const program =
    (word: string, ttlSecondsAfterFinished = 0, more = {}) =>
    () =>
      void new Job("job", { spec: jobSpec(word, {}, { ttlSecondsAfterFinished, ...more }) });
  const gone = (stack: TestStack) => until(async () => !(await stack.get("Job", "job")));

  test.concurrent("succeeds, and runs again only when it changes or is named", async () => {
    const stack = await testStack();
    await deploy(stack, program("one"), ["create Job/job"], {});
    await gone(stack);
    await deploy(stack, program("one"), [], {});
    await ok(stack.with(program("one")).status());
    await deploy(stack, program("two"), ["create Job/job"], {});
    await gone(stack);
    await deploy(stack, program("two"), ["create Job/job"], { replace: ["Job/job"] });
  });

  test.concurrent("is not run again while it is still being removed", async () => {
    const stack = await testStack();
    await deploy(stack, program("one", 0, { suspend: true }));
    await other(stack).patch("Job", "job", { metadata: { finalizers: ["example.com/slow"] } });
    await ok(stack.with(program("one")).up());
    await until(async () => (await stack.get("Job", "job")).metadata.deletionTimestamp);
    await deploy(stack, program("one"), [], {});
  });

  test.concurrent("is known to have succeeded once any run has seen that", async () => {
    const stack = await testStack();
    await ok(stack.with(program("one", 600)).up(NO_WAIT));
    await until(async () => (await stack.get("Job", "job")).status.completionTime);
    await ok(stack.with(program("one", 600)).up(NO_WAIT));
    await other(stack).delete("Job", "job");
    await deploy(stack, program("one", 600), []);
  });

  test.concurrent("is still a failure if it fails", async () => {
    const stack = await testStack();
    const failing = () =>
      void new Job("job", { spec: jobSpec("false", { "exit-code": "1" }, { ttlSecondsAfterFinished: 0 }) });
    expect(await failure(stack.with(failing).up())).toContain("BackoffLimitExceeded");
    await gone(stack);
    expect(changes(await ok(stack.with(failing).preview()))).toEqual(["create Job/job"]);
  });
});

test.concurrent("a finished Job without a TTL that someone deletes is drift like any other", async () => {
  const stack = await testStack();
  const program = () => void new Job("job", { spec: jobSpec() });
  await ok(stack.with(program).up());
  await other(stack).delete("Job", "job");
  expect(changes(await ok(stack.with(program).preview()))).toEqual(["create Job/job"]);
});

test.concurrent("a webhook that isn't up yet is retried until it is, or until the timeout", async () => {
  const stack = await testStack();
  const hook = await startWebhook(({ data }) => ({ denial: data?.bad && "bad is not allowed" }));
  const configuration = hook.configuration("Validating", stack.namespace, "configmaps", {});
  const program = (data?: Record<string, string>) => () => {
    const dependsOn = declare(configuration);
    if (data) new ConfigMap("c", { metadata: HOOKED, data }, { dependsOn });
  };
  await ok(stack.with(program()).up());
  const probe = () =>
    stack.kubectl(
      ["create", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "probe-", ...HOOKED } }),
    );
  await until(() =>
    probe().then(
      () => false,
      () => true,
    ),
  );
  expect(await failure(stack.with(program({ a: "1" })).up({ timeout: "1s" }))).toContain(
    'failed calling webhook "hook.example.com"',
  );

  hook.state.up = false;
  const running = stack.with(program({ a: "1" })).up();
  // As a chart's Job does, once the configuration exists.
  await other(stack, "certgen").patch(configuration.kind, stack.namespace, [
    { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: hook.caBundle },
  ]);
  await until(async () => hook.state.cut > 1);
  hook.state.up = true;
  await ok(running);
  expect(await failure(stack.with(program({ bad: "1" })).up())).toMatch(
    /ConfigMap .*denied the request: bad is not allowed/,
  );
  await ok(stack.with().destroy());
  hook.close();
});

test.concurrent("a webhook's configuration doesn't wait for the Job that is to patch it", async () => {
  const stack = await testStack();
  const hook = await startWebhook(() => ({}));
  const configuration = hook.configuration("Validating", stack.namespace, "configmaps", {});
  // The Job can't start before the ConfigMap exists.
  const held = template({ envFrom: [{ configMapRef: { name: "go" } }] }, {}, { restartPolicy: "Never" });
  const program = () => void [declare(configuration), new Job("patch", { spec: { template: held } })];
  const running = stack.with(program).up();
  await until(() => liveObject(configuration.kind, stack.namespace));
  expect((await stack.get("Job", "patch")).status.succeeded).toBeUndefined();
  await other(stack).create({ kind: "ConfigMap", metadata: { name: "go" } });
  await ok(running);
  await ok(stack.with().destroy());
  hook.close();
});

test.concurrent.each<[string, any]>([
  ["Deployment", Deployment],
  ["StatefulSet", StatefulSet],
  ["DaemonSet", DaemonSet],
])("a %s whose pods a quota or an admission rule refuses says so", async (_, Kind) => {
  const [full, strict] = await Promise.all([testStack(), testStack()]);
  await other(strict).patch("Namespace", strict.namespace, {
    metadata: { labels: { "pod-security.kubernetes.io/enforce": "restricted" } },
  });
  await Promise.all([full, strict].map((stack) => until(() => stack.get("ServiceAccount", "default"))));
  const web = (options?: object) => void new Kind("web", { spec: workload("web") }, options);
  const limited = () => web({ dependsOn: new ResourceQuota("none", { spec: { hard: { pods: "0" } } }) });
  const [quota, admission] = await Promise.all([
    failure(full.with(limited).up(IMPATIENT)),
    // The plan would foretell this.
    failure(strict.with(() => web()).up({ ...IMPATIENT, skipPreview: true })),
  ]);
  expect(quota).toMatch(/--patience[^]*pods can't be created.*exceeded quota: none/);
  expect(admission).toMatch(/pods can't be created.*violates PodSecurity/);
});

test.concurrent("a claim of a class that doesn't exist is not ready, and its workload says why", async () => {
  const stack = await testStack();
  const program = () => {
    new PersistentVolumeClaim("data", { spec: claimSpec("1Gi", { storageClassName: "typo" }) });
    new Deployment("web", {
      spec: spec(template({}, {}, { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] })),
    });
  };
  const { errors } = await stack.with(program).up(IMPATIENT);
  expect(errors).toEqual(Array(2).fill(expect.stringMatching(/claim data is not bound.*"typo" not found/)));
});

test.concurrent(
  "a failure skips its dependents and all pruning, lets the rest finish, and shows in status",
  async () => {
    const stack = await testStack();
    await deploy(stack, () => void new ConfigMap("old", {}));
    const program =
      (options = {}) =>
      () => {
        const balancer = new Service(
          "lb",
          {
            metadata: { annotations: { "sandbox.keelson/pending": "true" } },
            spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
          },
          options,
        );
        new ConfigMap("after", {}, { dependsOn: balancer });
        new ConfigMap("beside", {});
      };
    const { steps, errors } = await stack.with(program({ customTimeouts: { create: "1s" } })).up();
    expect(errors).toEqual([expect.stringMatching(/not ready after 1s \(customTimeouts\): no address yet/)]);
    expect(Object.fromEntries(steps.map(({ name, outcome }) => [name, outcome]))).toEqual({
      lb: "failed",
      after: "skipped",
      beside: "done",
      old: "skipped",
    });
    await deploy(stack, program({ skipAwait: true }), ["create ConfigMap/after", "delete ConfigMap/old"], {});
    const status = await stack.with(program({ skipAwait: true })).status();
    expect(status.steps.map(({ name, health }) => `${name} ${health!.state}`).sort()).toEqual([
      "after ready",
      "beside ready",
      "lb waiting",
    ]);
    expect(status.ok).toBe(false);
  },
);

test.concurrent("a problem is shown as soon as it is seen, and one that heals is no failure", async () => {
  const stack = await testStack();
  const running = stack
    .with(() => void new Deployment("web", { spec: spec(template({ envFrom: [{ configMapRef: { name: "late" } }] })) }))
    .up();
  await waited(stack, /CreateContainerConfigError.*"late" not found/);
  await other(stack).create({ kind: "ConfigMap", metadata: { name: "late" } });
  await ok(running);
});

test.concurrent("a passed progress deadline fails at once, and is not held against the run that fixes it", async () => {
  const stack = await testStack();
  const program =
    (play = {}, progressDeadlineSeconds = 600) =>
    () =>
      void new Deployment("web", { spec: spec(template({}, play), { progressDeadlineSeconds }) });
  await ok(stack.with(program()).up());
  expect(await failure(stack.with(program({ "never-ready": "true" }, 1)).up())).toContain("ProgressDeadlineExceeded");
  await ok(stack.with(program()).up());
});

test.concurrent("an object that someone deletes while it is awaited is a failure", async () => {
  const stack = await testStack();
  const running = stack
    .with(() => void new Deployment("web", { spec: spec(template({}, { "never-ready": "true" })) }))
    .up();
  await until(() => uidOf(stack, "Deployment", "web"));
  await other(stack).delete("Deployment", "web");
  expect(await failure(running)).toContain("It was deleted while it was awaited");
});
