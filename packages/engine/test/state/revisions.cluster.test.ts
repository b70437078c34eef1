import { ConfigMap, Deployment, Job, Namespace, PersistentVolumeClaim, Secret } from "keelson";
import { IMAGE, api, broken, changes, failure, history, liveObject, maps, ok, proxy } from "@test-support/state";
import { stateful, uniqueName, until, workload, writes } from "@test-support/state";

const claim = (name: string, namespace?: string) =>
  new PersistentVolumeClaim(
    name,
    { metadata: { namespace }, spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } } },
    { skipAwait: true },
  );
const failing = (values: Record<string, string>) => () => void (maps(values)(), broken());

test.concurrent("revisions: the last ten are kept, and the last good one however many runs fail", async () => {
  const stack = await stateful();
  for (let number = 1; number <= 12; number++) await ok(stack.with(maps({ a: `${number}` })).up());
  const numbers = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
  expect(await history(stack.with())).toEqual(numbers.map((number) => `${number} ok`));
  expect(await stack.stateSecrets()).toEqual(["state", ...numbers.map((number) => `state-r${number}`)].sort());
  expect(await failure(stack.with().rollback(2))).toMatch(/Revision 2 is not stored\. .*\n {2}3 \(/);

  const { kubeconfig } = await proxy((request) => (writes(request, "/a") ? { status: 403 } : "pass"));
  for (let run = 0; run < 11; run++) await failure(stack.with(maps({ a: "never" }), { kubeconfig }).up());
  expect((await history(stack.with())).slice(0, 2)).toEqual(["12 ok", "14 failed"]);
  expect(await stack.stateSecrets()).toEqual(["state", "state-r12"]);
  expect(await failure(stack.with().rollback(20))).toContain("did not succeed");
});

test.concurrent("revisions: a change of protection is one, so that going back to the latest keeps it", async () => {
  const stack = await stateful();
  const program = (protect: boolean) => () => void new ConfigMap("a", {}, { protect });
  for (const protect of [false, true, true]) await ok(stack.with(program(protect)).up());
  expect(await history(stack.with())).toEqual(["1 ok", "2 ok"]);
  await failure(stack.with(() => void (program(true)(), broken())).up({ atomic: true }));
  expect(await failure(stack.with().destroy())).toContain("protect");
});

test.concurrent.each(["with", "without"])(
  "rollback %s the program restores objects, secrets and outputs",
  async (mode) => {
    const stack = await stateful();
    const program = (value: string) => () => {
      const secret = new Secret("db", { stringData: { pin: `pin-of-${value}` } });
      const envFrom = [{ secretRef: { name: secret.metadata.name } }];
      new Deployment("web", { spec: workload("web", { envFrom }, { replicas: 0 }) });
      new ConfigMap("fixed", { immutable: true, data: { value } });
      maps({ [`only-${value}`]: value })();
      return { value };
    };
    await ok(stack.with(program("1")).up());
    const { template } = (await stack.get("Deployment", "web")).spec;
    expect(await failure(stack.with().rollback())).toContain("no earlier revision");
    await ok(stack.with(program("2")).up());

    const result = await ok(stack.with(program("2"), mode === "with" ? {} : { program: undefined }).rollback());
    expect(changes(result)).toEqual([
      "create ConfigMap/only-1",
      "delete ConfigMap/only-2",
      "replace ConfigMap/fixed",
      "update Deployment/web",
      "update Secret/db",
    ]);
    expect(result.outputs).toEqual({ value: "1" });
    expect(JSON.stringify([result, stack.events])).not.toMatch(new RegExp(`pin-of|${btoa("pin-of")}`));
    expect((await stack.get("Secret", "db")).data).toEqual({ pin: btoa("pin-of-1") });
    expect((await stack.get("Deployment", "web")).spec.template).toEqual(template);

    expect(changes(await ok(stack.with(program("1")).up()))).toEqual([]);
    expect((await stack.with().revisions()).revisions.map(({ cause }) => cause)).toEqual(["up", "up", "rollback to 1"]);
  },
);

test.concurrent.each(["up", "destroy"] as const)("after a killed %s goes to the last good revision", async (name) => {
  const stack = await stateful();
  for (const value of ["1", "2"]) await ok(stack.with(maps({ a: value })).up());
  await stack.killed(
    (via) => stack.with(maps({ a: "3" }), via)[name](),
    (request) => writes(request, "/a"),
  );
  expect(await history(stack.with())).toEqual(["1 ok", "2 ok", "3 failed"]);
  await ok(stack.with().rollback());
  expect(await stack.values()).toEqual({ a: "2" });
});

test.concurrent("rollback is held by the guards", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  await ok(stack.with(() => void (maps({ a: "2" })(), claim("data"))).up());
  expect(await failure(stack.with().rollback())).toMatch(/PersistentVolumeClaim .*data[^]*--allow-data-loss/);
  expect(await stack.values()).toEqual({ a: "2" });
  await ok(stack.with().rollback(undefined, { allowDataLoss: true }));
  // The claim has skipAwait, so the run ends before a controller has removed its finalizer.
  await until(async () => !(await stack.get("PersistentVolumeClaim", "data")));
});

test.concurrent("rollback reruns no Job, whether that has changed since or is gone", async () => {
  const stack = await stateful();
  const job = (name: string, value: string) => {
    const containers = [{ name, image: IMAGE, command: ["echo", value] }];
    new Job(name, { spec: { template: { spec: { restartPolicy: "Never", containers } } } });
  };
  await ok(stack.with(() => void (job("migrate", "1"), job("seed", "1"), maps({ a: "1" })())).up());
  await ok(stack.with(() => void (job("migrate", "2"), maps({ a: "2" })())).up());
  const { uid } = (await stack.get("Job", "migrate")).metadata;
  expect(changes(await ok(stack.with().rollback()))).toEqual(["update ConfigMap/a"]);
  expect((await stack.get("Job", "migrate")).metadata.uid).toBe(uid);
  expect(await stack.get("Job", "seed")).toBeUndefined();
});

test.concurrent(
  "rollback to a targeted run keeps what that run left out, even if the revision before it is lost",
  async () => {
    const stack = await stateful();
    const only = { targets: ["ConfigMap/a"] };
    await ok(stack.with(maps({ a: "1", b: "1" })).up());
    await ok(stack.with(maps({ a: "2", b: "2" })).up(only));
    await ok(stack.with(maps({ a: "3", b: "3" })).up());
    await ok(stack.with().rollback(2));
    expect(await stack.values()).toEqual({ a: "2", b: "1" });

    await stack.tamper({ content: "{}" }, "-r4");
    expect(await failure(stack.with().rollback(4))).toMatch(/revision, is damaged: .*Choose another revision/);
    await ok(stack.with(maps({ a: "5", b: "5" })).up(only));
    await ok(stack.with(maps({ a: "6", b: "6" })).up());
    await ok(stack.with().rollback(5));
    expect(await stack.values()).toEqual({ a: "5", b: "6" });

    await api("DELETE", `${stack.headPath}-r1`);
    expect(await failure(stack.with().rollback(1))).toContain("has been deleted");
    await stack.tamper({ head: '{"format":5}' }, "-r2");
    expect(await failure(stack.with().rollback(2))).toContain("Upgrade Keelson");
  },
);

test.concurrent(
  "an atomic up that fails returns to the last good revision, deletes only what it created, and is still not ok",
  async () => {
    const stack = await stateful();
    await ok(stack.with(() => (maps({ a: "1", old: "1" })(), { value: "1" })).up());
    await failure(stack.with(failing({ a: "1", old: "1", earlier: "2" })).up());
    await api("POST", `/api/v1/namespaces/${stack.namespace}/configmaps`, { metadata: { name: "theirs" } });

    const program = () => void (maps({ a: "3", fresh: "3", theirs: "3" })(), broken("worse"));
    const result = await stack.with(program).up({ atomic: true, adopt: true });
    expect(result).toMatchObject({ ok: false, errors: [expect.stringContaining("worse")], outputs: { value: "1" } });
    expect(result.warnings).toEqual(["The run failed, and the stack is back at revision 1."]);
    expect(await stack.values()).toEqual({ a: "1", old: "1", earlier: "2", theirs: "3" });
    expect(await stack.get("Deployment", "worse")).toBeUndefined();
    expect(await history(stack.with())).toEqual(["1 ok", "2 failed", "3 failed", "4 ok"]);
  },
);

test.concurrent(
  "an atomic up that fails as the first one removes what it made, but keeps and lists what is guarded",
  async () => {
    const [stack, inner] = [await stateful(), uniqueName("inner")];
    const program = () => {
      failing({ a: "1" })();
      new ConfigMap("precious", {}, { protect: true });
      new Namespace(inner);
      claim("data", inner);
    };
    const { ok: succeeded, warnings } = await stack.with(program).up({ atomic: true });
    expect(succeeded).toBe(false);
    expect(warnings.map((warning) => warning.split(" was created by the failed run, and is kept")[0]).sort()).toEqual([
      `ConfigMap ${stack.namespace}/precious`,
      `Namespace ${inner}`,
      `PersistentVolumeClaim ${inner}/data`,
      "The run failed, and what it created has been removed, except for what is listed as kept.",
    ]);
    expect(Object.keys(await stack.values())).toEqual(["precious"]);
    expect(await stack.get("Deployment", "broken")).toBeUndefined();
    expect((await liveObject("PersistentVolumeClaim", "data", inner)).metadata.deletionTimestamp).toBeUndefined();
    expect((await stack.inventory()).entries).toHaveLength(3);
  },
);

test.concurrent("an atomic up that fails says so if going back fails too, even for the very same reason", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  let down = false;
  const { kubeconfig } = await proxy((request) => {
    if (!request.url.includes("/configmaps/a")) return "pass";
    if (down) return "drop";
    down = writes(request, "/a");
    return down ? "lose" : "pass";
  });
  const { errors, warnings } = await stack.with(maps({ a: "2" }), { kubeconfig }).up({ atomic: true, timeout: 1 });
  expect(errors).toEqual([expect.stringContaining("Can't reach"), expect.stringContaining("Going back failed too")]);
  expect(warnings).toEqual([]);
});
