import { gzipSync } from "node:zlib";
import { ConfigMap, Job, PersistentVolumeClaim, Pod, StatefulSet } from "keelson";
import { Owner } from "@keelson/engine";
import { claimSpec, jobSpec } from "@test-support/objects";
import {
  IMAGE,
  NO_WAIT,
  api,
  broken,
  failure,
  latch,
  maps,
  ok,
  other,
  reconciled,
  uniqueName,
  until,
  workload,
} from "./support";

const edit = (stack, name: string, value: string, manager = "kubectl-edit") =>
  other(stack, manager).patch("ConfigMap", name, { data: { value } });

/** Waits for a repair of the ConfigMap `a`, which shows that the controller has been past whatever came before. */
async function repairsOthers(stack) {
  await edit(stack, "a", "x");
  await until(async () => (await stack.values()).a === "1");
}

test.concurrent(
  "it runs no Job again, brings back no claim, replaces nothing, and still repairs the rest",
  async () => {
    const stack = await reconciled();
    const program = () => {
      maps({ a: "1" })();
      new Job("migrate", { spec: jobSpec() });
      new Pod("once", { spec: { restartPolicy: "Never", containers: [{ name: "once", image: IMAGE }] } });
      new PersistentVolumeClaim("data", { spec: claimSpec() });
      new ConfigMap("frozen", { immutable: true, data: { value: "1" } });
    };
    await ok(stack.with(program).up(NO_WAIT));
    const frozen = await stack.get("ConfigMap", "frozen");
    await stack.kubectl(["delete", "job/migrate", "pod/once", "pvc/data", "configmap/frozen", "--grace-period=1"]);
    const { name, labels, annotations } = frozen.metadata;
    await other(stack, "kubectl-create").create({
      ...frozen,
      metadata: { name, labels, annotations },
      data: { value: "2" },
    });
    const controller = await stack.start();
    await repairsOthers(stack);
    await controller.says(/NotRepaired: Job .*could run again/);
    await controller.says(/NotRepaired: Pod .*could run again/);
    await controller.says(/NotRepaired: PersistentVolumeClaim .*without its data/);
    await controller.says(/NotRepaired: ConfigMap \S+frozen .*would have to be replaced/);
    expect(await stack.kubectl(["get", "jobs,pvc", "-o", "name"])).toBe("");
    expect([await stack.get("Pod", "once"), (await stack.values()).frozen]).toEqual([undefined, "2"]);
  },
);

test.concurrent("a StatefulSet comes back, or is scaled up again, only to the claims that it had", async () => {
  const stack = await reconciled();
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec() }];
  const program = () => (
    maps({ a: "1" })(),
    void new StatefulSet("db", { spec: workload("db", {}, { serviceName: "db", replicas: 2, volumeClaimTemplates }) })
  );
  await ok(stack.with(program).up());
  const first = await stack.start();
  await stack.kubectl(["delete", "statefulset/db", "--wait=false"]);
  await first.says(/Repaired: StatefulSet/);
  await first.stop();

  await stack.kubectl(["scale", "statefulset/db", "--replicas=1"]);
  await stack.kubectl(["delete", "pvc/data-db-1"]);
  const controller = await stack.start();
  await controller.says(/NotRepaired: StatefulSet .*spec.replicas.* Its claim data-db-1 is gone/);
  await stack.kubectl(["delete", "statefulset/db"]);
  await controller.says(/NotRepaired: StatefulSet .*it was deleted. Its claim data-db-1 is gone/);
  await repairsOthers(stack);
  expect([await stack.get("StatefulSet", "db"), await stack.get("PersistentVolumeClaim", "data-db-1")]).toEqual([
    undefined,
    undefined,
  ]);
});

test.concurrent(
  "it backs off from a controller that keeps changing a field, and never fights another deployer",
  async () => {
    const stack = await reconciled();
    await ok(stack.with(maps({ a: "1", contested: "1", flux: "1", patched: "1" })).up());
    const controller = await stack.start();
    for (let round = 1; round <= 5; round++) {
      await edit(stack, "contested", "theirs", "operator");
      await until(async () => (await controller.metric("keelson_repairs_total")) === round);
    }
    await edit(stack, "contested", "theirs", "operator");
    await edit(stack, "flux", "theirs", "kustomize-controller");
    await edit(stack, "patched", "theirs", "keelson-patch/other/default/1");
    await controller.says(/BackingOff: .*operator keeps changing data.value/);
    await controller.says(/NotRepaired: .*has been deployed by kustomize-controller/);
    await controller.says(/NotRepaired: .*has been deployed by keelson-patch/);
    await repairsOthers(stack);
    expect(await stack.values()).toEqual({ a: "1", contested: "theirs", flux: "theirs", patched: "theirs" });
  },
);

test.concurrent(
  "an object that is being deleted is put back once it is gone, and one that is another stack's never",
  async () => {
    const stack = await reconciled();
    await ok(stack.with(maps({ a: "1", slow: "1", taken: "1" })).up());
    const controller = await stack.start();
    await ok(stack.with(maps({ taken: "2" }), { name: uniqueName("other"), reconcile: undefined }).up({ adopt: true }));
    await other(stack).patch("ConfigMap", "slow", { metadata: { finalizers: ["example.com/slow"] } });
    await other(stack).delete("ConfigMap", "slow");
    await controller.says(/NotRepaired: ConfigMap \S+slow .*is being deleted/);
    await controller.says(/NotRepaired: ConfigMap \S+taken .*can't be checked.*belongs to the stack/);
    await other(stack).patch("ConfigMap", "slow", { metadata: { finalizers: null } });
    await controller.says(/Repaired: ConfigMap \S+slow .* again/);
    expect(await stack.values()).toEqual({ a: "1", slow: "1", taken: "2" });
  },
);

test.concurrent("a suspended stack is left alone, even once it has expired, until it is resumed", async () => {
  const stack = await reconciled();
  await ok(stack.with(maps({ a: "1" })).up({ ttl: "1h" }));
  await ok(stack.with().suspend({ message: "incident" }));
  await stack.expire();
  await edit(stack, "a", "x");
  const controller = await stack.start();
  await controller.says(/LeftAlone: The stack .* was suspended by .*"incident"/);
  await controller.says(/NotDestroyed: The stack has expired. .*suspended/);
  expect([await controller.metric("keelson_stack_left_alone", 'reason="suspended"'), await stack.values()]).toEqual([
    1,
    { a: "x" },
  ]);
  await ok(stack.with().resume());
  await controller.says(/: Destroyed/);
  expect(await stack.values()).toEqual({});
});

test.concurrent("a stack is left alone while it is locked, and after its run has failed", async () => {
  const stack = await reconciled();
  await ok(stack.with(maps({ a: "1", b: "1" })).up());
  const controller = await stack.start();
  const [asked, answered] = [latch(), latch()];
  const confirm = async () => (asked.open(), await answered, true);
  const run = stack.with(() => (maps({ a: "1", b: "2" })(), void broken())).up({ confirm });
  await asked;
  await edit(stack, "a", "x");
  await controller.says(/LeftAlone: It is locked by/);
  expect(await controller.metric("keelson_stack_left_alone", 'reason="locked"')).toBe(1);
  answered.open();
  await failure(run);
  await controller.says(/LeftAlone: Its last run \(revision 2, up\) has not succeeded/);
  expect(await stack.values()).toEqual({ a: "x", b: "2" });
  await ok(stack.with().rollback());
  await repairsOthers(stack);
});

test.concurrent(
  "a newer format, damaged state and state that unpacks to too much each stop only their own stack",
  async () => {
    const stack = await reconciled();
    const { namespace } = stack;
    const path = (name: string, kind: string) =>
      `/api/v1/namespaces/${namespace}/${kind}/${new Owner(namespace, name, "default").stateName}`;
    const names = ["newer", "newer-summary", "damaged", "huge"];
    await Promise.all([
      ok(stack.with(maps({ a: "1" })).up()),
      ...names.map((name) => ok(stack.with(maps({ [name]: "1" }), { name }).up())),
    ]);
    await api("PATCH", path("newer", "secrets"), { stringData: { head: '{"format":99}' } });
    await api("PATCH", path("newer-summary", "configmaps"), { data: { "summary.json": '{"format":99}' } });
    await api("PATCH", path("damaged", "secrets"), { stringData: { content: "rubbish" } });
    await api("PATCH", path("huge", "secrets"), {
      data: { content: gzipSync(Buffer.alloc(70_000_000)).toString("base64") },
    });
    await Promise.all(names.map((name) => edit(stack, name, "x")));
    const controller = await stack.start();
    await controller.says(/newer\/default: LeftAlone: .*has format 99/);
    await controller.says(/newer-summary\/default: LeftAlone: .*has format 99/);
    await controller.says(/damaged\/default: LeftAlone: .*is damaged/);
    await controller.says(/huge\/default: LeftAlone: .*more than the 64 MB/);
    expect(await controller.metric("keelson_stack_left_alone", 'reason="newer-format"')).toBe(2);
    await repairsOthers(stack);
    expect(await stack.values()).toEqual({ a: "1", ...Object.fromEntries(names.map((name) => [name, "x"])) });
  },
);

test.concurrent("an expired stack that a guard protects stays, with the guard's reason", async () => {
  const stack = await reconciled();
  await ok(stack.with(() => void new ConfigMap("a", { data: { value: "1" } }, { protect: true })).up({ ttl: "1h" }));
  await stack.expire();
  const controller = await stack.start();
  await controller.says(/NotDestroyed: .*protect/);
  await repairsOthers(stack);
});
