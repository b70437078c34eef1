import { join } from "node:path";
import { Namespace, helm, secret } from "keelson";
import {
  changes,
  createNamespace,
  failure,
  liveObject,
  ok,
  scratchDirectory,
  testStack,
  uniqueName,
} from "@test-support/stacks";
import { hook, release, withHooks, yamlOf } from "@test-support/helm";

/** The creations and deletions that a stack has sent since the last call, in order. */
function writes({ events }) {
  return events
    .splice(0)
    .flatMap(({ type, method, url }) => {
      const name = type === "request" && /\/(?:jobs|pods|configmaps)\/(?!keelson-)([^/?]+)(?!.*dryRun)/.exec(url)?.[1];
      return name && method !== "GET" ? [`${method === "DELETE" ? "-" : "+"}${name}`] : [];
    })
    .filter((write, index, all) => write !== all[index - 1]);
}

test.concurrent("hooks run in phase and weight order, only when the chart changes, and go with it", async () => {
  const stack = await testStack();
  const chart = withHooks(
    hook("Job", "a-migrate", "pre-install,pre-upgrade", { weight: 5 }),
    hook("ConfigMap", "z-input", "pre-install", { weight: -1, policy: "hook-succeeded" }),
    hook("Pod", "smoke", "post-install", { script: { "run-time": "300ms", "exit-code": "0" } }),
    hook("ConfigMap", "upgraded", "post-upgrade"),
    hook("Pod", "never", "test"),
    hook("ConfigMap", "before", "pre-delete"),
    hook("ConfigMap", "after", "post-delete"),
  );
  const preview = await ok(stack.with(release(chart, { v: 1 })).preview());
  expect(preview.steps.map(({ name, note, verified }) => [name, note, verified])).toEqual([
    ["z-input", "pre-install hook", true],
    ["a-migrate", "pre-install hook", true],
    ["demo:post-delete-hooks", "these hooks run when the chart is deleted", true],
    ["settings", undefined, true],
    ["smoke", "post-install hook", true],
    ["demo:pre-delete-hooks", "these hooks run when the chart is deleted", true],
  ]);
  await ok(stack.with(release(chart, { v: 1 })).up());
  expect(writes(stack)).toEqual(["+z-input", "+a-migrate", "-z-input", "+settings", "+smoke"]);
  expect(await stack.get("Pod", "smoke")).toMatchObject({
    metadata: { annotations: { "keelson/owner": expect.stringContaining(stack.name) } },
    status: { phase: "Succeeded" },
  });

  expect((await ok(stack.with(release(chart, { v: 1 })).up())).steps).toMatchObject([{ op: "same" }]);
  await ok(stack.with(release(chart, { v: 2 })).up());
  expect(writes(stack)).toEqual(["-a-migrate", "+a-migrate", "+settings", "+upgraded"]);

  expect((await ok(stack.with().rollback())).warnings).toEqual(
    ["post", "pre"].map(() =>
      expect.stringMatching(/demo:(pre|post)-hooks: These hooks have run since.*--replace Hooks/),
    ),
  );
  expect(writes(stack)).toEqual(["+settings"]);
  expect(changes(await ok(stack.with(release(chart, { v: 1 })).preview()))).toEqual([]);
  await ok(stack.with(release(chart, { v: 1 }, "renamed")).up());
  expect(writes(stack)).toEqual([]);

  await ok(stack.with().up({ maxDeletes: 4 }));
  const deletion = writes(stack);
  expect(deletion.filter((write) => /before|settings|after/.test(write))).toEqual([
    "+before",
    "-before",
    "-settings",
    "+after",
    "-after",
  ]);
  expect(deletion).toEqual(expect.arrayContaining(["-smoke", "-upgraded", "-a-migrate"]));
});

test.concurrent("a failed hook is diagnosed, stops the chart, and runs again next time", async () => {
  const stack = await testStack();
  const chart = withHooks(
    hook("Secret", "input", "pre-install", { weight: -1, policy: "hook-succeeded" }),
    hook("Job", "migrate", "pre-install", {
      policy: "hook-failed",
      script: { "exit-code": "3", logs: "no such table" },
    }),
    hook("ConfigMap", "later", "pre-install", { weight: 1 }),
    hook("ConfigMap", "goodbye", "pre-delete,post-delete"),
  );
  const program = release(chart, { token: secret("hunter2hunter2") });
  const result = await stack.with(program).up();
  expect(result.errors.join()).toMatch(/pre-install hook Job \S+migrate: It[^]*3[^]*no such table/);
  expect(result.steps.map(({ outcome }) => outcome)).toEqual(["done", "failed", ...Array(4).fill("skipped")]);
  expect(JSON.stringify([result, stack.events])).not.toMatch(/hunter2|aHVudGVy/);
  expect([await stack.get("Job", "migrate"), await stack.get("Secret", "input")]).toEqual([undefined, undefined]);
  expect(changes(await ok(stack.with(program).preview()))).toContain("create Job/migrate");
  writes(stack);
  await ok(stack.with().destroy());
  expect(writes(stack)).toEqual([]);
});

test.concurrent("an invalid hook, or one named like someone else's object, is refused in the plan", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "configmap", "theirs"]);
  const misspelt = (name, event) => hook("Job", name, event).replace("backoffLimit", "backofLimit");
  const chart = withHooks(
    hook("ConfigMap", "theirs", "pre-install"),
    misspelt("typo", "post-install"),
    misspelt("bye", "pre-delete"),
  );
  const errors = await failure(stack.with(release(chart)).up());
  expect(errors).toMatch(/hook ConfigMap \S+theirs: An object of that name exists/);
  expect(errors).toMatch(/Job \S+typo: .*backofLimit/);
  expect(errors).toMatch(/Job \S+bye: .*backofLimit/);
  expect(writes(stack)).toEqual([]);
});

test.concurrent(
  "a hook's volume needs the guard's leave, and its other leftovers don't hold up the namespace",
  async () => {
    const stack = await testStack();
    const namespace = uniqueName("chart");
    const chart = withHooks(
      hook("PersistentVolumeClaim", "data", "pre-install,pre-upgrade"),
      hook("ConfigMap", "left", "post-install"),
      hook("ConfigMap", "bye", "post-delete"),
    );
    const program = (v?) => () => {
      new Namespace(namespace);
      if (v) new helm.v4.Chart("demo", { chart, namespace, values: { v } });
    };
    await ok(stack.with(program(1)).up());
    expect(await failure(stack.with(program(2)).preview())).toContain("--allow-data-loss");
    expect(await failure(stack.with(program()).preview())).toContain("--allow-data-loss");
    await ok(stack.with().destroy());
    expect(await liveObject("Namespace", namespace)).toBeUndefined();
  },
);

test.concurrent("delete hooks run neither when a new version drops them, nor when a failed run is undone", async () => {
  const stack = await testStack();
  const goodbye = hook("ConfigMap", "goodbye", "pre-delete,post-delete");
  const failing = hook("Pod", "check", "post-install", { script: { "exit-code": "1" } });
  expect(await failure(stack.with(release(withHooks(goodbye, failing))).up({ atomic: true }))).toContain(
    "post-install hook Pod",
  );
  expect(await stack.get("Pod", "check")).toBeUndefined();
  await ok(stack.with(release(withHooks(goodbye))).up());
  await ok(stack.with(release(withHooks())).up());
  await ok(stack.with().rollback());
  await ok(stack.with(release(withHooks())).up());
  expect(writes(stack)).not.toContain("+goodbye");
});

test.concurrent("a v3 Chart and a v3 Release deploy the same objects, and leave no release record", async () => {
  const stack = await testStack();
  const namespace = uniqueName("release");
  const chart = withHooks(hook("ConfigMap", "hooked", "post-install"));
  const program = () => {
    const older = new helm.v3.Chart("older", { path: chart, values: { v: "chart" } });
    const { status } = new helm.v3.Release("rel", {
      chart,
      namespace,
      createNamespace: true,
      timeout: 60,
      values: { v: "release" },
    });
    return { v: older.getResourceProperty("v1/ConfigMap", "settings", "data"), status: status.status };
  };
  expect((await ok(stack.with(program).up())).outputs).toEqual({ v: { v: "chart" }, status: "deployed" });
  expect((await liveObject("ConfigMap", "settings", namespace)).data).toEqual({ v: "release" });
  expect(await liveObject("ConfigMap", "hooked", namespace)).toBeDefined();
  expect(await stack.kubectl(["get", "secrets", "-n", namespace, "-o", "name"])).toBe("");
  expect(changes(await ok(stack.with(program).preview()))).toEqual([]);
  await ok(stack.with().destroy());
  expect(await liveObject("Namespace", namespace)).toBeDefined();
});

test.concurrent("a hook that failed and stayed gives way to its next run, under any policy", async () => {
  const stack = await testStack();
  const chart = withHooks(
    hook("Pod", "check", "post-install", { policy: "hook-succeeded", script: { "exit-code": "{{ .Values.v }}" } }),
  );
  expect(await failure(stack.with(release(chart, { v: 1 })).up({ skipAwait: true }))).toContain("exit code 1");
  expect(await stack.get("Pod", "check")).toBeDefined();
  const plan = join(scratchDirectory(), "plan.json");
  await ok(stack.with(release(chart, { v: 0 })).preview({ savePlan: plan }));
  await ok(stack.with(release(chart, { v: 0 })).up({ plan }));
  expect(await stack.get("Pod", "check")).toBeUndefined();
});

test.concurrent(
  "a chart that moves is installed there and deleted here, and a retained one runs no delete hook",
  async () => {
    const [stack, elsewhere] = await Promise.all([testStack(), createNamespace()]);
    const chart = withHooks(hook("ConfigMap", "hello", "pre-install"), hook("ConfigMap", "goodbye", "pre-delete"));
    await ok(stack.with(release(chart)).up());
    const moved = () => void new helm.v4.Chart("demo", { chart, namespace: elsewhere }, { retainOnDelete: true });
    const { steps } = await ok(stack.with(moved).up());
    expect(
      steps
        .filter(({ op, note }) => op === "create" && note?.endsWith(" hook"))
        .map(({ namespace, name }) => [namespace, name]),
    ).toEqual([
      [elsewhere, "hello"],
      [stack.namespace, "goodbye"],
    ]);
    expect((await ok(stack.with().destroy())).steps.map(({ retained }) => retained)).toEqual([true, true, true]);
  },
);

test.concurrent("a delete hook that fails stops the deletion, until it is forgotten", async () => {
  const stack = await testStack();
  await ok(stack.with(release(withHooks(hook("Pod", "bye", "pre-delete", { script: { "exit-code": "1" } })))).up());
  expect(await failure(stack.with().destroy())).toContain("pre-delete hook Pod");
  expect(await failure(stack.with().destroy())).toContain("pre-delete hook Pod");
  expect(await stack.get("ConfigMap", "settings")).toBeDefined();
  await ok(stack.with().forget([`OnDelete/${stack.namespace}/demo:pre-delete-hooks`]));
  expect(changes(await ok(stack.with().destroy()))).toEqual(["delete ConfigMap/settings"]);
});

test.concurrent("a chart whose namespace someone has deleted is destroyed without its delete hooks", async () => {
  const stack = await testStack();
  await ok(stack.with(release(withHooks(hook("ConfigMap", "bye", "pre-delete,post-delete")))).up());
  await stack.kubectl(["delete", "namespace", stack.namespace, "--wait=false"]);
  expect((await ok(stack.with().destroy())).warnings.join()).toContain("is gone, so the hooks");
});

test.concurrent("what Helm left of a hook is replaced only with --adopt", async () => {
  const stack = await testStack();
  const left = hook("ConfigMap", "left", "pre-install");
  await stack.kubectl(["create", "-f", "-"], left);
  const deployed = stack.with(release(withHooks(left)));
  expect(await failure(deployed.up())).toContain("pass --adopt");
  await ok(deployed.up({ adopt: true }));
  expect((await stack.get("ConfigMap", "left")).metadata.annotations["keelson/owner"]).toContain(stack.name);
});

test.concurrent("a claim and its volume of equal weight don't wait for each other", async () => {
  const stack = await testStack();
  const annotations = { "helm.sh/hook": "pre-install" };
  const storage = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
  const claim = { kind: "PersistentVolumeClaim", metadata: { name: "a-claim", annotations } };
  const volume = { kind: "PersistentVolume", metadata: { name: stack.name, annotations } };
  const chart = withHooks(
    yamlOf(
      {
        apiVersion: "v1",
        ...claim,
        spec: { ...storage, volumeName: stack.name, resources: { requests: { storage: "1Gi" } } },
      },
      { apiVersion: "v1", ...volume, spec: { ...storage, capacity: { storage: "1Gi" }, hostPath: { path: "/data" } } },
    ),
  );
  await ok(stack.with(release(chart)).up({ timeout: "20s" }));
  expect(await liveObject("PersistentVolume", stack.name)).toBeDefined();
});

test.concurrent("a kept hook is taken back by the next installation", async () => {
  const stack = await testStack();
  const annotations = { "helm.sh/hook": "pre-install", "helm.sh/resource-policy": "keep" };
  const deployed = stack.with(
    release(withHooks(yamlOf({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "seed", annotations } }))),
  );
  await ok(deployed.up());
  await ok(deployed.destroy());
  expect(await stack.get("ConfigMap", "seed")).toBeDefined();
  expect(changes(await ok(deployed.up()))).toEqual(["create ConfigMap/seed", "create ConfigMap/settings"]);
});
