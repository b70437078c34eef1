import { ConfigMap, Deployment, Secret, Service } from "keelson";
import { changes, ok, testStack, workload } from "@test-support/stacks";

const DIGEST = "keelson/config-digest";
const consumer = (name: string, envFrom: object[], opts = {}) =>
  new Deployment(name, { spec: workload(name, { envFrom }, { replicas: 0 }) }, opts);

test.concurrent(
  "changed config restarts those who read it through an Output, once, and not those who spell its name",
  async () => {
    const stack = await testStack();
    const program =
      (flag: string, pin: string, labels = {}) =>
      () => {
        const flags = new ConfigMap("flags", { metadata: { labels }, data: { flag } });
        const pins = new Secret("pins", { stringData: { pin } });
        consumer("web", [{ configMapRef: { name: flags.metadata.name } }, { secretRef: { name: pins.metadata.name } }]);
        consumer("literal", [{ configMapRef: { name: "flags" } }, { secretRef: { name: "pins" } }]);
      };
    const up = async (...args: Parameters<typeof program>) => changes(await ok(stack.with(program(...args)).up()));
    await up("a", "1");
    expect(await up("a", "1", { tier: "web" })).toEqual(["update ConfigMap/flags"]);
    expect(await up("a", "2", { tier: "web" })).toEqual(["update Deployment/web", "update Secret/pins"]);
    expect(await up("b", "3")).toEqual(["update ConfigMap/flags", "update Deployment/web", "update Secret/pins"]);
    expect(await up("b", "3")).toEqual([]);
    expect((await stack.get("Deployment", "web")).metadata.annotations["deployment.kubernetes.io/revision"]).toBe("3");
  },
);

test.concurrent("the digest of a Secret is keyed, so two stacks with one password show different ones", async () => {
  const digest = async () => {
    const stack = await testStack();
    const program = () =>
      void consumer("web", [{ secretRef: { name: new Secret("pins", { stringData: { pin: "1" } }).metadata.name } }]);
    await ok(stack.with(program).up());
    return (await stack.get("Deployment", "web")).spec.template.metadata.annotations[DIGEST];
  };
  expect(new Set(await Promise.all([digest(), digest()])).size).toBe(2);
});

test.concurrent("config that holds a value which the server assigns settles in one run", async () => {
  const stack = await testStack();
  const deployed = stack.with(() => {
    const ip = new Service("db", { spec: { ports: [{ port: 5432 }] } }).spec.clusterIP;
    consumer("web", [{ configMapRef: { name: new ConfigMap("hosts", { data: { ip } }).metadata.name } }]);
  });
  await ok(deployed.up());
  expect(changes(await ok(deployed.preview({ verify: true })))).toEqual([]);
});

test.concurrent(
  "taking over Pulumi's auto-named objects restarts nothing, and a later change of config does",
  async () => {
    const stack = await testStack();
    const annotations = { "pulumi.com/autonamed": "true" };
    const spec = workload("web", { envFrom: [{ configMapRef: { name: "flags-1a2b3c4d" } }] }, { replicas: 0 });
    const items = [
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "flags-1a2b3c4d", annotations }, data: { flag: "a" } },
      { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web-5e6f7a8b", annotations }, spec },
    ];
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await stack.kubectl(["apply", "--server-side", "--field-manager=pulumi-kubernetes-0a1b2c3d", "-f", "-"], list);
    const template = async () => (await stack.get("Deployment", "web-5e6f7a8b")).spec.template;
    const before = await template();
    const program = (flag: string, importing: boolean) => () => {
      const from = (id: string) => (importing ? { import: id } : {});
      const flags = new ConfigMap("flags", { data: { flag } }, from("flags-1a2b3c4d"));
      consumer("web", [{ configMapRef: { name: flags.metadata.name } }], from("web-5e6f7a8b"));
    };

    await ok(stack.with(program("a", true)).up());
    expect(changes(await ok(stack.with(program("a", false)).up({ verify: true })))).toEqual([]);
    expect(await template()).toEqual(before);
    await ok(stack.with(program("b", false)).up());
    expect((await template()).metadata.annotations).toHaveProperty([DIGEST]);
  },
);
