import { readFileSync } from "node:fs";
import { ComponentResource, ConfigMap, GeneratedSecret, Provider, Secret, random } from "keelson";
import { type Sandbox, startSandbox } from "keelson/testing";
import { changes, failure, kubectl, ok, startProxy, testKubeconfig, testStack, until } from "@test-support/stacks";
import { project } from "@test-support/project";
import { runExample } from "@test-support/examples";

let second: Sandbox;
beforeAll(
  async () => void (second = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined })),
);
afterAll(() => second?.stop());

const there = (...args: string[]) => kubectl(args, { kubeconfig: second.kubeconfig });
const existsThere = async (name: string) => (await there("get", "configmap", name, "--ignore-not-found")) !== "";
const remote = (kubeconfig = second.kubeconfig) => new Provider("remote", { kubeconfig, namespace: "default" });

test.concurrent("the two-clusters example hands an address from one cluster to the other", () =>
  runExample("two-clusters", ["--config", `edgeKubeconfig=${second.kubeconfig}`], async ({ outputs }) => {
    expect(outputs.address).toMatch(/^\d+\.\d+\.\d+\.\d+$/);
    expect(await there("get", "configmap", "upstream", "-n", "telemetry", "-o", "jsonpath={.data.address}")).toBe(
      outputs.address,
    );
  }),
);

test.concurrent("a cluster is the same by its path, by its text and at another address", async () => {
  const stack = await testStack();
  const program = (far: string, near?: string) => () => {
    const parent = new ComponentResource("acme:index:Site", "site", {}, { providers: [remote(far)] });
    new ConfigMap(stack.name, {}, { parent });
    new ConfigMap("near", {}, { provider: near ? new Provider("near", { kubeconfig: near }) : undefined });
  };
  await ok(stack.with(program(second.kubeconfig)).up());
  expect([await existsThere(stack.name), await stack.get("ConfigMap", stack.name)]).toEqual([true, undefined]);

  const proxies = [await startProxy(second.kubeconfig), await startProxy(testKubeconfig())];
  const text = readFileSync(second.kubeconfig, "utf8");
  for (const same of [program(text), program(proxies[0].kubeconfig, proxies[1].kubeconfig)]) {
    const preview = await ok(stack.with(same).preview());
    expect([changes(preview), preview.warnings]).toEqual([[], []]);
  }
  await Promise.all(proxies.map((proxy) => proxy.close()));
  await ok(stack.with(program(text)).destroy());
  expect(await existsThere(stack.name)).toBe(false);
});

test.concurrent.each(["removed", "repointed"])(
  "the objects of a provider that is %s stay, until it is back",
  async (change) => {
    const stack = await testStack();
    const program = (kubeconfig: string) => () => void new ConfigMap(stack.name, {}, { provider: remote(kubeconfig) });
    await ok(stack.with(program(second.kubeconfig)).up());

    const changed = stack.with(change === "removed" ? () => {} : program(testKubeconfig()));
    expect(await failure(changed.up())).toMatch(
      new RegExp(`ConfigMap default/${stack.name}\n.*declare a Provider.*forget`),
    );
    expect(await failure(changed.destroy())).toContain("No provider in the program leads to");
    expect(await existsThere(stack.name)).toBe(true);

    await ok(stack.with(() => void remote()).destroy());
    expect(await existsThere(stack.name)).toBe(false);
  },
);

test.concurrent("a kubeconfig may come from a Secret, also in destroy, and is never shown", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "secret", "generic", "access", `--from-file=value=${second.kubeconfig}`]);
  const deployed = stack.with(() => {
    const kubeconfig = Secret.get("access", "access").data.value.apply(atob);
    new ConfigMap(stack.name, {}, { provider: new Provider("remote", { kubeconfig, namespace: "default" }) });
  });
  const up = await ok(deployed.up());
  expect(await existsThere(stack.name)).toBe(true);
  expect(JSON.stringify([up, stack.events])).not.toContain("certificate-authority-data");
  await ok(deployed.destroy());
  expect(await existsThere(stack.name)).toBe(false);
});

test.concurrent(
  "a provider that can't connect fails its targets, and Pulumi's kubernetes:context is never ignored",
  async () => {
    const stack = await testStack();
    const lost = stack.with(
      () => void new ConfigMap("a", {}, { provider: new Provider("lost", { context: "nowhere" }) }),
    );
    const targets = [`urn:keelson:default::${stack.name}::kubernetes:core/v1:ConfigMap::a`];
    expect(await failure(lost.preview({ targets }))).toMatch(/lost \(.*nowhere/);
    const config = { "kubernetes:context": "staging" };
    expect(await failure(stack.with(() => {}, { config }).up())).toMatch(/kubernetes:context .* Pass --context/);
  },
);

test.concurrent(
  "from another context, the stack doesn't take its remote objects for those of a new inventory",
  async () => {
    const stack = await testStack();
    const program = () => void new ConfigMap(stack.name, { data: { a: "1" } }, { provider: remote() });
    await ok(stack.with(program).up());
    const elsewhere = stack.with(program, { kubeconfig: second.kubeconfig });
    for (const skipPreview of [false, true])
      expect(await failure(elsewhere.up({ skipPreview }))).toMatch(
        /state on context .* doesn't list it.*--context.*--adopt/,
      );
    expect(await failure(elsewhere.destroy())).toContain("has no inventory");
    await ok(elsewhere.preview({ adopt: true }));
    await ok(stack.with(program).destroy());
    expect(await existsThere(stack.name)).toBe(false);
  },
);

test.concurrent("destroy reaches a cluster whose provider is declared inside apply", async () => {
  const stack = await testStack();
  const program = () =>
    void new ConfigMap("near", {}).metadata.uid.apply(() => void new ConfigMap(stack.name, {}, { provider: remote() }));
  await ok(stack.with(program).up());
  expect(await existsThere(stack.name)).toBe(true);
  await ok(stack.with(program).destroy());
  expect(await existsThere(stack.name)).toBe(false);
});

test.concurrent("destroy --expired reaches a second cluster by its context, if that still leads there", async () => {
  const stack = await testStack();
  const view = async (kubeconfig: string) =>
    JSON.parse(await kubectl(["config", "view", "--raw", "-o=json"], { kubeconfig }));
  const [near, far] = await Promise.all([view(testKubeconfig()), view(second.kubeconfig)]);
  const withEdge = ({ clusters: [cluster], users: [user] }) =>
    JSON.stringify({
      ...near,
      clusters: [...near.clusters, { ...cluster, name: "edge" }],
      users: [...near.users, { ...user, name: "edge" }],
      contexts: [...near.contexts, { name: "edge", context: { cluster: "edge", user: "edge" } }],
    });
  const user = project({ both: withEdge(far), repointed: withEdge(near) });
  const kubeconfig = `${user.folder}/both`;
  const program = () =>
    new ConfigMap(
      stack.name,
      {},
      { provider: new Provider("edge", { kubeconfig, context: "edge", namespace: "default" }) },
    );
  await ok(stack.with(program, { kubeconfig }).up({ ttl: "1s" }));

  const destroy = (file: string) =>
    user.keelson("destroy", "--expired", "--yes", "--name", stack.name, "--kubeconfig", file);
  await until(async () => (await destroy("repointed")).code === 1);
  expect(await existsThere(stack.name)).toBe(true);
  expect(await destroy("both")).toMatchObject({ code: 0 });
  expect(await existsThere(stack.name)).toBe(false);
});

// The steps of docs/backup.md.
test.concurrent("a backup of the state brings a stack back in a new cluster, with its passwords", async () => {
  const stack = await testStack();
  const { namespace } = stack;
  const program = () => {
    const generated = new GeneratedSecret("generated", { keys: { password: {} } }).stringData.password;
    new Secret("both", { stringData: { generated, random: new random.RandomPassword("db", { length: 20 }).result } });
  };
  const settings = { stateNamespace: namespace };
  await ok(stack.with(program, settings).up());
  const backup = await stack.kubectl(["get", "secrets,configmaps", "-l", "keelson/state", "-o", "yaml"]);

  await there("create", "namespace", namespace);
  await kubectl(["create", "-f", "-"], { kubeconfig: second.kubeconfig, input: backup });
  const restored = stack.with(program, { ...settings, kubeconfig: second.kubeconfig });
  await ok(restored.rollback(1));
  expect(changes(await ok(restored.up()))).toEqual([]);
  const copy = JSON.parse(await there("get", "secret", "both", "-n", namespace, "-o", "json"));
  expect(copy.data).toEqual((await stack.get("Secret", "both")).data);
});
