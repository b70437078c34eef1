import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ComponentResource, ConfigMap, Service } from "keelson";
import {
  type TestStack,
  NO_WAIT,
  changes,
  claimSpec,
  declare,
  deploy,
  failure,
  fieldChanges,
  jobSpec,
  ok,
  other,
  programPath,
  scratchDirectory,
  testKubeconfig,
  testStack,
  uidOf,
  until,
  workload,
} from "@test-support/objects";

/** One of each sort. The program declares less than the earlier tool did. */
function manifests(earlier: boolean): any[] {
  const spec = workload("web", {}, earlier ? { replicas: 3 } : {});
  spec.template.spec.nodeSelector = { nowhere: "yes" };
  const keys = { a: "value-of-a", ...(earlier && { b: "value-of-b" }) };
  const metadata = { name: "web" };
  return [
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: keys },
    { apiVersion: "v1", kind: "Secret", metadata, stringData: keys },
    { apiVersion: "apps/v1", kind: "Deployment", metadata, spec },
    { apiVersion: "v1", kind: "Service", metadata, spec: { type: "NodePort", ports: [{ port: 80 }] } },
    { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec: claimSpec() },
    { apiVersion: "batch/v1", kind: "Job", metadata, spec: jobSpec("true", {}, { suspend: true }) },
  ];
}
const text = manifests(true)
  .map((manifest) => JSON.stringify(manifest))
  .join("\n");

async function helmInstall({ namespace }: TestStack) {
  const chart = scratchDirectory();
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0\n");
  writeFileSync(join(chart, "templates", "all.yaml"), text.replaceAll("\n", "\n---\n").replaceAll("}}", "} }"));
  await promisify(execFile)(programPath("helm"), [
    "install",
    "web",
    chart,
    "-n",
    namespace,
    "--kubeconfig",
    testKubeconfig(),
  ]);
}

const byStack = (settings: (stack: TestStack) => object) => async (stack: TestStack) => {
  const program = () => manifests(true).forEach((manifest) => declare(manifest));
  await ok(stack.with(program, settings(stack)).up(NO_WAIT));
};

test.concurrent.each<[string, RegExp, (stack: TestStack) => Promise<unknown>]>([
  ["kubectl create", /kubectl-create/, (stack) => stack.kubectl(["create", "-f", "-"], text)],
  ["kubectl apply", /kubectl-client-side-apply/, (stack) => stack.kubectl(["apply", "-f", "-"], text)],
  [
    "kubectl apply --server-side",
    /written by kubectl\)/,
    (stack) => stack.kubectl(["apply", "--server-side", "-f", "-"], text),
  ],
  ["Helm", /the Helm release web/, helmInstall],
  [
    "Pulumi",
    /pulumi-kubernetes-1a2b/,
    (stack) => Promise.all(manifests(true).map(other(stack, "pulumi-kubernetes-1a2b").apply)),
  ],
  ["another stack", /the stack default\/\S+\/old/, byStack(() => ({ stack: "old" }))],
  ["a namesake stack", /the stack stack-/, byStack(({ namespace }) => ({ stateNamespace: namespace }))],
])("objects of %s are refused, then adopted without restart or rescale", async (tool, owner, make) => {
  const stack = await testStack({ stateNamespace: "default" });
  await make(stack);
  const annotations = { "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z" };
  await other(stack, "kubectl-rollout").patch("Deployment", "web", {
    spec: { template: { metadata: { annotations } } },
  });
  await until(async () => (await stack.get("PersistentVolumeClaim", "web")).status.phase === "Bound");
  const look = () =>
    Promise.all(
      ["Deployment", "Service", "PersistentVolumeClaim", "Job"].map(async (kind) => {
        const { metadata, spec } = await stack.get(kind, "web");
        return [metadata.uid, spec];
      }),
    );
  const before = await look();
  const program = () => manifests(false).forEach((manifest) => declare(manifest));

  const refused = await stack.with(program).up(NO_WAIT);
  expect(refused.errors).toEqual(Array(6).fill(expect.stringMatching(/It already exists.*--adopt/)));
  expect(refused.errors.find((error) => error.startsWith("ConfigMap"))).toMatch(owner);

  const adopted = await deploy(stack, program, undefined, { ...NO_WAIT, adopt: true });
  expect(adopted.steps.map(({ op, verified }) => [op, verified])).toEqual(Array(6).fill(["update", true]));
  expect(fieldChanges(adopted).filter(({ path }) => !path.startsWith("metadata."))).toEqual([
    { path: "data.b", before: "value-of-b" },
    { path: "data.b", before: "[secret]" },
  ]);
  expect(JSON.stringify(adopted.steps.find(({ kind }) => kind === "Secret"))).not.toMatch(/value-of|dmFsdWUtb2Yt/);
  expect(/helm uninstall web/.test(adopted.warnings.join())).toBe(tool === "Helm");
  expect(await look()).toEqual(before);
  for (const kind of ["ConfigMap", "Secret"]) {
    const { data, metadata } = await stack.get(kind, "web");
    expect([Object.keys(data), Object.keys(metadata.annotations)]).toEqual([["a"], ["keelson/owner"]]);
  }
});

const flags =
  (data: Record<string, string> = {}, options?: object) =>
  () =>
    void new ConfigMap("flags", { data }, options);

test.concurrent("adoption leaves a controller's fields alone, and takes a declared one only by force", async () => {
  const stack = await testStack();
  await other(stack, "operator").create({ kind: "ConfigMap", metadata: { name: "flags" }, data: { a: "0", b: "0" } });
  expect(await failure(stack.with(flags({ a: "1" }, { adopt: true })).up())).toContain("data.a is managed by operator");
  await deploy(stack, flags({ a: "1" }, { adopt: true, forceConflicts: true }));
  expect((await stack.get("ConfigMap", "flags")).data).toEqual({ a: "1", b: "0" });
});

test.concurrent("an object that has no record of its managers is adopted in one run", async () => {
  const stack = await testStack();
  await other(stack).create({ kind: "ConfigMap", metadata: { name: "flags" }, data: { a: "0", b: "0" } });
  await other(stack).patch("ConfigMap", "flags", { metadata: { managedFields: [{}] } });
  expect(fieldChanges(await deploy(stack, flags({ a: "1" }, { adopt: true })))).toEqual([
    { path: "data.a", before: "0", after: "1" },
    { path: "data.b", before: "0" },
  ]);
  expect((await stack.get("ConfigMap", "flags")).data).toEqual({ a: "1" });
});

test.concurrent("a new logical name or parent is the same object", async () => {
  const stack = await testStack();
  await deploy(stack, flags());
  const uid = await uidOf(stack, "ConfigMap", "flags");
  const moved = () =>
    void new ConfigMap(
      "renamed",
      { metadata: { name: "flags" }, data: {} },
      { parent: new ComponentResource("a:b:C", "c") },
    );
  await deploy(stack, moved, []);
  expect(await uidOf(stack, "ConfigMap", "flags")).toBe(uid);
});

test.concurrent("children to which a controller copies our marks are never pruned", async () => {
  const stack = await testStack();
  const program = (more: boolean) => () => {
    new Service("web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
    if (more) new ConfigMap("flags", {});
  };
  await deploy(stack, program(true));
  const endpoints = await until(() => stack.get("Endpoints", "web"));
  expect(endpoints.metadata.labels).toHaveProperty(["keelson/stack"]);
  const { labels, annotations } = (await stack.get("ConfigMap", "flags")).metadata;
  await other(stack).create({ kind: "ConfigMap", metadata: { name: "copy", labels, annotations } });
  await deploy(stack, program(false), ["delete ConfigMap/flags"]);
  expect(await uidOf(stack, "Endpoints", "web")).toBe(endpoints.metadata.uid);
  await ok(stack.with().destroy());
  expect(await stack.get("ConfigMap", "copy")).toBeDefined();
});

describe.each<[string, (stack: TestStack) => Promise<unknown>]>([
  [
    "someone has made anew",
    async (stack) => {
      await other(stack).delete("ConfigMap", "flags");
      await other(stack).create({ kind: "ConfigMap", metadata: { name: "flags" } });
    },
  ],
  [
    "someone has made anew from a copy",
    async (stack) => {
      const { name, labels, annotations } = (await stack.get("ConfigMap", "flags")).metadata;
      await other(stack).delete("ConfigMap", "flags");
      await other(stack).create({ kind: "ConfigMap", metadata: { name, labels, annotations } });
    },
  ],
  ["another stack has adopted", (stack) => ok(stack.with(flags(), { stack: "new" }).up({ adopt: true }))],
])("an object that %s", (what, take) => {
  test.concurrent("is not pruned", async () => {
    const stack = await testStack();
    await deploy(stack, flags());
    await take(stack);
    const { ok: succeeded, warnings, errors } = await stack.with().up();
    expect([...warnings, ...errors].join()).toMatch(/(it is|They are) not deleted/);
    // A copy is still the stack's by its labels, so a run that leaves it has not done its work.
    expect(succeeded).toBe(!what.includes("copy"));
    expect(await stack.get("ConfigMap", "flags")).toBeDefined();
  });

  test.concurrent("between the plan and its step is not destroyed", async () => {
    const stack = await testStack();
    await deploy(stack, flags());
    await ok(stack.with().destroy({ confirm: () => take(stack).then(() => true) }));
    expect(await stack.get("ConfigMap", "flags")).toBeDefined();
  });
});

test.concurrent("no force takes an object back from a stack that adopted it after the plan", async () => {
  const stack = await testStack();
  await deploy(stack, flags({ a: "1" }));
  const confirm = () => ok(stack.with(flags({ a: "theirs" }), { stack: "new" }).up({ adopt: true })).then(() => true);
  expect(await failure(stack.with(flags({ a: "2" })).up({ forceConflicts: true, confirm }))).toMatch(
    /taken over by the stack \S+\/new/,
  );
  expect((await stack.get("ConfigMap", "flags")).data).toEqual({ a: "theirs" });
});

test.concurrent.each([false, true])("of two stacks that race for a name, one gets it (adopting: %s)", async (adopt) => {
  const stack = await testStack();
  if (adopt) await other(stack, "kubectl-create").create({ kind: "ConfigMap", metadata: { name: "flags" } });
  let planned = 0;
  const confirm = () => (planned++, until(async () => planned === 2));
  const rivals = ["a", "b"].map((name) => stack.with(flags({ by: name }), { stack: name }));
  const results = await Promise.all(rivals.map((rival) => rival.up({ adopt, confirm })));
  expect(results.map(({ ok }) => ok).sort()).toEqual([false, true]);
  const [winner, loser] = results[0].ok ? [0, 1] : [1, 0];
  expect(results[loser].errors.join()).toContain(`the stack default/${stack.name}/${results[winner].stack}`);
  await ok(rivals[loser].destroy());
  expect((await stack.get("ConfigMap", "flags")).data).toEqual({ by: results[winner].stack });
});

test.concurrent(
  "a forgotten or retained object stays whole, without ownership labels, and can be adopted again",
  async () => {
    const stack = await testStack();
    const program = () => {
      new ConfigMap("forgotten", { data: { a: "1" } }, { protect: true });
      new ConfigMap("retained", { data: { a: "1" } }, { retainOnDelete: true });
    };
    await deploy(stack, program);
    await ok(stack.with().forget(["ConfigMap/forgotten"]));
    await ok(stack.with().destroy());
    for (const name of ["forgotten", "retained"]) {
      const { data, metadata } = await stack.get("ConfigMap", name);
      expect([data, metadata.labels, metadata.annotations]).toEqual([{ a: "1" }, undefined, undefined]);
    }
    expect(await failure(stack.with(program).up())).toContain("It already exists");
    expect(changes(await deploy(stack, program, undefined, { adopt: true }))).toHaveLength(2);
  },
);
