import * as core from "@keelson/core";
import { ComponentResource, GeneratedSecret, Provider, StackReference, mergeOptions, output } from "@keelson/core";
import { inProgram, object, valueOf } from "./support";

const optionsOf = (resource) => core.getDeclaration(resource)!.options;

test("arguments are copied, and the instances of plain classes among them become records", () => {
  class Labels {
    app = output("web");
  }
  const data = { a: "1" };
  const inputs = inProgram(() => object("a", { data, metadata: { labels: new Labels() } })).getInputs();
  data.a = "2";
  expect(inputs.data).toEqual({ a: "1" });
  expect(core.isRecord(inputs.metadata.labels)).toBe(true);
});

test("a component passes all its options on, and an object only those that guard or place its children", () => {
  inProgram(() => {
    const provider = new Provider("east");
    const common = { protect: true, retainOnDelete: true, provider };
    const own = { adopt: true, waitUntil: "Ready", fieldManager: "m" };
    const group = new ComponentResource("a:b:C", "c", {}, { ...common, ...own });
    expect(optionsOf(object("a", {}, { parent: group }))).toMatchObject({ ...common, ...own });
    const parent = object("b", {}, { ...common, ...own });
    expect(optionsOf(object("c", {}, { parent }))).toEqual({ ...common, parent });
    expect(optionsOf(object("d", {}, { parent: group, protect: false })).protect).toBe(false);
  });
});

test("providers is read under any key, and the later set of merged options chooses the cluster", () => {
  inProgram(() => {
    const [east, west] = [new Provider("east"), new Provider("west")];
    const merged = mergeOptions({ provider: west }, { providers: [east] });
    for (const opts of [
      { providers: [east] },
      { providers: { kubernetes: east } },
      { providers: { k8s: east } },
      merged,
    ]) {
      const parent = new ComponentResource("a:b:C", "c", {}, opts);
      expect(object("a", {}, { parent }).getProvider()).toBe(east);
    }
  });
});

test("mergeOptions joins lists and every form of dependsOn", async () => {
  const [a, b] = inProgram(() => [object("a"), object("b")]);
  expect(
    mergeOptions(
      { ignoreChanges: ["x"], protect: true, dependsOn: a },
      { ignoreChanges: ["y"], protect: false, dependsOn: [b] },
    ),
  ).toEqual({ ignoreChanges: ["x", "y"], protect: false, dependsOn: [a, b] });
  const joined = await valueOf(mergeOptions({ dependsOn: output([a]) }, { dependsOn: Promise.resolve(b) }).dependsOn);
  expect(joined.map(core.resourceName)).toEqual(["a", "b"]);
});

test.each<[string, () => unknown]>([
  ["protec is not a resource option", () => object("a", {}, { protec: true })],
  ["The option protect must be a plain boolean", () => object("a", {}, { protect: output(true) })],
  ["The option parent must be a resource", () => object("a", {}, { parent: "b" })],
  ["must be a name, as a plain string", () => object(output("a") as never)],
  ["write providers: [provider]", () => object("a", {}, { providers: new Provider("p") })],
  ["can't be asynchronous", () => object("a", {}, { transformations: [async (args) => args] })],
  ["contain themselves", () => object("a", { data: ((self: any) => (self.self = self))({}) })],
  ["contxt is not an argument", () => new Provider("p", { contxt: "a" } as never)],
  ["is in both keys and stringData", () => new GeneratedSecret("a", { stringData: { password: "x" } })],
  ["The option hooks is not supported", () => object("a", {}, { hooks: {} })],
  ["The remote component a:b:C is not supported", () => new ComponentResource("a:b:C", "c", {}, {}, true)],
  ["dynamic.Resource is not supported", () => core.dynamic.Resource],
  ["automation.LocalWorkspace is not supported", () => core.automation.LocalWorkspace],
  ["ResourceHook is not supported", () => new core.ResourceHook("a", () => {})],
  ["StackReference.getOutputValue is not supported", () => new StackReference("a").getOutputValue("b")],
])("a mistake is named: %s", (message, action) => {
  expect(() => inProgram(action)).toThrow(message);
});

test("a second installed copy joins the same program, and its values are recognised", async () => {
  let other: typeof core;
  jest.isolateModules(() => void (other = jest.requireActual("@keelson/core")));
  expect(other!.Resource).not.toBe(core.Resource);
  const value = inProgram((graph) => {
    const parent = new other.ComponentResource("a:b:C", "c", {}, { protect: true });
    expect(optionsOf(object("a", {}, { parent })).protect).toBe(true);
    expect(graph.declarations.map(({ name }) => name)).toEqual(["c", "a"]);
    const resources = [parent, new other.Provider("p"), new other.GeneratedSecret("g"), new other.StackReference("s")];
    const classes = [ComponentResource, Provider, GeneratedSecret, StackReference];
    classes.forEach((kind, index) => expect(resources.filter(kind.isInstance)).toEqual([resources[index]]));
    return core.interpolate`${other.secret("pin").apply((pin) => output(pin))}`;
  });
  expect([await valueOf(value), await other!.isSecret(value)]).toEqual(["pin", true]);
  expect(core.KeelsonError.isInstance(new other!.KeelsonError("a"))).toBe(true);
});
