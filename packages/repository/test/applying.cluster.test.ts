import { BIN } from "@test-support/project";
import { api, latch, proxy, until, writes } from "@test-support/state";
import { allChanges, map, read, repository } from "@test-support/repository";

const BROKEN = `new k.Pod("broken", { spec: { containers: [{ name: "a", image: "NOT A NAME" }] } });`;

test.concurrent("a failure stops its readers, and the others finish", async () => {
  const repo = await repository({
    source: `outputs.x = "1"; ${BROKEN}`,
    reader: `outputs.x = "1"; ${map("reader", read("source", "x"))}`,
    last: map("last", read("reader", "x")),
    other: map("other"),
  });
  const { stacks } = await repo.json("up", "--all");
  expect(Object.fromEntries(stacks.map(({ name, diagnostics }) => [name, diagnostics[0]?.code]))).toEqual({
    source: "not-ready",
    reader: "skipped",
    last: "skipped",
    other: undefined,
  });
  expect([await repo.value("reader"), await repo.value("other")]).toEqual([undefined, "1"]);
  repo.edit({ source: `outputs.x = "1"; ${map("source")}` });
  await repo.succeeds("up", "--all", "--yes");
  expect(await repo.value("last")).toBe("1");
});

test.concurrent("independent stacks run side by side, and two runs take turns", async () => {
  const repo = await repository({ a: map("a"), b: map("b") });
  const [a, b] = [latch(), latch()];
  // Neither write gets through until the other has been sent.
  const route = await proxy(async (request) => {
    if (writes(request, "/a")) await (a.open(), b);
    if (writes(request, "/b")) await (b.open(), a);
  });
  const runs = await Promise.all([0, 1].map(() => repo.succeeds("up", "--all", "--kubeconfig", route.kubeconfig)));
  expect(runs.flatMap(allChanges).sort()).toEqual(["a: create ConfigMap/a", "b: create ConfigMap/b"]);
});

test.concurrent("Ctrl-C saves and unlocks every stack, and the next run finishes the work", async () => {
  const waiting = (name: string) => `outputs.x = "1"; ${map(name, '"1"', "{ waitUntil: () => false }")}`;
  const repo = await repository({ a: waiting("a"), b: waiting("b"), c: map("c", read("a", "x")) });
  const { child, ended } = repo.launch("up", "--all");
  await until(async () => (await repo.value("a")) && repo.value("b"));
  child.kill("SIGINT");
  expect(await ended).toMatchObject({
    code: 1,
    err: expect.stringMatching(/a\/default: Interrupted.*c\/default: Interrupted/s),
  });
  expect((await api("GET", `/apis/coordination.k8s.io/v1/namespaces/${repo.namespace}/leases`)).items).toEqual([]);
  repo.edit({ a: `outputs.x = "1"; ${map("a")}`, b: map("b") });
  expect(allChanges(await repo.succeeds("up", "--all"))).toContain("c: create ConfigMap/c");
});

test.concurrent("a deletion that the review has not shown needs its own consent", async () => {
  const repo = await repository({
    a: `outputs.x = "1"; ${map("a")}`,
    b: `${map("b", read("a", "x"))} ${map("immutable").replace("{ data", "{ immutable: true, data").replace('"1"', 'k.ConfigMap.get("x", "NS/outside").data.value')}`,
  });
  const outside = `/api/v1/namespaces/${repo.namespace}/configmaps`;
  await api("POST", outside, { metadata: { name: "outside" }, data: { value: "1" } });
  await repo.succeeds("up", "--all");
  repo.edit({ a: `outputs.x = "2"; ${map("a", '"2"')}` });
  const route = await proxy(
    async (request) =>
      void (writes(request, "/a") && (await api("PATCH", `${outside}/outside`, { data: { value: "2" } }))),
  );
  expect(await repo.fails("up", "--all", "--kubeconfig", route.kubeconfig)).toContain(
    "This would delete or replace 1 object",
  );
  expect([await repo.value("a"), await repo.value("immutable")]).toEqual(["2", "1"]);
});

test.concurrent(
  "on a terminal, a plan that has changed meanwhile is shown again, but not for a timestamp",
  async () => {
    const repo = await repository({
      a: map("a", 'new k.Config().get("value") ?? "1"'),
      b: map("b", "String(Date.now())"),
    });
    const command = `${process.execPath} ${BIN} up --all`;
    const { child, printed, ended } = repo.start("script", ["-qec", command, "/dev/null"], { CI: "true" });
    const asked = () => printed.out.split("Apply?").length - 1;
    await until(() => asked() === 1);
    repo.settings("config: { value: edited }");
    child.stdin.write("y\n");
    await until(() => asked() === 2);
    expect([await repo.value("a"), printed.out]).toEqual([undefined, expect.stringContaining("Something has changed")]);
    child.stdin.write("y\n");
    expect([(await ended).code, asked(), await repo.value("a")]).toEqual([0, 2, "edited"]);
  },
);
