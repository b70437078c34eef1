import { ConfigMap, Deployment, Namespace, PersistentVolume, PersistentVolumeClaim, StatefulSet } from "keelson";
import {
  NO_WAIT,
  asManager,
  changes,
  claimSpec,
  customKind,
  declare,
  deploy,
  failure,
  liveObject,
  ok,
  other,
  ownerReference,
  testStack,
  uidOf,
  until,
  workload,
} from "@test-support/objects";

const nothing = () => {};
const LOSS = { allowDataLoss: true, ...NO_WAIT };

async function stackWithNamespace() {
  const stack = await testStack();
  const namespace = `${stack.name}-own`;
  return { stack, namespace, metadata: { namespace }, them: asManager("someone", namespace) };
}

test.concurrent("a namespace that holds something declared, retained or protected never goes", async () => {
  const { stack, namespace, metadata } = await stackWithNamespace();
  const declared = () => void new ConfigMap("declared", { metadata });
  await deploy(stack, () => {
    new Namespace(namespace);
    declared();
    new PersistentVolumeClaim("data", { metadata, spec: claimSpec() }, { retainOnDelete: true });
    new ConfigMap("guarded", { metadata }, { protect: true });
  });
  const errors = await failure(stack.with(declared).up(LOSS));
  for (const line of ["declared (still declared)", "data (retained)", "guarded (protected)"])
    expect(errors).toContain(`${namespace}/${line}`);
  expect(await failure(stack.with().destroy(LOSS))).toContain("data (retained)");
  expect(await failure(stack.with().destroy({ ...LOSS, targets: [`Namespace/${namespace}`] }))).toContain(
    "declared (still in the stack)",
  );
  expect((await liveObject("Namespace", namespace)).status.phase).toBe("Active");
});

test.concurrent(
  "a namespace with other people's objects goes only by leave; ours and their children don't count",
  async () => {
    const { stack, namespace, metadata, them } = await stackWithNamespace();
    const shared = () => void new ConfigMap("handed-over", { metadata });
    await ok(
      stack
        .with(
          () => void [new Namespace(namespace), shared(), new Deployment("web", { metadata, spec: workload("web") })],
        )
        .up(),
    );
    await them.create({ kind: "Secret", metadata: { name: "theirs" } });
    await ok(stack.with(shared, { stack: "new" }).up({ adopt: true }));
    const errors = await failure(stack.with().destroy());
    expect(
      errors
        .split("\n")
        .filter((line) => line.startsWith("  "))
        .sort(),
    ).toEqual([`  ConfigMap ${namespace}/handed-over`, `  Secret ${namespace}/theirs`]);
    expect(await liveObject("Deployment", "web", namespace)).toBeDefined();
    await ok(stack.with().destroy(LOSS));
    expect((await liveObject("Namespace", namespace))?.status.phase).not.toBe("Active");
  },
);

test.concurrent("a namespace that gains an object after the plan stays", async () => {
  const { stack, namespace, them } = await stackWithNamespace();
  await deploy(stack, () => void new Namespace(namespace));
  const confirm = () => them.create({ kind: "ConfigMap", metadata: { name: "late" } }).then(() => true);
  expect(await failure(stack.with().destroy({ confirm }))).toContain(`ConfigMap ${namespace}/late`);
  expect((await liveObject("Namespace", namespace)).status.phase).toBe("Active");
});

test.concurrent("a CRD stays while instances are declared, and goes with other people's only by leave", async () => {
  const stack = await testStack();
  const { kind, definition, instance } = customKind();
  const ours = () => void declare(instance("ours"));
  await deploy(stack, () => void [declare(definition), ours()]);
  await other(stack).create(instance("theirs"));
  expect(await failure(stack.with(ours).up(LOSS))).toContain("ours (still declared)");
  expect(await failure(stack.with(nothing).up())).toMatch(
    /not this stack's:\n {2}\w+ \S+\/theirs\nIf that data may go/,
  );
  expect(await stack.get(kind, "ours")).toBeDefined();
  await ok(stack.with(nothing).up({ allowDataLoss: true, maxDeletes: 2 }));
  expect(await liveObject(definition.kind, definition.metadata.name)).toBeUndefined();
});

test.concurrent("an owner stays while a declared object descends from it, even through someone else's", async () => {
  const stack = await testStack();
  const child = () => void new ConfigMap("child", {});
  await deploy(stack, () => void [new ConfigMap("root", {}), child()]);
  const root = ownerReference(await stack.get("ConfigMap", "root"));
  const middle = await other(stack).create({ kind: "Secret", metadata: { name: "middle", ownerReferences: [root] } });
  const setOwners = (...ownerReferences: object[]) =>
    other(stack).patch("ConfigMap", "child", { metadata: { ownerReferences } });
  await setOwners(ownerReference(middle));
  expect(await failure(stack.with(child).up(LOSS))).toContain("child (still declared)");
  expect(await failure(stack.with(child).up({ targets: ["ConfigMap/root"] }))).toContain("child (still declared)");
  expect(await failure(stack.with().destroy({ targets: ["ConfigMap/root"] }))).toContain("child (still in the stack)");

  await setOwners(
    ownerReference(middle),
    ownerReference(await other(stack).create({ kind: "Secret", metadata: { name: "lasting" } })),
  );
  await deploy(stack, child, ["delete ConfigMap/root"]);
});

test.concurrent("an owner goes in the run that frees its dependent", async () => {
  const stack = await testStack();
  await deploy(stack, () => {
    const { name, uid } = new ConfigMap("root", {}).metadata;
    new ConfigMap("child", { metadata: { ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name, uid }] } });
  });
  const uid = await uidOf(stack, "ConfigMap", "child");
  await deploy(stack, () => void new ConfigMap("child", {}), ["delete ConfigMap/root", "update ConfigMap/child"]);
  expect(await uidOf(stack, "ConfigMap", "child")).toBe(uid);
});

test.concurrent(
  "up prunes a claim, or anything that a claim descends from, only by leave; destroy needs none",
  async () => {
    const stack = await testStack();
    await deploy(
      stack,
      () => void [new ConfigMap("root", {}), new PersistentVolumeClaim("own", { spec: claimSpec() })],
    );
    const below = (owner: any, name: string) => ({ name, ownerReferences: [ownerReference(owner)] });
    const middle = await other(stack).create({
      kind: "Secret",
      metadata: below(await stack.get("ConfigMap", "root"), "middle"),
    });
    await other(stack).create({ kind: "PersistentVolumeClaim", metadata: below(middle, "far"), spec: claimSpec() });
    const errors = await failure(stack.with(nothing).up());
    expect(errors).toMatch(/own: Deleting it would destroy its data.*--allow-data-loss/);
    expect(errors).toMatch(/root: Deleting it would also delete these volumes:\n {2}PersistentVolumeClaim \S+\/far/);
    await ok(stack.with().destroy());
    expect(await stack.get("PersistentVolumeClaim", "own")).toBeUndefined();
  },
);

test.concurrent("a claim stays while its deletion would reclaim a declared volume", async () => {
  const stack = await testStack();
  const volume = () =>
    void new PersistentVolume(stack.name, {
      spec: {
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        persistentVolumeReclaimPolicy: "Delete",
        csi: { driver: "disks.example.com", volumeHandle: "1" },
      },
    });
  const claim = () =>
    new PersistentVolumeClaim("data", { spec: claimSpec("1Gi", { storageClassName: "", volumeName: stack.name }) });
  await ok(stack.with(volume).up());
  await ok(stack.with(() => void [volume(), claim()]).up());
  expect(await failure(stack.with(volume).up(LOSS))).toContain(`PersistentVolume ${stack.name} (still declared)`);
});

test.concurrent.each(["Delete", "Retain"])(
  "a StatefulSet whose claims' policy is %s is scaled down and pruned accordingly",
  async (policy) => {
    const stack = await testStack();
    const program = (replicas: number) => () => {
      const persistentVolumeClaimRetentionPolicy = { whenDeleted: policy, whenScaled: policy };
      const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec() }];
      new StatefulSet("db", {
        spec: workload(
          "db",
          {},
          { replicas, podManagementPolicy: "Parallel", volumeClaimTemplates, persistentVolumeClaimRetentionPolicy },
        ),
      });
    };
    await ok(stack.with(program(2)).up(NO_WAIT));
    for (const name of ["data-db-0", "data-db-1"])
      await until(
        async () =>
          (await stack.get("PersistentVolumeClaim", name))?.metadata[policy === "Delete" ? "ownerReferences" : "uid"],
      );
    const lost = async (next: () => unknown) => (await stack.with(next).preview()).errors.join().match(/data-db-\d/g);
    expect(await lost(program(3))).toBeNull();
    expect(await lost(program(1))).toEqual(policy === "Delete" ? ["data-db-1"] : null);
    expect(await lost(nothing)).toEqual(policy === "Delete" ? ["data-db-0", "data-db-1"] : null);
  },
);

test.concurrent(
  "finalised instances go before their operator, and a stuck finalizer is named, never stripped",
  async () => {
    const stack = await testStack();
    const { kind, definition, instance } = customKind();
    await deploy(stack, () => {
      new Deployment("operator", { spec: workload("operator", {}, { replicas: 0 }) });
      declare(definition);
      declare(instance("t"));
    });
    await other(stack).patch(kind, "t", { metadata: { finalizers: ["example.com/cleanup"] } });
    expect(await failure(stack.with().destroy({ timeout: "1s" }))).toContain(
      "held by the finalizer example.com/cleanup",
    );
    expect((await stack.get(kind, "t")).metadata.finalizers).toEqual(["example.com/cleanup"]);
    expect((await stack.get("Deployment", "operator")).metadata.deletionTimestamp).toBeUndefined();

    stack.events.length = 0;
    const destroying = stack.with().destroy();
    await until(async () => stack.events.some((event) => event.type === "step" && event.state === "waiting"));
    await other(stack).patch(kind, "t", { metadata: { finalizers: null } });
    expect(changes(await ok(destroying))).toHaveLength(3);
  },
);

test.concurrent("an object that is terminating is awaited, and then made anew", async () => {
  const stack = await testStack();
  const program = () => void new ConfigMap("c", { data: { a: "1" } });
  await deploy(stack, program);
  await other(stack).patch("ConfigMap", "c", { metadata: { finalizers: ["example.com/slow"] } });
  await other(stack).delete("ConfigMap", "c");
  expect(await failure(stack.with(program).status())).toContain("It is being deleted");
  expect(await failure(stack.with(program).up({ timeout: "1s" }))).toContain("example.com/slow");
  const confirm = () =>
    other(stack)
      .patch("ConfigMap", "c", { metadata: { finalizers: null } })
      .then(() => true);
  await deploy(stack, program, ["create ConfigMap/c"], { confirm });
});

test.concurrent("a namespace that is terminating is awaited if it is ours, and is an error if not", async () => {
  const { stack, namespace, metadata, them } = await stackWithNamespace();
  const inside = () => void new ConfigMap("c", { metadata });
  const program = () => void [new Namespace(namespace), inside()];
  await deploy(stack, program);
  await them.create({ kind: "Secret", metadata: { name: "slow", finalizers: ["example.com/slow"] } });
  await them.delete("Namespace", namespace);
  const guest = stack.with(() => void new ConfigMap("guest", { metadata }), { stack: "guest" });
  expect(await until(async () => (await guest.preview()).errors[0])).toContain(
    `The namespace ${namespace} is being deleted`,
  );
  const confirm = () => them.patch("Secret", "slow", { metadata: { finalizers: null } }).then(() => true);
  await deploy(stack, program, ["create ConfigMap/c", `create Namespace/${namespace}`], { confirm });
});
