import { api, until, useHelm } from "@test-support/state";
import { allChanges, map, read, repository } from "@test-support/repository";

beforeAll(() => useHelm(4));

const CHART = {
  "chart/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
  "chart/templates/all.yaml": `apiVersion: v1
kind: Secret
metadata: { name: charted }
stringData: { password: {{ randAlphaNum 20 | quote }} }
---
apiVersion: batch/v1
kind: Job
metadata: { name: install, annotations: { helm.sh/hook: "pre-install,pre-delete" } }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: a, image: "localhost/busybox:1", command: ["true"] }] } } }
`,
};

/** A component with a generated password, config that restarts its pods and a protected object, and a chart. */
const database = (setting = "1") => `
  const parent = new k.ComponentResource("test:index:Database", "db");
  const password = new k.random.RandomPassword("db", { length: 20 }, { parent }).result;
  const secret = new k.Secret("db", { stringData: { password } }, { parent, protect: true });
  const config = new k.ConfigMap("db", { data: { value: "${setting}" } }, { parent });
  new k.Deployment("db", { spec: { selector: { matchLabels: { a: "b" } }, template: { metadata: { labels: { a: "b" } }, spec: {
    containers: [{ name: "a", image: "localhost/busybox:1", envFrom: [{ configMapRef: { name: config.metadata.name } }, { secretRef: { name: secret.metadata.name } }] }] } } } }, { parent });
  new k.helm.v4.Chart("charted", { chart: __dirname + "/../../chart" });`;

type Repository = Awaited<ReturnType<typeof repository>>;

/** All that users would notice a change of. */
async function essentials({ get, namespace }: Repository) {
  const objects = await Promise.all([
    get("Secret", "db"),
    get("Secret", "charted"),
    get("ConfigMap", "db"),
    get("Deployment", "db"),
    get("Job", "install"),
  ]);
  const { items: pods } = await api("GET", `/api/v1/namespaces/${namespace}/pods`);
  return [...objects, ...pods].map(({ metadata, data, spec }) => ({ uid: metadata.uid, data, spec }));
}

async function expectOwnedBy(repo: Repository, name: string): Promise<void> {
  expect(allChanges(await repo.succeeds("preview", "--all", "--verify"))).toEqual([]);
  const { metadata } = await repo.get("ConfigMap", "db");
  expect([metadata.annotations["keelson/owner"], metadata.managedFields.map(({ manager }) => manager)]).toEqual([
    `${repo.namespace}/${name}/default`,
    [`keelson/${name}/default`],
  ]);
}

test.concurrent("move restarts nothing, and both sides refuse until their programs match", async () => {
  const repo = await repository({ shop: database() + map("shop"), data: map("data") }, CHART);
  await repo.succeeds("up", "--all");
  const before = await essentials(repo);
  expect(await repo.fails("move", "nothing", "--from", "shop", "--to", "data")).toContain("names nothing");
  await repo.succeeds("move", "Database/db", "Chart/charted", "--from", "shop", "--to", "data");
  expect(await repo.fails("up", "stacks/shop", "--yes")).toContain("have been moved to NS/data/default");
  expect(await repo.fails("up", "stacks/data", "--yes")).toContain("doesn't declare them yet");
  expect(await repo.fails("up", "--all", "--yes")).toMatch(/doesn't declare them yet.*have been moved to/s);
  expect(await repo.fails("destroy", "stacks/data", "--yes")).toContain("protect");

  repo.edit({ shop: map("shop"), data: database() + map("data") });
  expect(allChanges(await repo.succeeds("up", "--all"))).toEqual([]);
  expect(await essentials(repo)).toEqual(before);
  await expectOwnedBy(repo, "data");
  repo.edit({ data: database("2") + map("data") });
  expect(allChanges(await repo.succeeds("up", "--all"))).toEqual([
    "data: update ConfigMap/db",
    "data: update Deployment/db",
  ]);
});

test.concurrent("up --all plans a move for what leaves one program and enters a new one", async () => {
  const repo = await repository({ shop: database() + map("shop") }, CHART);
  await repo.succeeds("up", "--all");
  const before = await essentials(repo);
  repo.edit({ shop: map("shop", read("data", "x")), data: `outputs.x = "1"; ${database()}` });
  const preview = await repo.succeeds("preview", "--all", "--save-plan", "a.plan");
  expect(preview.summary).toMatchObject({ create: 0, replace: 0, delete: 0 });
  expect(preview.stacks[0].steps.find(({ kind }) => kind === "Deployment")).toMatchObject({
    note: "moved from shop/default",
    changes: [],
  });
  expect(allChanges(await repo.succeeds("up", "--all", "--plan", "a.plan"))).toEqual(allChanges(preview));
  expect(await essentials(repo)).toEqual(before);
  await expectOwnedBy(repo, "data");
});

test.concurrent("rename keeps the history, and the old name refuses", async () => {
  const repo = await repository({ shop: `outputs.x = "1"; ${database()}`, reader: map("r", read("shop", "x")) }, CHART);
  await repo.succeeds("up", "--all");
  repo.edit({ shop: `outputs.x = "1"; ${database("2")}` });
  await repo.succeeds("up", "stacks/shop");
  const before = await essentials(repo);
  expect(await repo.fails("rename", "shop", "reader")).toContain("There is a stack NS/reader/default already");
  expect((await repo.succeeds("rename", "shop", "store")).warnings.join()).toContain("reader/default");
  expect(await repo.fails("up", "stacks/shop", "--yes")).toContain("has been renamed to NS/store/default");

  repo.remove("stacks/shop");
  repo.edit({ store: `outputs.x = "1"; ${database("2")}`, reader: map("r", read("store", "x")) });
  const up = await repo.succeeds("up", "--all");
  expect([allChanges(up), up.warnings]).toEqual([[], []]);
  expect(await essentials(repo)).toEqual(before);
  await expectOwnedBy(repo, "store");

  await repo.succeeds("rename", "store", `${repo.namespace}-state/store/default`);
  repo.write("stacks/store/keelson.yaml", "stateNamespace: NS-state");
  await repo.succeeds("rollback", "stacks/store", "1");
  expect(await repo.value("db")).toBe("1");
  expect((await essentials(repo)).slice(0, 2)).toEqual(before.slice(0, 2));
});

test.concurrent("a stack whose program has been pasted into another, and deleted, is joined with move", async () => {
  const repo = await repository({ shop: database(), data: map("data") }, CHART);
  await repo.succeeds("up", "--all");
  const before = await essentials(repo);
  repo.remove("stacks/shop");
  repo.edit({ data: database() + map("data") });
  expect(await repo.fails("up", "--all", "--yes")).toContain("keelson move");
  await repo.succeeds("move", "*", "--from", "shop", "--to", "data");
  await repo.succeeds("destroy", "--name", "shop", "--yes");
  expect(allChanges(await repo.succeeds("up", "--all"))).toEqual([]);
  expect(await essentials(repo)).toEqual(before);
});

test.concurrent(
  "objects with only a name, an automatic one or a manager of their own, and patches, move there and back",
  async () => {
    const parts = `new k.Namespace("NS-inner"); new k.ServiceAccount("bare"); ${map("own", '"1"', '{ fieldManager: "mine" }')}
    ${map("auto", '"a"', "{ autoName: true }")} new k.ConfigMap("generated", { metadata: { generateName: "generated-" } });
    new k.core.v1.ServiceAccountPatch("default", { metadata: { name: "default", labels: { a: "b" } } });`;
    const repo = await repository({ a: parts + map("a"), b: map("b") });
    await until(() => repo.get("ServiceAccount", "default"));
    await repo.succeeds("up", "--all");
    for (const [from, to] of ["ab", "ba"]) {
      repo.edit({ [from]: map(from), [to]: parts + map(to) });
      expect((await repo.succeeds("preview", "--all")).summary).toMatchObject({ create: 0, update: 6, delete: 0 });
      await repo.succeeds("up", "--all");
      const { metadata } = await repo.get("ServiceAccount", "bare");
      expect(metadata.managedFields.map(({ manager, operation }) => [manager, operation])).toEqual([
        [`keelson/${to}/default`, "Apply"],
      ]);
    }
    repo.edit({ a: parts.replace('a: "b"', 'a: "c"').replace('"1"', '"2"') + map("a") });
    await repo.succeeds("up", "--all");
    expect([await repo.value("own"), (await repo.get("ServiceAccount", "default")).metadata.labels]).toEqual([
      "2",
      { a: "c" },
    ]);
  },
);

test.concurrent("a rollback of either stack leaves moved objects where they are", async () => {
  const repo = await repository({ a: map("a") + map("moved"), b: map("b") });
  await repo.succeeds("up", "--all");
  repo.edit({ a: map("a", '"2"'), b: map("b", '"2"') + map("moved", '"2"') });
  await repo.succeeds("up", "--all");
  for (const name of "ab") await repo.succeeds("rollback", `stacks/${name}`, "1", "--yes");
  expect(await Promise.all(["a", "b", "moved"].map((name) => repo.value(name)))).toEqual(["1", "1", "2"]);
  expect((await repo.get("ConfigMap", "moved")).metadata.annotations["keelson/owner"]).toBe(
    `${repo.namespace}/b/default`,
  );
  await repo.succeeds("destroy", "stacks/a", "--yes");
  expect(await repo.value("moved")).toBe("2");
});
