import {
  ConfigMap,
  ConfigMapPatch,
  Deployment,
  GeneratedSecret,
  Namespace,
  Service,
  random,
  Secret,
  tls,
} from "keelson";
import { customKind, declare } from "@test-support/objects";
import {
  api,
  bindDeployer,
  changes,
  history,
  isWrite,
  liveObject,
  maps,
  ok,
  other,
  proxy,
  reconciled,
  startController,
  stateful,
  testKubeconfig,
  uniqueName,
  until,
  workload,
} from "./support";

const edit = (stack, name: string, value: string | null, manager = "kubectl-edit") =>
  other(stack, manager).patch("ConfigMap", name, { data: { value } });
const comesTo = (stack, values: object) =>
  until(async () => JSON.stringify(await stack.values()) === JSON.stringify(values));

test.concurrent(
  "what is changed or deleted is put back, as an Event and in the history, and no revision is made",
  async () => {
    const stack = await reconciled();
    const program = () => {
      maps({ a: "1", b: "1" })();
      new Deployment("web", { spec: workload("web", {}, { replicas: 2 }) });
      new Service("web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
    };
    await ok(stack.with(program, { keepRevisions: 1 }).up());
    await edit(stack, "a", "while nobody looked");
    const controller = await stack.start();
    await comesTo(stack, { a: "1", b: "1" });

    for (const change of [
      () => edit(stack, "a", "x", "python"),
      () => edit(stack, "a", null),
      () => other(stack).delete("ConfigMap", "b"),
      () =>
        other(stack, "kubectl-label").patch("ConfigMap", "b", {
          metadata: { labels: { "keelson/stack": null } },
          data: { value: "x" },
        }),
    ]) {
      await change();
      await comesTo(stack, { a: "1", b: "1" });
    }
    await stack.kubectl(["scale", "deployment/web", "--replicas=0"]);
    await until(async () => (await stack.get("Deployment", "web")).spec.replicas === 2);
    await until(async () => (await controller.metric("keelson_repairs_total", 'result="repaired"')) === 6);
    await until(async () => (await stack.events()).length === 6);
    expect(await stack.events()).toEqual([
      ...Array(3).fill("Repaired ConfigMap/a"),
      ...Array(2).fill("Repaired ConfigMap/b"),
      "Repaired Deployment/web",
    ]);
    expect(await stack.kubectl(["describe", "configmap/a"])).toMatch(
      /Repaired .* data.value was changed by python, \d{4}-/,
    );

    const { repairs } = await ok(stack.with().revisions());
    expect(await history(stack.with())).toEqual(["1 ok"]);
    expect(repairs).toHaveLength(6);
    expect(repairs[1]).toMatchObject({
      ok: true,
      revision: 1,
      user: `system:serviceaccount:${stack.namespace}:deployer`,
      objects: [{ title: `ConfigMap ${stack.namespace}/a`, fields: ["data.value"], managers: ["python"] }],
    });
    await until(
      async () =>
        (await controller.metric("keelson_stack_healthy")) === 1 &&
        (await controller.metric("keelson_stack_drifted_objects")) === 0,
    );

    // The inventory knows the new objects, and the stack still counts as running its version.
    expect((await ok(stack.with().status({ failOn: ["drift"] }))).running).toMatchObject({ ok: true });
    expect(changes(await ok(stack.with(program).preview()))).toEqual([]);
    await ok(stack.with().destroy());
    await until(async () => (await controller.metric("keelson_controller_watches")) === 0);
    expect([await stack.values(), await controller.metric("keelson_repairs_total")]).toEqual([{}, undefined]);
  },
);

test.concurrent("while nothing changes, it sends nothing but its Lease's renewals", async () => {
  const stack = await reconciled();
  await ok(stack.with(() => (maps({ a: "1" })(), void new Deployment("web", { spec: workload("web") }))).up());
  const route = await proxy(undefined, stack.kubeconfig);
  const controller = await stack.start(route.kubeconfig);
  await until(() => route.requests.filter(({ watch }) => watch).length === 3);
  const seen = route.requests.length;
  // A report of status that changes no verdict is no change either.
  await other(stack).patch("Deployment", "web", { status: { collisionCount: 1 } }, "status");
  await until(() => route.requests.length >= seen + 3);
  expect(
    new Set(
      route.requests.slice(seen).map(({ method, url }) => `${method} ${/leases\/keelson-controller-leader/.test(url)}`),
    ),
  ).toEqual(new Set(["PUT true"]));
  expect([(await fetch(`${controller.url}/readyz`)).status, (await fetch(`${controller.url}/healthz`)).status]).toEqual(
    [200, 200],
  );
});

test.concurrent("it follows each deployment: new values, new kinds, and what was pruned", async () => {
  const stack = await reconciled();
  const controller = await stack.start();
  await ok(stack.with(maps({ a: "1", b: "1" })).up());
  await ok(
    stack.with(() => (maps({ a: "2" })(), void new Secret("s", { stringData: { k: "very-secret-value" } }))).up(),
  );
  await Promise.all([
    edit(stack, "a", "x"),
    other(stack, "kubectl-edit").patch("Secret", "s", { stringData: { k: "also-secret-value" } }),
  ]);
  await comesTo(stack, { a: "2" });
  await until(async () => atob((await stack.get("Secret", "s")).data.k) === "very-secret-value");
  await controller.says(/Repaired: Secret/);
  const told = [
    controller.lines,
    await controller.metrics(),
    await stack.kubectl(["get", "events", "-o", "json"]),
    (await stack.inventory()).repairs,
  ];
  expect(JSON.stringify(told)).not.toMatch(/secret-value|c2VjcmV0LXZhbHVl|LXNlY3JldC12YWx1/);

  await ok(stack.with().rollback(1));
  await other(stack).delete("ConfigMap", "b");
  await comesTo(stack, { a: "1", b: "1" });
  expect(await stack.get("Secret", "s")).toBeUndefined();

  await ok(stack.with(maps({ a: "1", b: "1" }), { reconcile: undefined }).up());
  await until(async () => (await controller.metric("keelson_controller_stacks")) === 0);
});

test.concurrent("a program that has caught up with a hot fix is what the object goes back to", async () => {
  const stack = await reconciled();
  await ok(stack.with(maps({ a: "1" })).up());
  await edit(stack, "a", "fixed");
  await ok(stack.with(maps({ a: "fixed" })).up());
  await stack.start();
  await edit(stack, "a", "x");
  await comesTo(stack, { a: "fixed" });
});

test.concurrent("in the mode report it writes nothing but Events, and each only once", async () => {
  const stack = await reconciled({ mode: "report" });
  await ok(stack.with(maps({ a: "1", b: "1" })).up({ ttl: "1h" }));
  await stack.expire();
  const route = await proxy(undefined, stack.kubeconfig);
  const controller = await stack.start(route.kubeconfig);
  await edit(stack, "a", "x");
  await controller.says(/Drifted: ConfigMap \S+\/a .*data.value was changed by kubectl-edit/);
  await other(stack).delete("ConfigMap", "b");
  await until(async () => (await stack.events()).length === 3);
  expect(await stack.events()).toEqual([
    "Drifted ConfigMap/a",
    "Drifted ConfigMap/b",
    "NotDestroyed ConfigMap/summary",
  ]);
  expect([
    await controller.metric("keelson_stack_drifted_objects"),
    await controller.metric("keelson_stack_healthy"),
    await controller.metric("keelson_stack_expired"),
  ]).toEqual([2, 0, 1]);
  expect(route.requests.filter((one) => isWrite(one) && !/events|controller-leader|leases$/.test(one.url))).toEqual([]);
  expect(await stack.values()).toEqual({ a: "x" });
});

test.concurrent("a namespace, a CRD and its objects come back in order, and so does a patch", async () => {
  const [stack, inner, { definition: crd, kind, instance }] = [await reconciled(), uniqueName("inner"), customKind()];
  await bindDeployer(stack.namespace, "cluster-admin", undefined);
  await other(stack).create({ kind: "ConfigMap", metadata: { name: "theirs" }, data: { own: "1" } });
  const program = () => {
    const namespace = new Namespace(inner).metadata.name;
    declare(crd);
    declare(instance("thing", { size: 1 }, { namespace }));
    new ConfigMapPatch("theirs", { metadata: { name: "theirs" }, data: { value: "patched" } });
  };
  await ok(stack.with(program).up());
  const { uid } = (await liveObject(kind, "thing", inner)).metadata;
  await stack.kubectl(["delete", `crd/${crd.metadata.name}`, `namespace/${inner}`]);
  const controller = await stack.start();
  const path = `/apis/${crd.spec.group}/v1/namespaces/${inner}/${crd.spec.names.plural}/thing`;
  const thing = () => api("GET", path).catch(() => undefined);
  await controller.says(new RegExp(`Repaired: ${kind}`));
  expect((await thing()).metadata.uid).not.toBe(uid);
  await api("PATCH", path, { spec: { size: 2 } });
  await edit(stack, "theirs", "x");
  await until(async () => (await thing()).spec.size === 1);
  await comesTo(stack, { theirs: "patched" });
});

test.concurrent(
  "a deleted Secret gets the values that it had, and one that was changed by hand keeps them",
  async () => {
    const stack = await reconciled();
    const program = () => {
      new GeneratedSecret("generated", { keys: { password: {} } });
      new Secret("random", { stringData: { password: new random.RandomPassword("password", { length: 20 }).result } });
      maps({ a: "1" })();
    };
    await ok(stack.with(program).up());
    const data = () =>
      Promise.all(["generated", "random"].map(async (name) => (await stack.get("Secret", name))?.data));
    const before = await data();
    await stack.start();
    await stack.kubectl(["delete", "secret/generated", "secret/random", "--wait=false"]);
    await until(async () => (await data()).every(Boolean));
    expect(await data()).toEqual(before);

    await other(stack, "kubectl-edit").patch("Secret", "generated", { stringData: { password: "rotated by hand" } });
    await edit(stack, "a", "x");
    await comesTo(stack, { a: "1" });
    expect(atob((await data())[0].password)).toBe("rotated by hand");
  },
);

test.concurrent("additions stay and are reported, unless the setting says to remove them", async () => {
  const stack = await reconciled();
  const program = () => void new Deployment("web", { spec: workload("web") });
  await ok(stack.with(program).up());
  const controller = await stack.start();
  await stack.kubectl(["scale", "deployment/web", "--replicas=0"]);
  await controller.says(/NotRepaired: Deployment .*spec.replicas was set by hand.*removeAdditions/);
  expect(await controller.metric("keelson_stack_drifted_objects")).toBe(1);
  await ok(
    stack.with(program, { reconcile: { mode: "repair", serviceAccount: "deployer", removeAdditions: true } }).up(),
  );
  await until(async () => (await stack.get("Deployment", "web")).spec.replicas === 1);
});

test.concurrent("a hold and a stack end on time, and a certificate's end is a metric", async () => {
  const stack = await reconciled();
  const program = () => {
    const { privateKeyPem } = new tls.PrivateKey("key", { algorithm: "ECDSA" });
    new tls.SelfSignedCert("ca", {
      privateKeyPem,
      validityPeriodHours: 1,
      allowedUses: [],
      subject: { commonName: "ca" },
    });
    new ConfigMap("a", { data: { value: "1" } });
  };
  await ok(stack.with(program).up());
  await ok(stack.with().hold(["a"], { message: "hot fix" }));
  const controller = await stack.start();
  await edit(stack, "a", "fixed");
  await controller.says(/NotRepaired: ConfigMap .* It is held until .*"hot fix"/);
  expect([
    await controller.metric("keelson_stack_held_objects"),
    await controller.metric("keelson_stack_drifted_objects"),
  ]).toEqual([1, 0]);
  const { certificates } = await stack.with().status();
  expect(await controller.metric("keelson_certificate_expiry_timestamp_seconds", 'certificate="ca"')).toBe(
    Date.parse(certificates![0].ends) / 1000,
  );
  expect(await stack.values()).toEqual({ a: "fixed" });
  await ok(stack.with().hold(["a"], { for: "3s" }));
  await comesTo(stack, { a: "1" });

  const name = uniqueName("preview");
  await ok(stack.with(maps({ b: "1" }), { name }).up({ ttl: "4s" }));
  await controller.says(new RegExp(`${name}/default: Destroyed`));
  expect([await stack.values(), (await stack.with(undefined, { name }).revisions()).ok]).toEqual([{ a: "1" }, false]);
  expect(await controller.metric("keelson_destroyed_stacks_total")).toBe(1);
});

test.concurrent("each shard has a leader of its own, and a second replica takes over", async () => {
  const stack = await reconciled({}, { shard: "eu" });
  const { namespace } = stack;
  const plain = await stateful({ namespace, reconcile: { mode: "repair", serviceAccount: "deployer" } });
  await ok(
    stack.with(maps({ a: "1" }), { reconcile: { mode: "repair", serviceAccount: "deployer", shard: "eu" } }).up(),
  );
  await ok(plain.with(maps({ b: "1" })).up());
  await Promise.all([edit(stack, "a", "x"), edit(stack, "b", "x")]);
  const [first, second] = [await stack.start(), await stack.start()];
  await comesTo(stack, { a: "1", b: "x" });
  expect([await first.metric("keelson_controller_stacks"), await second.metric("keelson_controller_leader")]).toEqual([
    1, 0,
  ]);
  expect((await fetch(`${second.url}/readyz`)).status).toBe(200);

  await first.stop();
  await edit(stack, "a", "y");
  await comesTo(stack, { a: "1", b: "x" });
  await startController(testKubeconfig(), { namespace, watchNamespaces: [namespace] });
  await comesTo(stack, { a: "1", b: "1" });
});

test.concurrent("a stack whose requests hang holds up no other", async () => {
  const stack = await reconciled();
  const stuck = Array.from({ length: 12 }, (_, index) => `stuck-${index}`);
  await Promise.all(stuck.map((name) => ok(stack.with(maps({ [name]: "1" }), { name }).up())));
  await ok(stack.with(maps({ a: "1" })).up());
  let hangs = 0;
  const route = await proxy(
    ({ method, url }) => (method === "PATCH" && url.includes("/stuck-") ? (hangs++, "stall") : undefined),
    stack.kubeconfig,
  );
  await stack.start(route.kubeconfig);
  await Promise.all(stuck.map((name) => edit(stack, name, "x")));
  await until(() => hangs >= 8);
  await edit(stack, "a", "x");
  await until(async () => (await stack.values()).a === "1");
  // A stalled request is given up, and sent again, only after 35 s.
  expect(hangs).toBeLessThanOrEqual(stuck.length);
});

test.concurrent("a workload with a blank value and a repeated port is repaired like any other", async () => {
  const stack = await reconciled();
  const ports = ["http", "metrics"].map((name) => ({ name, containerPort: 80, protocol: null }));
  const spec = workload("web", { ports }, { replicas: 0 });
  const program = () => void declare({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec });
  await ok(stack.with(program).up());
  await stack.start();
  const livePorts = async () => (await stack.get("Deployment", "web"))?.spec.template.spec.containers[0].ports;
  const removal = [{ op: "remove", path: "/spec/template/spec/containers/0/ports/1" }];
  await other(stack, "kubectl-patch").patch("Deployment", "web", removal);
  await until(async () => (await livePorts()).length === 2);
  const { steps } = await ok(stack.with(program).preview({ verify: true }));
  expect(steps).toEqual([expect.not.objectContaining({ additions: expect.anything() })]);
  expect(steps[0].op).toBe("same");
});
