import { execSync } from "node:child_process";
import { ConfigMap, helm } from "keelson";
import { changes, failure, liveObject, ok, testStack, uniqueName } from "@test-support/stacks";
import { chartOf, managers, release, settings, yamlOf } from "@test-support/helm";
import { testKubeconfig } from "@test-support/deployable";

/** A chart whose `crds/` has a kind with these fields, and an object of that kind. */
function bundling(group: string, fields: string[], { name = "demo", version = "1.0.0" } = {}) {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: "string" }]));
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } };
  const spec = {
    group,
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  };
  return chartOf({
    "Chart.yaml": `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
    "crds/widget.yaml": yamlOf({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `widgets.${group}` },
      spec,
    }),
    "templates/widget.yaml": `apiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: {{ .Release.Name }} }\n`,
  });
}
const newGroup = () => `${uniqueName("g")}.example.com`;
const fieldsOf = async (group: string) =>
  Object.keys(
    (await liveObject("CustomResourceDefinition", `widgets.${group}`)).spec.versions[0].schema.openAPIV3Schema
      .properties.spec.properties,
  );
const charts = (byName: Record<string, string>) => () =>
  Object.entries(byName).forEach(([name, chart]) => new helm.v4.Chart(name, { chart }));

test.concurrent("what a stack has left, it takes back, and another stack doesn't", async () => {
  const stack = await testStack();
  const group = newGroup();
  const kept = chartOf({
    "templates/s.yaml":
      "apiVersion: v1\nkind: Secret\nmetadata: {name: db, annotations: {helm.sh/resource-policy: keep}}\n",
  });
  const deployed = stack.with(charts({ a: bundling(group, ["x"]), kept }));
  await ok(deployed.up());
  await ok(deployed.destroy());
  const other = await testStack({ namespace: stack.namespace });
  expect(await failure(other.with(charts({ kept })).up())).toContain("It already exists");
  const again = await ok(deployed.up());
  expect(again.steps.filter(({ op }) => op === "update").map(({ note }) => note)).toEqual(
    Array(2).fill("taken back: the stack had left it"),
  );
  expect(changes(await ok(deployed.preview()))).toEqual([]);
});

test.concurrent.each<[string, (stack) => Promise<unknown>]>([
  ["forgotten", (stack) => ok(stack.with().forget(["ConfigMap/a"]))],
  [
    "deployed by kubectl since",
    async (stack) => {
      await ok(stack.with().destroy());
      await stack.kubectl(
        ["apply", "-f", "-"],
        yamlOf({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { by: "kubectl" } }),
      );
    },
  ],
])("an object that was %s is not taken back", async (_, leave) => {
  const stack = await testStack();
  const deployed = stack.with(() => void new ConfigMap("a", { data: { v: "1" } }, { retainOnDelete: true }));
  await ok(deployed.up());
  await leave(stack);
  await stack.with().destroy();
  expect(await failure(deployed.up())).toContain("It already exists");
});

test.concurrent("forget takes a chart by its type and name, and lets go of the fields", async () => {
  const stack = await testStack();
  const deployed = stack.with(release(chartOf({ "templates/settings.yaml": settings }), { v: 1 }));
  await ok(deployed.up());
  expect(changes(await ok(deployed.preview({ targets: ["Chart/demo"] })))).toEqual([]);
  expect(changes(await ok(stack.with().forget(["Chart/demo"])))).toEqual(["delete ConfigMap/settings"]);
  const left = await stack.get("ConfigMap", "settings");
  expect([left.data, JSON.stringify(left).includes("keelson")]).toEqual([{ v: "1" }, false]);
  await stack.kubectl(["apply", "--server-side", "-f", "-"], settings.replace("{{ .Values.v }}", "2"));
  expect(managers(await stack.get("ConfigMap", "settings"))).toContain("kubectl");
  expect(await failure(stack.with().forget(["Chart/demo"]))).toContain("names nothing");
});

test.concurrent.each(["before the plan", "after the plan"])(
  "an object that is marked as kept %s stays",
  async (when) => {
    const stack = await testStack();
    await ok(stack.with(release(chartOf({ "templates/settings.yaml": settings }))).up());
    const mark = async () =>
      Boolean(await stack.kubectl(["annotate", "configmap", "settings", "helm.sh/resource-policy=keep"]));
    if (when === "before the plan") await mark();
    await ok(stack.with(release(chartOf({}))).up(when === "after the plan" ? { confirm: mark, maxDeletes: 1 } : {}));
    expect((await stack.get("ConfigMap", "settings")).metadata.annotations).toEqual({
      "helm.sh/resource-policy": "keep",
    });
  },
);

test.concurrent("two releases of a stack share a CRD, in its newest form, whichever of them stays", async () => {
  const stack = await testStack();
  const group = newGroup();
  const [older, newer] = [bundling(group, ["x"], { name: "a" }), bundling(group, ["x", "y"], { name: "b" })];
  await ok(stack.with(charts({ older, newer })).up());
  expect(await fieldsOf(group)).toEqual(["x", "y"]);
  expect(changes(await ok(stack.with(charts({ older, newer })).preview()))).toEqual([]);
  const alone = await ok(stack.with(charts({ older })).up());
  expect([changes(alone), alone.warnings]).toEqual([
    ["delete Widget/newer"],
    [expect.stringContaining("lacks the field spec.y of v1")],
  ]);
  await ok(stack.with().destroy());
  expect(await fieldsOf(group)).toEqual(["x", "y"]);
});

test.concurrent("a release may depend on one that brings the same CRD", async () => {
  const stack = await testStack();
  const group = newGroup();
  const [older, newer] = [bundling(group, ["x"]), bundling(group, ["x", "y"], { version: "2.0.0" })];
  const program = () =>
    void new helm.v4.Chart("b", { chart: newer }, { dependsOn: new helm.v4.Chart("a", { chart: older }) });
  await ok(stack.with(program).up());
  expect(await fieldsOf(group)).toEqual(["x", "y"]);
});

test.concurrent("two stacks install the same CRD, even at once, and neither deletes it", async () => {
  const group = newGroup();
  const [first, second, third] = await Promise.all([testStack(), testStack(), testStack()]);
  const program = charts({ w: bundling(group, ["x"]) });
  // The second plans while there is none, and finds it there when it writes.
  await ok(second.with(program).up({ confirm: async () => (await ok(first.with(program).up())).ok }));
  expect(changes(await ok(second.with(program).preview()))).toEqual([]);
  const later = await ok(third.with(charts({ w: bundling(group, ["x", "y"]) })).up());
  expect(later.warnings).toEqual([expect.stringMatching(/belongs to the stack .* lacks the field spec.y/)]);
  await ok(first.with().destroy());
  await ok(second.with(program).status());
  expect(await fieldsOf(group)).toEqual(["x"]);
});

test.concurrent("a later chart may drop a field, and an earlier one only when that is allowed", async () => {
  const stack = await testStack();
  const group = newGroup();
  const version = (number: number, ...fields: string[]) =>
    stack.with(charts({ w: bundling(group, fields, { version: `${number}.0.0` }) }));
  await ok(version(9, "x").up());
  await ok(version(10, "y").up());
  expect((await ok(version(9, "x").up())).warnings).toEqual([expect.stringContaining("is from 9.0.0, not 10.0.0")]);
  await ok(stack.with().rollback(1));
  expect(await fieldsOf(group)).toEqual(["y"]);
  expect((await ok(version(9, "x").up({ allowDataLoss: true }))).warnings).toEqual([
    expect.stringContaining("It is downgraded"),
  ]);
  expect(await fieldsOf(group)).toEqual(["x"]);
});

test.concurrent("the printed command drops the record of the adopted release, and of no other", async () => {
  const [stack, namesake] = [await testStack(), await testStack()];
  const shell = (line: string) => execSync(line, { env: { ...process.env, KUBECONFIG: testKubeconfig() } }).toString();
  const chart = chartOf({ "templates/a.yaml": "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }" });
  for (const { namespace } of [stack, namesake]) shell(`helm install web ${chart} --namespace ${namespace}`);
  const { warnings } = await ok(stack.with(() => void new ConfigMap("a")).up({ adopt: true }));
  shell(/kubectl .*/.exec(warnings[0])![0]);
  expect([stack, namesake].map(({ namespace }) => shell(`helm list --short --namespace ${namespace}`))).toEqual([
    "",
    "web\n",
  ]);
});
