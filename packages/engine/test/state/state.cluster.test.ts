import { randomBytes } from "node:crypto";
import { ConfigMap, Deployment, Namespace, Secret, Stack } from "keelson";
import { stacks } from "../../src/operations";
import {
  api,
  changes,
  createNamespace,
  editKubeconfig,
  failure,
  history,
  isWrite,
  limitedUser,
} from "@test-support/state";
import {
  liveObject,
  maps,
  ok,
  proxy,
  stateful,
  testCluster,
  testKubeconfig,
  uniqueName,
  workload,
  writes,
} from "@test-support/state";

const noise = (bytes: number) => randomBytes(bytes).toString("base64");
const contextIn = async (namespace: string) =>
  editKubeconfig(await testCluster(), ({ context }) => void (context.namespace = namespace));

describe("the inventory", () => {
  test.concurrent("is sharded when it is large, and no old shard stays", async () => {
    const stack = await stateful();
    const [first, second] = [noise(800_000), noise(800_000)];
    const program = (text: string) => () => {
      maps({ a: text.slice(0, 600_000), b: text.slice(600_000) })();
      return { text };
    };
    const shapes = async () =>
      (await stack.stateSecrets())
        .filter((name) => !name.includes("-chunk-"))
        .map((name) => name.replace(/\.\w+\./, ".*."));
    await ok(stack.with(program(first)).up());
    expect(await shapes()).toEqual(["state", "state-r1", "state.*.1"]);

    // The new shards are written, and the head never is.
    let heads = 0;
    const lastSave = (request: any) => writes(request, stack.headPath) && ++heads === 2;
    expect(await stack.killed((via) => stack.with(program(second), via).up(), lastSave, { lands: false })).toBe(true);
    expect((await stack.with().outputs()).outputs.text === first).toBe(true);

    await ok(stack.with().rollback());
    const { a, b } = await stack.values();
    expect(a! + b === first).toBe(true);
    expect(await shapes()).toEqual(["", "-r1", "-r3", ".*.1"].map((end) => `state${end}`));

    const shard = (await stack.stateSecrets()).at(-1)!.replace("state", "");
    await api("DELETE", stack.headPath + shard);
    expect(await failure(stack.with().preview())).toMatch(/is damaged: its shard .* is missing/);
  });

  test.concurrent("of a newer format is refused by every command, and left as it is", async () => {
    const stack = await stateful();
    await ok(stack.with(maps({ a: "1" })).up());
    const { metadata } = await stack.tamper({ head: '{"format":5}' });
    const empty = stack.with();
    for (const run of [
      ...(["preview", "up", "destroy", "status", "outputs", "rollback"] as const).map((name) => () => empty[name]()),
      () => empty.forget(["ConfigMap/a"]),
    ]) {
      expect(await failure(run())).toMatch(/has format 5, and this Keelson reads only up to 4\. Upgrade/);
    }
    expect((await api("GET", stack.headPath)).metadata.resourceVersion).toBe(metadata.resourceVersion);
    expect(await stack.values()).toEqual({ a: "1" });
  });

  test.concurrent("that is damaged is never taken for an empty one, and the remedy that is named works", async () => {
    const stack = await stateful();
    await ok(stack.with(maps({ a: "1" })).up());
    const { uid } = (await stack.get("ConfigMap", "a")).metadata;
    const { data } = await api("GET", stack.headPath);
    const edges = JSON.stringify({ ...(await stack.inventory()), entries: [{ apiVersion: "v1", after: [7] }] });
    const heads = ["", "null", "{", '{"format":1}', '{"format":1,"writeId":"a","shards":1e12}'];
    for (const damage of [
      ...heads.map((head) => ({ head })),
      ...["", "null", "{}", edges].map((content) => ({ content })),
    ]) {
      await api("PATCH", stack.headPath, { data });
      await stack.tamper(damage);
      expect(await failure(stack.with().up())).toMatch(
        /holds the stack's inventory, is damaged: .* delete it and run up/,
      );
    }
    await api("DELETE", stack.headPath);
    expect(changes(await ok(stack.with(maps({ a: "1" })).up()))).toEqual([]);
    expect((await stack.inventory()).entries).toMatchObject([{ name: "a", uid }]);
    await ok(stack.with().destroy());
    expect([await stack.values(), await stack.stateSecrets()]).toEqual([{}, []]);
  });

  test.concurrent("holds no value of a Secret", async () => {
    const stack = await stateful();
    await ok(stack.with(() => void new Secret("db", { stringData: { pin: "hunter2-hunter2" } })).up());
    expect(JSON.stringify(await stack.inventory())).not.toMatch(new RegExp(`hunter2|${btoa("hunter2-hunter2")}`));
  });

  test.concurrent("is not written by a preview or an unchanged up, and ordinary runs read no revision", async () => {
    const stack = await stateful({ stateNamespace: uniqueName("state") });
    const { kubeconfig, requests } = await proxy();
    await ok(stack.with(maps({ a: "1" }), { kubeconfig }).preview());
    expect(requests.filter(isWrite)).toEqual([]);
    expect(await liveObject("Namespace", stack.owner.stateNamespace)).toBeUndefined();

    for (const value of ["1", "2"]) await ok(stack.with(maps({ a: value }), { kubeconfig }).up());
    const before = requests.length;
    await ok(stack.with(maps({ b: "1" }), { kubeconfig }).preview());
    await ok(stack.with(maps({ a: "2" }), { kubeconfig }).up());
    expect(requests.slice(before).filter((request) => isWrite(request) && !request.url.includes("/leases"))).toEqual(
      [],
    );
    expect(requests.filter(({ method, url }) => method === "GET" && /-r\d/.test(url))).toEqual([]);
    expect(await history(stack.with())).toEqual(["1 ok", "2 ok"]);
  });
});

describe("the state namespace", () => {
  test.concurrent("is created by up alone, may be declared by the stack, and is never deleted", async () => {
    const name = uniqueName("state");
    const stack = await stateful({ namespace: name });
    await ok(stack.with().destroy());
    expect(await liveObject("Namespace", name)).toBeUndefined();

    const program = () => {
      new Namespace(name, { metadata: { labels: { team: "shop" } } });
      new ConfigMap("a");
    };
    const expected = ["create ConfigMap/a", `create Namespace/${name}`];
    expect(changes(await ok(stack.with(program).preview()))).toEqual(expected);
    expect(changes(await ok(stack.with(program).up()))).toEqual(expected);
    expect(changes(await ok(stack.with(program).up({ verify: true })))).toEqual([]);
    await ok(stack.with().destroy());
    expect(await liveObject("Namespace", name)).toMatchObject({ status: { phase: "Active" } });
    expect([await stack.values(), await stack.stateSecrets(), await stack.lease()]).toEqual([{}, [], undefined]);
    await ok(stack.with(program).up());
  });

  test.concurrent("a context that now names another namespace doesn't move the objects", async () => {
    const [stack, other] = await Promise.all([stateful(), createNamespace()]);
    const from = async (ambient: string, more = {}) =>
      stack.with(maps({ a: "1" }), { kubeconfig: await contextIn(ambient), namespace: undefined, ...more });
    await ok((await from(stack.namespace)).up());
    expect(await failure((await from(other)).up())).toContain(`Pass --namespace ${stack.namespace} to keep them`);
    expect(await failure((await from(other, { stateNamespace: undefined })).preview())).toContain(
      `--state-namespace ${stack.namespace}`,
    );
    expect(await stack.values()).toEqual({ a: "1" });

    await ok((await from(other, { namespace: other })).up());
    expect(await stack.values()).toEqual({});
    expect(changes(await ok((await from(other)).up()))).toEqual([]);
  });
});

describe("forget", () => {
  test.concurrent(
    "drops the entry and the marks, and neither rollback nor destroy touches the object again",
    async () => {
      const stack = await stateful();
      for (const value of ["1", "2"]) await ok(stack.with(maps({ a: value, b: value })).up());
      expect(await failure(stack.with().forget(["ConfigMap/a", "ConfigMap/typo"]))).toContain("names nothing");
      expect((await ok(stack.with().forget(["ConfigMap/a"]))).steps).toMatchObject([{ name: "a", retained: true }]);
      const { metadata } = await stack.get("ConfigMap", "a");
      expect({ ...metadata.labels, ...metadata.annotations }).toEqual({});

      expect(await failure(stack.with(maps({ a: "2", b: "2" })).preview())).toContain("--adopt");
      await ok(stack.with().rollback(1));
      expect(await stack.values()).toEqual({ a: "2", b: "1" });
      await ok(stack.with().destroy());
      expect(await stack.values()).toEqual({ a: "2" });
      expect(await failure(stack.with().forget(["ConfigMap/a"]))).toContain("nothing to forget");
    },
  );

  test.concurrent(
    "that was killed has lost nothing, and an object that is adopted again is in revisions again",
    async () => {
      const stack = await stateful();
      await ok(stack.with(maps({ a: "1" })).up());
      const forget = (via = {}) => stack.with(undefined, via).forget(["ConfigMap/a"]);
      expect(await stack.killed(forget, (request) => writes(request, "/a"))).toBe(true);
      await ok(forget());
      await ok(stack.with(maps({ a: "2" })).up({ adopt: true }));
      await ok(stack.with().rollback(1));
      expect(await stack.values()).toEqual({ a: "1" });
    },
  );
});

describe("permissions", () => {
  // The rules of docs/access.md.
  const state = [
    { apiGroups: [""], resources: ["secrets"], verbs: ["get", "list", "create", "update", "delete"] },
    { apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["get", "create", "update", "delete"] },
  ];
  const objects = (verbs: string[]) => [
    { apiGroups: [""], resources: ["configmaps"], verbs },
    { apiGroups: ["apps"], resources: ["deployments"], verbs },
  ];
  const program = (value: string) => () => {
    new ConfigMap("fixed", { immutable: true, data: { value } });
    new ConfigMap(`only-${value}`);
    new ConfigMap("forgotten");
    new Deployment("web", { spec: workload("web", { args: [value] }, { replicas: 1 }) });
  };

  test.concurrent("the least that are documented suffice for a whole life in one namespace", async () => {
    const namespace = uniqueName("least");
    const kubeconfig = await limitedUser(namespace, [...state, ...objects(["get", "create", "patch", "delete"])]);
    const stack = (value: string) => new Stack({ name: "least", kubeconfig, program: program(value) });
    for (const run of [
      () => stack("1").preview(),
      () => stack("1").up(),
      () => stack("2").up(),
      () => stack("2").status(),
      () => stack("2").rollback(),
      () => stack("1").forget(["ConfigMap/forgotten"]),
    ]) {
      expect((await ok(run())).warnings.filter((warning) => !warning.includes("may not list claims"))).toEqual([]);
    }
    const listed = await stacks({ settings: { kubeconfig }, options: {} });
    expect(listed).toMatchObject({ ok: true, stacks: [{ name: "least", stateNamespace: namespace, objects: 3 }] });
    expect(listed.warnings).toEqual([expect.stringContaining(`only ${namespace} is shown`)]);
    await ok(stack("1").destroy());
    expect(await liveObject("Deployment", "web", namespace)).toBeUndefined();
  });

  test.concurrent("a user who may only read gets an unverified preview, and a clear refusal of up", async () => {
    const stack = await stateful();
    await ok(stack.with(program("1")).up());
    const kubeconfig = await limitedUser(stack.namespace, [{ ...state[0]!, verbs: ["get"] }, ...objects(["get"])]);
    const reader = stack.with(program("2"), { kubeconfig });
    const { steps } = await ok(reader.preview());
    expect(steps.find(({ name }) => name === "web")).toMatchObject({ op: "update", verified: false });
    expect(await failure(reader.up())).toMatch(/can't be locked: .*leases.* --state-namespace/);
  });
});

test.concurrent("stacks lists every stack of the cluster, one that is damaged too", async () => {
  const [whole, damaged, gone] = await Promise.all([stateful(), stateful(), stateful()]);
  await Promise.all([whole, damaged, gone].map((stack) => ok(stack.with(maps({ a: "1", b: "1" })).up())));
  await Promise.all([damaged.tamper({ content: "" }), ok(gone.with().destroy())]);
  const listed = await stacks({ settings: { kubeconfig: testKubeconfig() }, options: {} });
  const row = ({ name }: { name: string }) => listed.stacks.find((stack) => stack.name === name);
  expect(row(whole)).toMatchObject({ stack: "default", stateNamespace: whole.namespace, objects: 2, revision: 1 });
  expect(row(damaged)).toEqual({ name: damaged.name, stack: "default", stateNamespace: damaged.namespace });
  expect(row(gone)).toBeUndefined();
  expect(listed.warnings.join()).toContain(damaged.owner.stateName);
});
