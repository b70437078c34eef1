import { join } from "node:path";
import { ConfigMap, helm } from "keelson";
import { chartOf } from "../../../sources/test/support/charts";
import { broken, failure, maps, ok, proxy, scratchDirectory, stateful, uniqueName, writes } from "./support";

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

test.concurrent(
  "status fails if part of the program can't be resolved, and doesn't call that part undeclared",
  async () => {
    const stack = await stateful();
    await ok(stack.with(() => release("first")).up());
    const missing = join(scratchDirectory(), "missing");
    const result = await stack.with(() => void new helm.v4.Chart("demo", { chart: missing })).status();
    expect(result).toMatchObject({ ok: false, errors: [expect.stringContaining("missing")] });
    expect(result.steps.map(({ name, note }) => [name, note])).toEqual([["settings", undefined]]);
  },
);

test.concurrent("a saved plan that keeps an object is refused once that would be deleted", async () => {
  const [stack, plan] = [await stateful(), join(scratchDirectory(), "plan.json")];
  const kept = (retainOnDelete: boolean) => () => void new ConfigMap("a", { data: { value: "1" } }, { retainOnDelete });
  await ok(stack.with(kept(true)).up());
  expect((await ok(stack.with().preview({ savePlan: plan }))).steps).toMatchObject([{ retained: true }]);
  await ok(stack.with(kept(false)).up());

  expect(await failure(stack.with().up({ plan, maxDeletes: 1 }))).toContain("no longer holds");
  expect(await stack.values()).toEqual({ a: "1" });
});

test.concurrent("a destroy that looks in a namespace which doesn't exist says that it found no stack", async () => {
  const [stack, stateNamespace] = [await stateful(), uniqueName("typo")];
  const { warnings } = await ok(stack.with(undefined, { stateNamespace }).destroy());
  expect(warnings).toEqual([expect.stringContaining(`no state in the namespace ${stateNamespace}`)]);
});

test.concurrent("an async listener that rejects is a warning", async () => {
  const stack = await stateful();
  const onEvent = () => Promise.reject(new Error("the chat is down"));
  const { warnings } = await ok(stack.with(maps({ a: "1" }), { onEvent }).up());
  expect(warnings).toEqual(["The onEvent listener threw: the chat is down"]);
});
