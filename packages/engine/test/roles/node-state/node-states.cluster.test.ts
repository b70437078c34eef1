import { join } from "node:path";
import { ConfigMap, NodeAnnotation, NodeCordon, NodeLabel, NodeTaint, secret } from "keelson";
import {
  changes,
  failure,
  kubectl,
  liveObject,
  ok,
  scratchDirectory,
  startProxy,
  testCluster,
  testKubeconfig,
  testStack,
  uniqueName,
} from "@test-support/stacks";

const cluster = testCluster();
const request = async (method, path, body?, type = "application/json") =>
  (await cluster).request({ method, path: `/api/v1/nodes${path}`, body, headers: { "content-type": type } });
const made: string[] = [];
afterAll(() => made.length > 0 && kubectl(["delete", "node", "--ignore-not-found", "--wait=false", ...made]));

/** A stack, and a Node of its own that no other test's pods tolerate. */
async function withNode({ labels = {}, taints = [] as object[] } = {}) {
  const node = uniqueName("node");
  const spec = { taints: [{ key: "test-only", effect: "NoSchedule" }, ...taints] };
  await request("POST", "", { apiVersion: "v1", kind: "Node", metadata: { name: node, labels }, spec });
  made.push(node);
  const live = () => liveObject("Node", node);
  return {
    stack: await testStack(),
    node,
    live,
    labels: async () => (await live()).metadata.labels ?? {},
    taints: async () =>
      (await live()).spec.taints
        .filter(({ key }) => !/^(node\.kubernetes\.io|test-only)/.test(key))
        .map(({ key, value = "", effect }) => `${key}=${value}:${effect}`)
        .sort(),
    label: async (labels) =>
      (await cluster).patch(
        { resource: (await (await cluster).discovery.find("v1", "Node"))!, name: node },
        { metadata: { labels } },
        { fieldManager: "someone" },
      ),
  };
}

test.concurrent("states are set, changed, and restored to what was there before the first", async () => {
  const { stack, node, live, labels, taints } = await withNode({
    labels: { zone: "old" },
    taints: [{ key: "gpu", value: "old", effect: "NoSchedule" }],
  });
  const program = (value) => () => {
    new NodeLabel("zone", { node, key: "zone", value });
    new NodeLabel("new", { node, key: "example.com/new", value: true });
    new NodeAnnotation("note", { node, key: "constructor", value });
    new NodeTaint("gpu", { node, key: "gpu", effect: "NoSchedule", value });
    new NodeTaint("soft", { node, key: "gpu", effect: "PreferNoSchedule" });
    new NodeCordon("cordon", { node });
  };
  const { steps } = await ok(stack.with(program(1)).preview());
  expect(steps[0]).toMatchObject({
    op: "update",
    kind: "Node",
    verified: true,
    changes: [{ path: "metadata.labels.zone", before: "old", after: "1" }],
  });
  expect(await labels()).toEqual({ zone: "old" });

  await ok(stack.with(program(1)).up());
  await ok(stack.with(program(2)).up());
  expect(await live()).toMatchObject({
    metadata: { annotations: { constructor: "2" } },
    spec: { unschedulable: true },
  });
  expect(await labels()).toEqual({ zone: "2", "example.com/new": "true" });
  expect(await taints()).toEqual(["gpu=2:NoSchedule", "gpu=:PreferNoSchedule"]);
  expect(changes(await ok(stack.with(program(2)).preview({ verify: true })))).toEqual([]);

  await ok(stack.with().rollback());
  expect((await labels()).zone).toBe("1");
  await ok(stack.with().destroy());
  expect(await labels()).toEqual({ zone: "old" });
  expect(await taints()).toEqual(["gpu=old:NoSchedule"]);
  expect((await live()).spec.unschedulable).toBeUndefined();
});

test.concurrent("absences remove a key, a prefix and every effect of a taint, and restore nothing", async () => {
  const { stack, node, labels, taints } = await withNode({
    labels: { a: "1", "team.io/x": "1", "team.io/y": "1", "team.iox/z": "1" },
    taints: ["NoSchedule", "NoExecute"].flatMap((effect) => ["all", "one"].map((key) => ({ key, effect }))),
  });
  const program = () => {
    new NodeLabel("a", { node, key: "a", absent: true });
    new NodeLabel("team", { node, prefix: "team.io", absent: true });
    new NodeTaint("all", { node, key: "all", absent: true });
    new NodeTaint("one", { node, key: "one", effect: "NoExecute", absent: true });
  };
  await ok(stack.with(program).up());
  expect(changes(await ok(stack.with(program).preview()))).toEqual([]);
  await ok(stack.with().destroy());
  expect(await labels()).toEqual({ "team.iox/z": "1" });
  expect(await taints()).toEqual(["one=:NoSchedule"]);
});

test.concurrent("two stacks and another writer act on one node at once, and no update is lost", async () => {
  const { stack, node, labels, taints, label } = await withNode();
  const keys = (prefix) => Array.from({ length: 8 }, (_, index) => `${prefix}${index}`);
  const program = (prefix) => () =>
    keys(prefix).forEach((key) => {
      new NodeLabel(key, { node, key, value: "v" });
      new NodeTaint(key, { node, key, effect: "NoSchedule" });
    });
  const other = await testStack();
  await Promise.all([
    ok(stack.with(program("a")).up()),
    ok(other.with(program("b")).up()),
    ...keys("c").map((key) => label({ [key]: "v" })),
  ]);
  expect(Object.keys(await labels()).sort()).toEqual(["a", "b", "c"].flatMap(keys));
  expect(await taints()).toHaveLength(16);
  await Promise.all([ok(stack.with().destroy()), ok(other.with().destroy())]);
  expect(Object.keys(await labels()).sort()).toEqual(keys("c"));
  expect(await taints()).toEqual([]);
});

test.concurrent("drift is shown with its author and repaired, and a later change survives the removal", async () => {
  const { stack, node, labels, label } = await withNode({ labels: { zone: "old" } });
  const program = () => void new NodeLabel("zone", { node, key: "zone", value: "ours" });
  await ok(stack.with(program).up());
  await label({ zone: "theirs" });
  expect((await ok(stack.with(program).up())).steps[0].changes).toEqual([
    { path: "metadata.labels.zone", before: "theirs", after: "ours", drift: "someone", time: expect.any(String) },
  ]);
  await label({ zone: "theirs" });
  expect((await ok(stack.with().up())).warnings.join()).toContain("someone else has changed its label zone");
  expect(await labels()).toEqual({ zone: "theirs" });
});

test.concurrent("the earlier value is the one at the write, and survives a run that can't save its state", async () => {
  const { stack, node, labels, label } = await withNode({ labels: { zone: "planned" } });
  let written = false;
  const proxy = await startProxy(testKubeconfig(), ({ method, url }) => {
    if (written && method !== "GET" && url.includes("/secrets")) return { status: 403 };
    if (method === "PATCH" && url.includes("/nodes/") && !url.includes("dryRun")) written = true;
    return "pass";
  });
  const program = () => void new NodeLabel("zone", { node, key: "zone", value: "ours" });
  const confirm = async () => Boolean(await label({ zone: "latest" }));
  await failure(stack.with(program, { kubeconfig: proxy.kubeconfig }).up({ confirm }));
  await proxy.close();
  expect(await labels()).toEqual({ zone: "ours" });
  await ok(stack.with(program).up());
  await ok(stack.with().destroy());
  expect(await labels()).toEqual({ zone: "latest" });
});

test.concurrent("mistakes stop the run before its first write", async () => {
  const { stack, node, labels } = await withNode();
  const errors = await failure(
    stack
      .with(() => {
        new NodeLabel("fine", { node, key: "fine", value: 1 });
        new NodeLabel("lost", { node: "no-such-node", key: "a", value: 1 });
        new NodeLabel("bad", { node, key: "bad", value: "no spaces" });
        new NodeCordon("one", { node });
        new NodeCordon("two", { node, cordoned: false });
        new NodeLabel("in", { node, key: "team.io/a", value: 1 });
        new NodeLabel("out", { node, prefix: "team.io/", absent: true });
      })
      .up(),
  );
  for (const text of [
    "There is no such node",
    "a valid label must",
    "The same thing is declared",
    "both present and absent",
  ])
    expect(errors).toContain(text);
  expect(await labels()).toEqual({});
});

test.concurrent("protect and retainOnDelete hold, and a node that has gone is no error at removal", async () => {
  const { stack, node, labels } = await withNode();
  const program = (options) => () => void new NodeLabel("a", { node, key: "a", value: 1 }, options);
  await ok(stack.with(program({ protect: true })).up());
  expect(await failure(stack.with().destroy())).toContain("It is protected");
  await ok(stack.with(program({ retainOnDelete: true })).up());
  await ok(stack.with(() => void new NodeLabel("b", { node, key: "b", value: 1 })).up());
  expect(await labels()).toEqual({ a: "1", b: "1" });
  await request("DELETE", `/${node}`);
  await ok(stack.with().destroy());
});

test.concurrent(
  "a saved plan covers secret and unknown values, and is refused once the thing has changed",
  async () => {
    const { stack, node, live, label } = await withNode();
    const program = () => {
      new NodeLabel("uid", { node, key: "uid", value: new ConfigMap("c").metadata.uid });
      new NodeAnnotation("token", { node, key: "token", value: secret("hunter2hunter2") });
    };
    const plan = join(scratchDirectory(), "plan.json");
    const preview = JSON.stringify(await ok(stack.with(program).preview({ savePlan: plan })));
    expect(preview).toMatch(/\[unknown\].*\[secret\]/);
    await label({ uid: "x" });
    expect(await failure(stack.with(program).up({ plan }))).toContain("has changed in the cluster");
    await label({ uid: null });
    await ok(stack.with(program).up({ plan }));
    expect((await live()).metadata.labels.uid).toBe((await stack.get("ConfigMap", "c")).metadata.uid);
    await ok(stack.with().destroy());
    expect(preview + JSON.stringify(stack.events)).not.toContain("hunter2");
  },
);
