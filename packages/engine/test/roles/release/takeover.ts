import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { helm, secret } from "keelson";
import { startRepository } from "@test-support/chart-repository";
import { failure, ok, scratchDirectory, testStack } from "@test-support/stacks";
import { chartOf, release, runHelm, settings } from "@test-support/helm";

const printing = (...keys: string[]) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n${keys.map((key, index) => `  k${index}: "{{ ${key} }}"\n`).join("")}`;
const printed = async (stack) => Object.values((await stack.get("ConfigMap", "settings")).data);

test.concurrent("a program's integers are printed as they are written", async () => {
  const stack = await testStack();
  const keys = [
    ".Values.build",
    "index .Values.list 1 `a.b,c=d`",
    ".Values.list | first",
    ".Values.ratio",
    ".Values.id",
  ];
  const chart = chartOf({ "templates/a.yaml": printing(...keys, ".Values.pin") });
  const values = { build: 20261230, list: [1, { "a.b,c=d": -3e9 }], ratio: 1.5, id: 2n ** 62n + 1n };
  await ok(stack.with(release(chart, { ...values, pin: secret(12345678) })).up());
  expect(await printed(stack)).toEqual(["20261230", "-3000000000", "1", "1.5", "4611686018427387905", "12345678"]);
  await ok(stack.with().forget(["Chart/demo"], { toHelm: true }));
  expect(await runHelm(stack, "get", "manifest", "demo")).toContain("4611686018427387905");
});

test.concurrent.each([
  ["--set", ["--set=a=20261230,b=-1000000"], { a: 20261230, b: -1000000 }, ["20261230", "-1000000"]],
  ["both ways", ["--set=a=20261230", "--set-json=b=7000000"], { a: 20261230, b: 7000000 }, ["20261230", "7e+06"]],
  ["text", ["--set=a=0644", "--set-string=b=20261230"], { a: "0644", b: "20261230" }, ["0644", "20261230"]],
  ["a small --set", ["--set=a=1,b=2,c=3"], { a: 1, b: 2, c: 3 }, ["1", "2", "int64"]],
])("numbers given as %s stay as Helm rendered them, also in a later upgrade", async (_title, flags, values, wanted) => {
  const stack = await testStack();
  const chart = chartOf({
    "templates/a.yaml": printing(".Values.a", ".Values.b", ...("c" in values ? ["kindOf .Values.c"] : [])),
  });
  await runHelm(stack, "install", "demo", chart, ...flags);
  await ok(stack.with(release(chart, values)).up({ adopt: true }));
  expect(await printed(stack)).toEqual(wanted);
  await ok(stack.with(release(chart, { ...values, other: true })).up());
  expect(await printed(stack)).toEqual(wanted);
});

test.concurrent("a takeover that doesn't give Helm's objects is refused", async () => {
  const stack = await testStack();
  const withSubchart = (text: string) =>
    chartOf({
      "templates/settings.yaml": settings,
      "charts/sub/Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
      "charts/sub/templates/a.yaml": `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sub}\ndata: {a: ${text}}\n`,
    });
  await runHelm(stack, "install", "demo", withSubchart("before"));
  const chart = withSubchart("after");
  expect(await failure(stack.with(release(chart)).up({ adopt: true }))).toMatch(/ConfigMap\/sub data.a\n.*force/s);
  expect((await stack.get("ConfigMap", "sub")).data).toEqual({ a: "before" });
  await ok(stack.with(release(chart)).preview({ adopt: true, forceConflicts: true }));

  const script = join(scratchDirectory(), "undo.sed");
  writeFileSync(script, "s/after/before/");
  const postRenderer = { command: "sed", args: ["-f", script] };
  await ok(stack.with(() => void new helm.v4.Chart("demo", { chart, postRenderer })).up({ adopt: true }));
  expect((await stack.get("ConfigMap", "sub")).data).toEqual({ a: "before" });
});

test.concurrent("a takeover doesn't upgrade to the latest version unasked", async () => {
  const [stack, repository] = await Promise.all([testStack(), startRepository()]);
  try {
    const chart = chartOf({ "templates/settings.yaml": settings });
    await runHelm(stack, "install", "demo", chart);
    repository.publish(chart, "2.0.0");
    const args = { chart: "demo", repositoryOpts: { repo: repository.url } };
    const latest = stack.with(() => void new helm.v4.Chart("demo", args));
    expect(await failure(latest.up({ adopt: true }))).toContain('Give the chart version: "1.2.3"');
    await ok(stack.with(() => void new helm.v4.Chart("demo", { ...args, version: "2.0.0" })).preview({ adopt: true }));
  } finally {
    repository.close();
  }
});
