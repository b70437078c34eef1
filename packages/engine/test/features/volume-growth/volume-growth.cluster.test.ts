import { ConfigMap, Deployment, PersistentVolumeClaim, StatefulSet } from "keelson";
import { changes, claimSpec, expectSettled, failure, ok, other, workload } from "@test-support/objects";
import { type ProxiedRequest, api, isWrite, stateful } from "@test-support/state";

async function database(allowVolumeExpansion = true) {
  const stack = await stateful();
  const storageClassName = stack.name;
  const { provisioner } = await stack.get("StorageClass", "standard");
  await other(stack).create({
    kind: "StorageClass",
    metadata: { name: storageClassName },
    provisioner,
    allowVolumeExpansion,
  });
  const program = (size: string) => () => {
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec(size, { storageClassName }) }];
    const persistentVolumeClaimRetentionPolicy = { whenDeleted: "Delete" };
    new StatefulSet("db", {
      spec: workload(
        "db",
        {},
        { replicas: 2, serviceName: "db", volumeClaimTemplates, persistentVolumeClaimRetentionPolicy },
      ),
    });
  };
  const list = async (plural: string) =>
    (await api("GET", `/api/v1/namespaces/${stack.namespace}/${plural}`)).items as any[];
  const uids = async () =>
    [...(await list("pods")), ...(await list("persistentvolumeclaims"))].map(({ metadata }) => [
      metadata.uid,
      metadata.deletionTimestamp,
    ]);
  await ok(stack.with(program("1Gi")).up());
  const before = await uids();
  async function expectSize(size: string) {
    const { spec } = await stack.get("StatefulSet", "db");
    const claims = [...spec.volumeClaimTemplates, ...(await list("persistentvolumeclaims"))];
    expect(claims.map((claim) => claim.spec.resources.requests.storage)).toEqual([size, size, size]);
    expect(await uids()).toEqual(before);
    await expectSettled(stack, program(size));
  }
  return { stack, program, expectSize };
}

test.concurrent("the claims grow and no pod restarts; going back leaves them large", async () => {
  const { stack, program, expectSize } = await database();
  const result = await ok(stack.with(program("2Gi")).up());
  expect(changes(result)).toEqual(["update StatefulSet/db"]);
  expect(result.steps[0]!.effects).toMatchObject([
    { type: "grow", message: expect.stringContaining("data-db-0, data-db-1") },
  ]);
  await expectSize("2Gi");
  await ok(stack.with().rollback());
  await expectSize("2Gi");
});

test.concurrent("a class that can't expand is refused in the plan", async () => {
  const { stack, program, expectSize } = await database(false);
  for (const command of ["preview", "up"] as const)
    expect(await failure(stack.with(program("2Gi"))[command]())).toContain("doesn't allow expansion");
  await expectSize("1Gi");
});

test.concurrent("a run that dies at any of its writes is made good by the next", async () => {
  const { stack, program, expectSize } = await database();
  const isStep = (request: ProxiedRequest) =>
    isWrite(request) && !request.body.includes("dryRun") && /claims|statefulsets/.test(request.url);
  let last = 1;
  for (; ; last++) {
    const size = `${last + 1}Gi`;
    let count = 0;
    const died = await stack.killed(
      (via) => stack.with(program(size), via).up(),
      (request) => isStep(request) && ++count === last,
    );
    await ok(stack.with(program(size)).up());
    await expectSize(size);
    if (!died) break;
  }
  expect(last).toBeGreaterThan(4);
});

/** A database whose run died after it had deleted the StatefulSet, and before it could create it again. */
async function orphaned() {
  const made = await database();
  const { stack, program } = made;
  const isCreation = (request: ProxiedRequest) =>
    request.method === "POST" && isWrite(request) && request.url.includes("statefulsets");
  await stack.killed((via) => stack.with(program("2Gi"), via).up(), isCreation, { lands: false });
  expect(await stack.get("StatefulSet", "db")).toBeUndefined();
  return made;
}

test.concurrent("a StatefulSet is created again by a step of the plan, and not before consent", async () => {
  const { stack, program, expectSize } = await orphaned();
  expect(changes(await ok(stack.with(program("2Gi")).preview()))).toEqual(["create StatefulSet/db"]);
  expect(await failure(stack.with(program("2Gi")).up({ confirm: () => false }))).toContain("Cancelled");
  expect(await stack.get("StatefulSet", "db")).toBeUndefined();
  expect(changes(await ok(stack.with(program("2Gi")).up()))).toEqual(["create StatefulSet/db"]);
  await expectSize("2Gi");
});

test.concurrent("a rollback gives the pods their StatefulSet back too", async () => {
  const { stack, expectSize } = await orphaned();
  await ok(stack.with().rollback());
  await expectSize("2Gi");
});

test.concurrent(
  "the pods that a run has left without their StatefulSet go with it, and its claims are guarded",
  async () => {
    const { stack } = await orphaned();
    expect(await failure(stack.with().up({ maxDeletes: 1 }))).toContain("would also delete its claims");
    await ok(stack.with().destroy());
    expect((await api("GET", `/api/v1/namespaces/${stack.namespace}/pods`)).items).toEqual([]);
  },
);

test.concurrent.each(["rollback", "atomic"])("%s restores a setting, and leaves a grown claim large", async (how) => {
  const { stack } = await database();
  const program =
    (size: string, isBroken = false) =>
    () => {
      const claim = new PersistentVolumeClaim("files", { spec: claimSpec(size, { storageClassName: stack.name }) });
      const settings = new ConfigMap("settings", { data: { size } });
      if (isBroken)
        new Deployment("web", { spec: workload("web", { image: "NOT A NAME" }) }, { dependsOn: [claim, settings] });
    };
  await ok(stack.with(program("1Gi")).up({ allowDataLoss: true }));
  if (how === "atomic")
    expect((await stack.with(program("2Gi", true)).up({ atomic: true })).warnings.join()).toContain(
      "back at revision 2",
    );
  else {
    await ok(stack.with(program("2Gi")).up());
    await ok(stack.with().rollback());
  }
  expect((await stack.get("ConfigMap", "settings")).data.size).toBe("1Gi");
  expect((await stack.get("PersistentVolumeClaim", "files")).spec.resources.requests.storage).toBe("2Gi");
});

test.concurrent("labels of a claim template, the pod management policy and a wider selector stop no pod", async () => {
  const stack = await stateful();
  const program =
    (chart: string, more: object = {}) =>
    () => {
      const volumeClaimTemplates = [{ metadata: { name: "data", labels: { chart } }, spec: claimSpec() }];
      const template = { ...workload("db").template, metadata: { labels: { app: "db", heritage: "Helm" } } };
      const selector = { matchLabels: { app: "db", heritage: "Helm" } };
      new StatefulSet("db", { spec: { serviceName: "db", selector, template, volumeClaimTemplates, ...more } });
    };
  await ok(stack.with(program("1")).up());
  const { uid } = (await stack.get("Pod", "db-0")).metadata;
  for (const more of [{}, { podManagementPolicy: "Parallel" }, { selector: { matchLabels: { app: "db" } } }]) {
    expect(changes(await ok(stack.with(program("2", more)).up()))).toEqual(["update StatefulSet/db"]);
    expect((await stack.get("StatefulSet", "db")).spec).toMatchObject(more);
    await expectSettled(stack, program("2", more));
  }
  await ok(stack.with().rollback(2));
  expect((await stack.get("Pod", "db-0")).metadata).toMatchObject({
    uid,
    ownerReferences: [{ uid: (await stack.get("StatefulSet", "db")).metadata.uid }],
  });
  expect(await failure(stack.with(program("2", { serviceName: "other" })).preview())).toContain(
    "spec.serviceName cannot change",
  );
});
