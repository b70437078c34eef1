import { ConfigMap, Namespace, StatefulSet, PersistentVolumeClaim } from "keelson";
import {
  asManager,
  changes,
  claimSpec,
  createNamespace,
  failure,
  liveObject,
  ok,
  testKubeconfig,
  uniqueName,
  until,
  workload,
} from "@test-support/objects";
import { maps, stateful, broken, isWrite } from "@test-support/state";
import { project, BIN } from "@test-support/project";
import { refused } from "@test-support/age-project";

const HOUR = 3_600_000;
const database = (name: string, options = {}, replicas = 1) =>
  new StatefulSet(
    name,
    {
      spec: workload(
        name,
        {},
        { replicas, serviceName: name, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }] },
      ),
    },
    options,
  );
const expiryOf = async (stack) => (await stack.inventory()).expiry?.time;

test.concurrent("only a first up gives an expiry, and later ones keep, extend or remove it", async () => {
  const stack = await stateful();
  const up = (ttl?: string) => stack.with(maps({ a: "1" })).up({ ttl });
  const hoursLeft = async () => Math.round((Date.parse(await expiryOf(stack)) - Date.now()) / HOUR);
  for (const ttl of ["72", "0h", "-1h", "3 days", "9999d"])
    expect(await failure(up(ttl))).toContain("--ttl must be a duration");
  await ok(up("72h"));
  await ok(up());
  expect(await hoursLeft()).toBe(72);
  await ok(up("90d"));
  expect((await ok(up("1h"))).warnings).toEqual([expect.stringContaining("doesn't bring an expiry forward")]);
  await ok(stack.with().destroy({ expired: true }));
  expect([await hoursLeft(), await stack.values()]).toEqual([90 * 24, { a: "1" }]);
  await ok(up("none"));
  expect(await expiryOf(stack)).toBeUndefined();
  for (const run of [up("1h"), stack.with(maps({})).preview({ ttl: "1h" })])
    expect(await failure(run)).toContain("only its first up");

  // Without its inventory, a stack only seems new.
  await stack.kubectl(["delete", "secret", stack.owner.stateName]);
  expect(await failure(up("1h"))).toMatch(/exist already:\n {2}ConfigMap/);
});

test.concurrent("a disposable stack takes its StatefulSets' claims along, and nobody else's", async () => {
  const stack = await stateful();
  const someone = asManager("someone", stack.namespace);
  const claim = (name: string, app: string) =>
    someone.create({ kind: "PersistentVolumeClaim", metadata: { name, labels: { app } }, spec: claimSpec() });
  await claim("data-db-7", "db");
  await ok(
    stack
      .with(() => void [database("db", {}, 2), database("old"), database("kept", { retainOnDelete: true })])
      .up({ ttl: "1h" }),
  );
  await ok(stack.with(() => void [database("db"), database("kept", { retainOnDelete: true })]).up());
  await Promise.all([claim("data-db-8", "other"), claim("data-db-backup", "db")]);

  const gone = changes(await ok(stack.with().destroy())).filter((step) => step.includes("Claim"));
  expect(gone).toEqual(["db-0", "db-1", "old-0"].map((name) => `delete PersistentVolumeClaim/data-${name}`));
  expect((await stack.kubectl(["get", "pvc", "-o", "name"])).match(/data-.*/g)).toEqual([
    "data-db-7",
    "data-db-8",
    "data-db-backup",
    "data-kept-0",
  ]);
});

test.concurrent("destroy --expired removes each expired stack with no program, under the usual guards", async () => {
  const stateNamespace = await createNamespace();
  const deployed = async (ttl: string | undefined, more = () => {}) => {
    const namespace = uniqueName("pr");
    const stack = await stateful({ namespace, stateNamespace });
    await ok(stack.with(() => void [new Namespace(namespace), more()]).up({ ttl }));
    return stack;
  };
  const [shared, guarded, expired, fresh, lasting] = await Promise.all([
    deployed("1h"),
    deployed("1h", () => new ConfigMap("c", {}, { protect: true })),
    deployed("1h", () => database("db")),
    deployed("1h"),
    deployed(undefined),
  ]);
  await asManager("someone", shared.namespace).create({ kind: "ConfigMap", metadata: { name: "theirs" } });
  await Promise.all([shared, guarded, expired].map((stack) => stack.expire()));

  const { keelson } = project({}, { KUBECONFIG: testKubeconfig() });
  const where = ["--state-namespace", stateNamespace];
  const { out } = await keelson("stacks", ...where);
  expect(out).toMatch(new RegExp(`EXPIRES\\n[^]*${expired.name} .* 2020-01-01T00:00:00Z \\(expired\\)`));
  expect(await refused(keelson("destroy", "--expired", "--name", expired.name, ...where))).toContain("Pass --yes");

  const result = await keelson("destroy", "--expired", "--yes", "--json", ...where);
  const errors = Object.fromEntries(JSON.parse(result.out).stacks.map(({ name, errors }) => [name, errors.join()]));
  expect([result.code, errors]).toEqual([
    1,
    {
      [expired.name]: "",
      [shared.name]: expect.stringMatching(/not this stack's:\n {2}ConfigMap .*theirs/),
      [guarded.name]: expect.stringContaining("protected"),
    },
  ]);
  await until(async () => !(await liveObject("Namespace", expired.namespace)));
  for (const { namespace } of [shared, guarded, fresh, lasting])
    expect((await liveObject("Namespace", namespace)).status.phase).toBe("Active");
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
