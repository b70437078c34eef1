import { ConfigMap, PersistentVolumeClaim, random } from "keelson";
import {
  broken,
  createNamespace,
  editKubeconfig,
  failure,
  history,
  isWrite,
  maps,
  ok,
  stateful,
  testCluster,
  testKubeconfig,
  until,
  writes,
} from "../../sdk/test/recovery/support";
import { BIN, project } from "../../sdk/test/support/project";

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

describe("a stack that expires", () => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

  test.concurrent("never comes to own an older claim", async () => {
    const stack = await stateful();
    const manifest = { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec };
    const created = JSON.parse(await stack.kubectl(["create", "-f", "-", "-o", "json"], JSON.stringify(manifest)));
    await until(() => Date.now() > Date.parse(created.metadata.creationTimestamp) + 1_000);
    const withClaim = (options = {}) =>
      stack.with(() => void [maps({ a: "1" })(), new PersistentVolumeClaim("data", { spec }, options)]);
    await ok(stack.with(maps({ a: "1" })).up({ ttl: "1h" }));
    expect(await failure(withClaim().up({ adopt: true }))).toMatch(/which it has not made:\s+PersistentVolumeClaim/);
    await ok(withClaim({ retainOnDelete: true }).up({ adopt: true }));
    expect(await failure(withClaim().up())).toContain("which it has not made");

    // An earlier release let that through.
    const inventory = await stack.inventory();
    await stack.tamper({
      content: JSON.stringify({ ...inventory, entries: inventory.entries.map((one) => ({ ...one, deletion: {} })) }),
    });
    await stack.expire();
    expect(await failure(stack.with().destroy({ expired: true }))).toContain("older than the stack");
    await ok(withClaim().up({ ttl: "none" }));
  });

  test.concurrent("goes by the server's clock", async () => {
    const stack = await stateful();
    const { node } = project(
      {
        "next-year.js": "const { now } = Date; Date.now = () => now() + 365 * 86_400_000;",
        "stack.js": `const k = require("keelson"); new k.ConfigMap("a"); k.run({ name: "${stack.name}" });`,
      },
      { KUBECONFIG: testKubeconfig() },
    );
    const nextYear = (...args: string[]) =>
      node("-r", "./next-year.js", BIN, ...args, "--state-namespace", stack.namespace);
    expect((await nextYear("up", "stack.js", "--ttl", "1h", "-n", stack.namespace)).code).toBe(0);
    expect(Date.parse((await stack.inventory()).expiry.time) - Date.now()).toBeLessThanOrEqual(3_600_000);
    expect(await nextYear("destroy", "--expired", "--yes")).toMatchObject({
      code: 0,
      out: expect.stringContaining("no expired one"),
    });
    expect(Object.keys(await stack.values())).toEqual(["a"]);
  });

  test.concurrent.each([1, 2])(
    "leaves no Secret for good if its destroy dies at deletion %i of its state",
    async (moment) => {
      const stack = await stateful();
      await failure(stack.with(() => void broken()).up({ ttl: "1h" }));
      await ok(stack.with(() => void new ConfigMap("a", {})).up());
      await stack.expire();
      let deletions = 0;
      const destroy = ({ signal, ...where }) => stack.with(undefined, where).destroy({ expired: true, signal });
      const isStateDeletion = (request) =>
        isWrite(request) && request.method === "DELETE" && request.url.includes("/secrets/");
      await stack.killed(destroy, (request) => isStateDeletion(request) && ++deletions === moment, {
        lands: moment === 1,
      });
      await ok(stack.with().destroy({ expired: true }));
      expect(await stack.stateSecrets()).toEqual([]);
    },
  );
});
