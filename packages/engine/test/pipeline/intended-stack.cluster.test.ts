import { random } from "keelson";
import {
  createNamespace,
  editKubeconfig,
  failure,
  history,
  maps,
  ok,
  stateful,
  testCluster,
  testKubeconfig,
  until,
  writes,
} from "@test-support/state";
import { BIN, project } from "@test-support/project";

const SIX = Object.fromEntries([..."abcdef"].map((name) => [name, "1"]));

describe("a plan that deletes most of the stack", () => {
  test.concurrent.each([
    ["declares nothing", { a: "1" }, {}, {}, 1],
    ["drops five of six", SIX, { a: "1" }, {}, 5],
    ["declares nothing, under --exclude", SIX, {}, { exclude: ["a"] }, 5],
  ])("is refused if the program %s, until the limit covers it", async (_, before, after, options, count) => {
    const stack = await stateful();
    await ok(stack.with(maps(before)).up());
    const next = stack.with(maps(after));
    for (const run of [next.preview(options), next.up({ ...options, confirm: () => true })])
      expect(await failure(run)).toContain(`If it is, pass --max-deletes ${count}.`);
    expect(await stack.values()).toEqual(before);
    expect((await ok(next.up({ ...options, maxDeletes: count }))).summary.delete).toBe(count);
  });

  test.concurrent("is refused if the stack has only a password", async () => {
    const stack = await stateful();
    await ok(stack.with(() => void new random.RandomPassword("db", { length: 9 })).up());
    expect(await failure(stack.with().up())).toContain("DECLARES NOTHING");
  });

  test.concurrent("is not covered by --yes or the settings' limit, but by a person's answer", async () => {
    const stack = await stateful();
    await ok(stack.with(maps({ a: "1" })).up());
    const { keelson, start } = project(
      {
        "keelson.yaml": `namespace: ${stack.namespace}\nstateNamespace: ${stack.namespace}\nmaxDeletes: 10\n`,
        "stack.js": `require("keelson").run({ name: "${stack.name}" });`,
      },
      { KUBECONFIG: testKubeconfig() },
    );
    expect(await keelson("up", "stack.js", "--yes")).toMatchObject({
      code: 1,
      err: expect.stringContaining("--max-deletes 1"),
    });
    const onTerminal = (flags: string) =>
      start("script", ["-qec", `${process.execPath} ${BIN} up stack.js ${flags}`, "/dev/null"]);
    expect((await onTerminal("--yes").ended).code).toBe(1);
    const { child, printed, ended } = onTerminal("");
    await until(() => printed.out.includes("[y/N]"));
    expect(printed.out).toContain("DECLARES NO OBJECTS");
    child.stdin.write("y\n");
    expect([(await ended).code, await stack.values()]).toEqual([0, {}]);
  });
});

test.concurrent("a stack whose state namespace has only followed the context gets no second copy", async () => {
  const [stack, elsewhere, cluster] = [await stateful(), await createNamespace(), await testCluster()];
  const inContext = (namespace: string, more = {}) =>
    stack.with(maps({ a: "1" }), {
      kubeconfig: editKubeconfig(cluster, ({ context }) => (context.namespace = namespace)),
      namespace: undefined,
      stateNamespace: undefined,
      ...more,
    });
  await ok(inContext(stack.namespace).up());
  for (const run of [inContext(elsewhere).preview(), inContext(elsewhere).up()])
    expect(await failure(run)).toContain(`pass --state-namespace ${stack.namespace}`);
  await ok(inContext(elsewhere, { stateNamespace: elsewhere }).up());
  cluster.close();
});

test.concurrent("a rollback that was cut short goes on to the same revision, which is kept for it", async () => {
  const stack = await stateful({ keepRevisions: 2 });
  for (const a of ["good", "bad"]) await ok(stack.with(maps({ a })).up());
  for (let attempt = 0; attempt < 2; attempt++) {
    const rollback = ({ signal, ...where }) => stack.with(undefined, where).rollback(undefined, { signal });
    expect(await stack.killed(rollback, (request) => writes(request, "/configmaps/a"), { lands: false })).toBe(true);
  }
  await ok(stack.with().rollback());
  expect([await stack.values(), (await history(stack.with())).at(-1)]).toEqual([{ a: "good" }, "5 ok"]);
});
