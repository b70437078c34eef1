import { setTimeout as sleep } from "node:timers/promises";
import { ConfigMap, Deployment, Job, Namespace } from "keelson";
import { move } from "../../../src/operations/move";
import { chartOf, hook, release, settings } from "@test-support/helm";
import { NO_WAIT, jobSpec, other } from "@test-support/objects";
import {
  broken,
  changes,
  failure,
  maps,
  ok,
  stateful,
  testKubeconfig,
  uniqueName,
  workload,
} from "@test-support/state";

const edit = (stack, name: string, value: string, manager = "kubectl-edit") =>
  other(stack, manager).patch("ConfigMap", name, { data: { value } });

async function held(values = { a: "1", b: "1" }) {
  const stack = await stateful();
  await ok(stack.with(maps(values)).up());
  await ok(stack.with().hold(["a"], { message: "hot fix" }));
  await edit(stack, "a", "fixed", "k9s");
  return stack;
}

test.concurrent("up, rollback and an atomic undo go round a held object, and say so", async () => {
  const stack = await held();
  const notice = (waiting = "") => [
    expect.stringMatching(new RegExp(`^Held until .* UTC, by .*: "hot fix".*\\n  ConfigMap \\S+/a${waiting}$`)),
  ];
  expect((await ok(stack.with(maps({ a: "1", b: "1" })).preview({ expectNoChanges: true }))).warnings).toEqual(
    notice(),
  );

  const up = await ok(stack.with(maps({ a: "2", b: "2" })).up());
  expect([changes(up), up.warnings]).toEqual([["update ConfigMap/b"], notice(": its changes wait")]);
  expect(await stack.values()).toEqual({ a: "fixed", b: "2" });

  await failure(stack.with(() => (maps({ a: "3", b: "3" })(), void broken())).up({ atomic: true }));
  expect(await stack.values()).toEqual({ a: "fixed", b: "2" });
  expect((await ok(stack.with().rollback(1))).warnings).toEqual(notice());
  expect((await ok(stack.with(maps({ b: "1" })).up())).warnings).toEqual(notice(": its removal waits"));
  expect(await stack.values()).toEqual({ a: "fixed", b: "1" });

  const status = await ok(stack.with(undefined, { program: undefined }).status({ failOn: ["drift"] }));
  expect(status.steps[0]).toMatchObject({ name: "a", heldUntil: status.holds![0].until, changes: [{ drift: "k9s" }] });
  expect(Date.parse(status.holds![0].until) - Date.parse(status.holds![0].time)).toBe(24 * 3_600_000);

  await ok(stack.with().unhold(["a"]));
  await ok(stack.with(maps({ a: "2", b: "1" })).up({ forceConflicts: true }));
  expect(await stack.values()).toEqual({ a: "2", b: "1" });
});

test.concurrent("a held object that someone has deleted stays deleted, until the hold ends by itself", async () => {
  const stack = await stateful();
  const program = maps({ a: "1", b: "1" });
  await ok(stack.with(program).up());
  await ok(stack.with().hold(["a"]));
  await other(stack).delete("ConfigMap", "a");
  expect(changes(await ok(stack.with(program).up()))).toEqual([]);
  expect((await ok(stack.with().hold(["ConfigMap/a"], { for: "1s" }))).warnings).toEqual([
    expect.stringContaining("shortens"),
  ]);
  await sleep(2_100);
  const up = await ok(stack.with(program).up());
  expect([changes(up), up.warnings, (await stack.inventory()).holds]).toEqual([["create ConfigMap/a"], [], undefined]);
});

test.concurrent("what can't go round a held object is refused", async () => {
  const stack = await held();
  const program = maps({ a: "2", b: "2" });
  const at = (name: string) => ({ name, stateNamespace: stack.namespace, kubeconfig: testKubeconfig() });
  for (const run of [
    () => stack.with(program).up({ replace: ["a"] }),
    () => stack.with(program).up({ targets: ["a"] }),
    () => stack.with().destroy(),
    () => move({ settings: at(stack.name), options: {} }, { to: at(uniqueName("to")), what: { targets: ["a"] } }),
  ])
    expect(await failure(run())).toMatch(/These are held:\n {2}ConfigMap \S+\/a, until .*"hot fix"[^]*unhold/);
  expect(await stack.values()).toEqual({ a: "fixed", b: "1" });
  await ok(stack.with().destroy({ exclude: ["a"] }));
  expect(await stack.values()).toEqual({ a: "fixed" });
});

test.concurrent("a hold goes along when the stack is renamed", async () => {
  const stack = await held();
  const at = (name: string) => ({ name, stateNamespace: stack.namespace, kubeconfig: testKubeconfig() });
  const name = uniqueName("new");
  await ok(move({ settings: at(stack.name), options: {} }, { to: at(name), what: "rename" }));
  await ok(stack.with(maps({ a: "2", b: "2" }), { name }).up());
  expect(await stack.values()).toEqual({ a: "fixed", b: "2" });
});

test.concurrent("the namespace around a held object is not pruned", async () => {
  const [stack, namespace] = [await stateful(), uniqueName("inner")];
  const program = () =>
    void new ConfigMap("inner", { metadata: { namespace: new Namespace(namespace).metadata.name } });
  await ok(stack.with(() => (program(), maps({ b: "1" })())).up());
  await ok(stack.with().hold(["ConfigMap/inner"]));
  expect(await failure(stack.with(maps({ b: "1" })).up())).toContain(`ConfigMap ${namespace}/inner`);
});

test.concurrent(
  "a hot fix doesn't hold up what depends on its object, but a change of the program that is needed does",
  async () => {
    const stack = await stateful();
    const program = (data: Record<string, string>, version: string) => () => {
      const config = new ConfigMap("config", { data });
      const container = {
        envFrom: [{ configMapRef: { name: config.metadata.name } }],
        env: [{ name: "V", value: version }],
      };
      const web = new Deployment("web", { spec: workload("web", container) });
      new ConfigMap("after", { data: { version } }, { dependsOn: [config, web] });
    };
    await ok(stack.with(program({ x: "1", y: "1" }, "1")).up());
    await ok(stack.with().hold(["config"]));
    await other(stack, "k9s").patch("ConfigMap", "config", { data: { x: "fixed", y: null } });
    expect(changes(await ok(stack.with(program({ x: "1", y: "1" }, "1")).up()))).toEqual([]);
    expect(changes(await ok(stack.with(program({ x: "1", y: "1" }, "2")).up()))).toEqual([
      "update ConfigMap/after",
      "update Deployment/web",
    ]);
    expect(await failure(stack.with(program({ x: "1", y: "1", z: "1" }, "3")).up())).toContain(
      "End the hold with: keelson unhold ConfigMap/",
    );
    expect((await stack.get("ConfigMap", "config")).data).toEqual({ x: "fixed" });
  },
);

test.concurrent("a held workload is not restarted for its config until the hold ends", async () => {
  const stack = await stateful();
  const program = (x: string) => () => {
    const envFrom = [{ configMapRef: { name: new ConfigMap("config", { data: { x } }).metadata.name } }];
    new Deployment("web", { spec: workload("web", { envFrom }) });
    new Job("migrate", { spec: jobSpec() });
  };
  await ok(stack.with(program("1")).up());
  await ok(stack.with().hold(["deploy/web"]));
  expect(changes(await ok(stack.with(program("2")).up(NO_WAIT)))).toEqual(["update ConfigMap/config"]);
  await ok(stack.with().unhold());
  expect(changes(await ok(stack.with(program("2")).up(NO_WAIT)))).toEqual(["update Deployment/web"]);
});

describe("a chart", () => {
  const second = settings.replace("settings", "second");
  const chart = () =>
    chartOf({
      "templates/a.yaml": settings,
      "templates/b.yaml": second,
      "templates/hook.yaml": hook("Job", "migrate", "pre-upgrade"),
    });

  test.concurrent("runs its hooks once for an upgrade, though one of its objects is held", async () => {
    const [stack, path] = [await stateful(), chart()];
    const up = async (v: number) => changes(await ok(stack.with(release(path, { v })).up()));
    await up(1);
    await ok(stack.with().hold(["ConfigMap/settings"]));
    expect(await up(1)).toEqual([]);
    expect(await up(2)).toEqual(["create Job/migrate", "update ConfigMap/second"]);
    expect(await up(2)).toEqual([]);
    await ok(stack.with().unhold());
    expect(await up(2)).toContain("update ConfigMap/settings");
  });

  test.concurrent("that is held as a whole is not upgraded, and runs no hook", async () => {
    const [stack, path] = [await stateful(), chart()];
    const up = async (v: number) => changes(await ok(stack.with(release(path, { v })).up()));
    await up(1);
    await ok(stack.with().hold(["Chart/demo"]));
    expect(await up(2)).toEqual([]);
    await ok(stack.with().unhold());
    expect(await up(2)).toEqual(["create Job/migrate", "update ConfigMap/second", "update ConfigMap/settings"]);
  });
});

test.concurrent.each([
  [["nothing"], "1h", "names nothing in this stack"],
  [[], "1h", "Name what to hold"],
  [["a"], "24", "--for must be a duration"],
  [["a"], "0h", "--for must be a duration"],
])("holding %j for %s is refused", async (targets, period, message) => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  expect(await failure(stack.with().hold(targets, { for: period }))).toContain(message);
  expect((await stack.inventory()).holds).toBeUndefined();
});
