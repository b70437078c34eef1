import { ConfigMap, helm } from "keelson";
import { chartOf } from "@test-support/charts";
import { broken, failure, maps, ok, proxy, stateful, writes } from "@test-support/state";

/** A chart whose ConfigMap says whether it was rendered for an install. */
const release = (v: string) => {
  const data = `{value: "{{ .Values.v }} {{ .Release.IsInstall }}"}`;
  const template = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: ${data}\n`;
  new helm.v4.Chart("demo", { chart: chartOf({ "templates/settings.yaml": template }), values: { v } });
};

test.concurrent("an atomic up that fails goes back only with its targets", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1", fixed: "1" })).up());
  await stack.kubectl(["patch", "configmap", "fixed", "--patch", '{"data":{"value":"by hand"}}']);

  const program = () => void (maps({ a: "2", fixed: "2" })(), broken());
  const result = await stack.with(program).up({ atomic: true, targets: ["ConfigMap/a", "Deployment/broken"] });
  expect(await stack.values()).toEqual({ a: "1", fixed: "by hand" });
  expect(await stack.get("Deployment", "broken")).toBeUndefined();
  expect(result.warnings).toEqual(["The run failed, and its targets are back at revision 1."]);
});

test.concurrent("an atomic up removes what it created, even if an earlier run had meant to create it", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  const blocked = () => void (maps({ a: "1" })(), new ConfigMap("late", {}, { dependsOn: broken() }));
  await failure(stack.with(blocked).up());

  await failure(stack.with(() => void (maps({ a: "1", late: "2" })(), broken())).up({ atomic: true }));
  expect(await stack.values()).toEqual({ a: "1" });
});

test.concurrent("a targeted rollback leaves the outputs, and other charts installed", async () => {
  const stack = await stateful();
  const withChart = (v: string) => () => (maps({ a: "2" })(), release(v), { chart: "there" });
  await ok(stack.with(maps({ a: "1" })).up());
  await ok(stack.with(withChart("first")).up());

  const result = await ok(stack.with().rollback(1, { targets: ["ConfigMap/a"] }));
  await ok(stack.with(withChart("second")).up());
  expect(await stack.values()).toEqual({ a: "2", settings: "second false" });
  expect(result.outputs).toEqual({ chart: "there" });
});

test.concurrent.each(["failed", "targeted"])("a chart that a %s destroy removed is installed anew", async (how) => {
  const stack = await stateful();
  const program = (v: string) => () => void (maps({ stuck: "1" })(), release(v));
  await ok(stack.with(program("first")).up());
  const { kubeconfig } = await proxy((request) => (writes(request, "/stuck") ? { status: 400 } : "pass"));
  if (how === "failed") await failure(stack.with(undefined, { kubeconfig }).destroy());
  else await ok(stack.with().destroy({ targets: ["ConfigMap/settings"] }));
  expect(await stack.values()).toEqual({ stuck: "1" });

  await ok(stack.with(program("second")).up());
  expect(await stack.values()).toEqual({ stuck: "1", settings: "second true" });
});
