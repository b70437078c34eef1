import { join } from "node:path";
import { ComponentResource, Config, ConfigMap, type StackEvent, helm } from "keelson";
import { changes, failure, ok, testStack } from "@test-support/stacks";
import { chartOf } from "@test-support/charts";
import { maps, scratchDirectory, stateful, uniqueName } from "@test-support/state";

describe("targets", () => {
  const program =
    (value: string, names = ["a", "b", "c"]) =>
    () => {
      const base = new ConfigMap("base", { data: { value } });
      const parent = new ComponentResource("acme:index:Group", "app");
      const make = (name: string) =>
        new ConfigMap(name, { data: { value, base: base.data.value } }, { parent: name === "c" ? undefined : parent });
      return Object.fromEntries(names.map((name) => [name, make(name).data.value]));
    };

  test.concurrent("a targeted run brings what its target lacks, and changes and prunes nothing else", async () => {
    const stack = await testStack();
    const up = async (declared, ...targets: string[]) => changes(await ok(stack.with(declared).up({ targets })));
    expect(await up(program("1"), "ConfigMap/a")).toEqual(["create ConfigMap/a", "create ConfigMap/base"]);
    await ok(stack.with(program("1")).up());
    expect(await up(program("2", ["a", "b"]), `ConfigMap/${stack.namespace}/a`)).toEqual(["update ConfigMap/a"]);
    expect((await stack.get("ConfigMap", "a")).data).toEqual({ value: "2", base: "1" });
    expect((await stack.with().outputs()).outputs).toMatchObject({ a: "2", b: "1" });

    const component = `urn:keelson:default::${stack.name}::acme:index:Group::app`;
    expect(await up(program("3", ["a"]), component)).toEqual(["delete ConfigMap/b", "update ConfigMap/a"]);
    expect(changes(await ok(stack.with().destroy({ targets: ["ConfigMap/c"] })))).toEqual(["delete ConfigMap/c"]);
    expect(await failure(stack.with(program("3")).up({ targets: ["ConfigMap/z"] }))).toMatch(
      /names nothing.*\n.*ConfigMap\//,
    );
  });
});

test("two stacks run at once in one process, each with its own events, and neither prints", async () => {
  const spies = [process.stdout, process.stderr].map((stream) => jest.spyOn(stream, "write"));
  const consoleSpies = (["log", "warn", "error"] as const).map((method) => jest.spyOn(console, method));
  const program = async () => {
    await new Promise((resolve) => setTimeout(resolve));
    return { name: new ConfigMap(new Config().require("name")).metadata.name };
  };
  const stacks = [await testStack({ config: { name: "a" } }), await testStack({ config: { name: "b" } })];
  const results = await Promise.all(stacks.map((stack) => ok(stack.with(program).up())));
  const printed = [...spies, ...consoleSpies].flatMap((spy) => spy.mock.calls);
  jest.restoreAllMocks();

  expect(printed).toEqual([]);
  expect(results.map(({ outputs }) => outputs)).toEqual([{ name: "a" }, { name: "b" }]);
  const done = (events: StackEvent[]) =>
    events.flatMap((event) => (event.type === "step" && event.state === "done" ? [event.step.name] : []));
  expect(stacks.map(({ events }) => done(events))).toEqual([["a"], ["b"]]);
});

test.concurrent("a signal ends a wait and frees the lock, and the next run finishes the work", async () => {
  const stack = await testStack();
  const controller = new AbortController();
  const onEvent = (event: StackEvent) =>
    void (event.type === "step" && event.state === "waiting" && controller.abort());
  const program = (waitUntil?: string) => () =>
    void new ConfigMap("b", {}, { dependsOn: new ConfigMap("a", {}, { waitUntil }) });
  expect(await failure(stack.with(program("Never"), { onEvent, signal: controller.signal }).up())).toContain(
    "Interrupted",
  );
  expect(changes(await ok(stack.with(program()).up({ lockTimeout: 1 })))).toEqual(["create ConfigMap/b"]);
});

test.concurrent.each<[string, (never: () => Promise<string>) => unknown]>([
  ["a program", (never) => never()],
  ["an argument", (never) => void new ConfigMap("a", { data: { a: new ConfigMap("b").id.apply(never) } })],
])("a signal ends the wait for %s that never finishes", async (_, program) => {
  const stack = await testStack();
  const controller = new AbortController();
  const never = () => new Promise<string>(() => controller.abort());
  expect(await failure(stack.with(() => program(never)).up({ signal: controller.signal }))).toContain("Interrupted");
});

test.concurrent("a program that throws changes nothing, and is a result, not an exception", async () => {
  const stack = await testStack();
  const program = () => {
    new ConfigMap("a");
    throw new Error("broken");
  };
  expect(await failure(stack.with(program).up())).toMatch(/^broken \(at .*stack.cluster.test.ts:\d+\)$/);
  expect(await stack.get("ConfigMap", "a")).toBeUndefined();
});

/** A chart whose ConfigMap says whether it was rendered for an install. */
const release = (v: string) => {
  const data = `{value: "{{ .Values.v }} {{ .Release.IsInstall }}"}`;
  const template = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: ${data}\n`;
  new helm.v4.Chart("demo", { chart: chartOf({ "templates/settings.yaml": template }), values: { v } });
};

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
