import { BIN } from "@test-support/project";
import { deployable, kubectl, other, uniqueName, until } from "@test-support/deployable";

const PROGRAM = `new k.ConfigMap("a", { data: { value: process.env.VALUE ?? "1" } });\nk.run({ name: NAME });`;

test.concurrent(
  "suspend, hold and status --fail-on work for one stack and for a cluster, without a checkout",
  async () => {
    const stack = await deployable();
    const { name, namespace, keelson } = stack;
    expect((await stack.executable(PROGRAM, ["up"])).code).toBe(0);
    const one = ["--name", name, "--state-namespace", namespace];
    const all = ["--all-stacks", "--state-namespace", namespace];
    const codes = (...flags: string[]) =>
      Promise.all([one, all].map(async (which) => (await keelson("status", ...which, ...flags)).code));
    expect(await codes("--fail-on", "drift,stale,expiring")).toEqual([0, 0]);

    await other(stack, "kubectl-edit").patch("ConfigMap", "a", { data: { value: "x" } });
    expect([
      await codes(),
      await codes("--fail-on", "stale", "--fail-on", "drift"),
      await codes("--fail-on", "rust"),
    ]).toEqual([
      [0, 0],
      [2, 2],
      [1, 1],
    ]);
    for (const { out } of [await keelson("status", ...all), await stack.executable(PROGRAM, ["preview"])])
      expect(out).toMatch(/\(stack.js:2\)\n +data.value +x → "1" +drift: set by kubectl-edit, \d{4}-\S+ \d\d:\d\d UTC/);
    expect(JSON.parse((await keelson("status", ...all, "--json", "--fail-on", "drift")).out)).toMatchObject({
      ok: false,
      stacks: [{ name, stateNamespace: namespace }],
    });
    expect(await keelson("status", ...all, "--name", "misspelt", "--fail-on", "drift")).toMatchObject({
      code: 1,
      err: expect.stringContaining("nothing was checked"),
    });

    expect((await keelson("hold", "cm/a", ...one, "--for", "2h", "-m", "hot fix")).out).toMatch(
      /Held until .* UTC:\n {2}ConfigMap/,
    );
    expect(await codes("--fail-on", "drift")).toEqual([0, 0]);
    expect((await keelson("suspend", ...one, "-m", "incident")).code).toBe(0);
    expect((await keelson("stacks", "--state-namespace", namespace)).out).toContain("1 (suspended)");
    expect((await keelson("status", ...all)).out).toMatch(/1\/1 +1 +- +suspended, 1 hold/);
    expect(await stack.executable(PROGRAM, ["up"])).toMatchObject({
      code: 1,
      err: expect.stringContaining('"incident"'),
    });
    for (const command of ["resume", "unhold"]) expect((await stack.executable(PROGRAM, [command])).code).toBe(0);
    expect((await stack.executable(PROGRAM, ["up"])).out).toContain("1 updated");
  },
);

test.concurrent("a suspended stack holds up the others of a repository only if it has changes", async () => {
  const [first, second] = [uniqueName("first"), uniqueName("second")];
  const program = (name: string, value: string) =>
    `const k = require("keelson"); new k.ConfigMap("${name}", { data: { value: "${value}" } }); k.run({ name: "${name}" });`;
  const stack = await deployable({
    "keelson.yaml": "programs: [one/stack.js, two/stack.js]\n",
    "one/stack.js": program(first, "1"),
    "two/stack.js": program(second, "1"),
  });
  expect((await stack.keelson("up", "--all")).code).toBe(0);
  expect((await stack.keelson("suspend", "one/stack.js")).code).toBe(0);
  stack.write("two/stack.js", program(second, "2"));
  expect(await stack.keelson("up", "--all")).toMatchObject({ code: 0, err: expect.stringContaining("was suspended") });
  stack.write("one/stack.js", program(first, "2"));
  expect(await stack.keelson("up", "--all")).toMatchObject({ code: 1, err: expect.stringContaining("was suspended") });
  expect([(await stack.get("ConfigMap", first)).data, (await stack.get("ConfigMap", second)).data]).toEqual([
    { value: "1" },
    { value: "2" },
  ]);
});

test.concurrent(
  "a stack opts in by its settings, controller run repairs it, and revisions lists the repair",
  async () => {
    const stack = await deployable();
    const { namespace } = stack;
    await stack.kubectl([
      "create",
      "rolebinding",
      "deployer",
      "--clusterrole=admin",
      `--serviceaccount=${namespace}:deployer`,
    ]);
    for (const [setting, expected] of [
      ["{ mode: fix, serviceAccount: a }", "mode is repair or report"],
      ["repair", "a map such as"],
      ["{ mode: repair }", "serviceAccount"],
      ["{ mode: repair, serviceAccount: ns/a }", "bare name"],
    ]) {
      stack.write("keelson.default.yaml", `${stack.pins}reconcile: ${setting}\n`);
      expect(await stack.executable(PROGRAM, ["up"])).toMatchObject({
        code: 1,
        err: expect.stringMatching(`keelson.default.yaml: reconcile must be .*${expected}`),
      });
    }
    stack.write("keelson.yaml", "reconcile: { mode: repair, serviceAccount: deployer }\n");
    stack.write("keelson.default.yaml", stack.pins);
    expect((await stack.executable(PROGRAM, ["up"])).out).toContain(
      `a controller repairs the stack's drift, as the service account ${namespace}/deployer`,
    );

    const running = stack.start(process.execPath, [
      BIN,
      "controller",
      "run",
      "-n",
      namespace,
      "--watch-namespace",
      namespace,
    ]);
    await other(stack).delete("ConfigMap", "a");
    await until(() => running.printed.out.includes("Repaired: ConfigMap"));
    running.child.kill("SIGINT");
    expect(await running.ended).toMatchObject({ code: 0, err: "" });
    expect(await stack.kubectl(["get", "leases", "-o", "name"])).toBe("");
    expect((await stack.executable(PROGRAM, ["revisions"])).out).toMatch(
      /\n1 .* up .*\n.*\n .* repair +ok +1 repaired\n +ConfigMap \S+: it was deleted/,
    );

    stack.write("keelson.default.yaml", `${stack.pins}reconcile: none\n`);
    expect((await stack.executable(PROGRAM, ["up"])).out).toContain("the controller leaves the stack alone");
  },
);

test.concurrent("the controller's manifests pass the restricted level, and kubectl's client-side apply", async () => {
  const stack = await deployable();
  const { namespace, keelson } = stack;
  await kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted"]);
  const flags = ["-n", namespace, "--watch-namespace", namespace, "--shard", "eu", "--image", "example.com/node:22"];
  const { out } = await keelson("controller", "render", ...flags);
  expect(out).not.toContain("ClusterRole");
  await stack.kubectl(["apply", "--dry-run=server", "-f", "-"], out);

  expect(await keelson("controller", "install", ...flags)).toMatchObject({ code: 0, err: "" });
  expect((await keelson("controller", "install", ...flags)).out).toContain("No changes");
  expect(await stack.kubectl(["get", "pods", "-o", "jsonpath={.items[*].spec.containers[*].image}"])).toBe(
    "example.com/node:22",
  );
  expect((await keelson("controller", "uninstall", "-n", namespace, "--shard", "eu")).err).toContain("--yes");
  expect((await keelson("controller", "uninstall", "-n", namespace, "--shard", "eu", "--yes")).code).toBe(0);
  expect(await stack.kubectl(["get", "deployments,roles,secrets", "-o", "name"])).toBe("");
  expect(await keelson("controller", "render", "--watch-namespace", "a,b")).toMatchObject({
    code: 1,
    err: expect.stringContaining("give one name"),
  });
});
