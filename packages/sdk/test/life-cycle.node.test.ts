import {
  ConfigMap,
  CustomResource,
  CustomResourceDefinition,
  Deployment,
  Job,
  Namespace,
  Secret,
  Service,
} from "keelson";
import { IMAGE, changes, failure, liveObject, ok, testStack, uniqueName, workload } from "@test-support/stacks";

function shop(name: string, { replicas = 1, flags = true } = {}) {
  return () => {
    const namespace = new Namespace(name);
    const metadata = { namespace: namespace.metadata.name };
    const db = new Secret("db", { metadata, stringData: { password: "s3cret-value" } });
    if (flags) new ConfigMap("flags", { metadata, data: { a: "1" } });
    new Deployment("web", {
      metadata,
      spec: workload("web", { envFrom: [{ secretRef: { name: db.metadata.name } }] }, { replicas }),
    });
    const web = new Service("web", { metadata, spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
    return { ip: web.spec.clusterIP, password: db.stringData.password };
  };
}

test("a program is previewed, deployed, changed, pruned and destroyed", async () => {
  const stack = await testStack();
  const name = uniqueName("shop");

  const preview = await ok(stack.with(shop(name)).preview());
  expect(preview.summary).toEqual({ create: 5, update: 0, replace: 0, delete: 0, same: 0 });
  expect(preview.outputs).toEqual({ ip: "[unknown]", password: "[secret]" });
  expect(await liveObject("Namespace", name)).toBeUndefined();

  const up = await ok(stack.with(shop(name)).up());
  expect(up.outputs.ip).toBe((await liveObject("Service", "web", name)).spec.clusterIP);
  expect((await liveObject("Deployment", "web", name)).status.availableReplicas).toBe(1);
  expect(JSON.stringify([preview, up, stack.events])).not.toMatch(/s3cret-value|czNjcmV0LXZhbHVl/);

  expect(changes(await ok(stack.with(shop(name)).preview()))).toEqual([]);
  expect(changes(await ok(stack.with(shop(name)).preview({ verify: true })))).toEqual([]);
  expect((await ok(stack.with().outputs({ showSecrets: true }))).outputs).toEqual({
    ...up.outputs,
    password: "s3cret-value",
  });

  const edit = await ok(stack.with(shop(name, { replicas: 2 })).up());
  expect(edit.steps.filter(({ op }) => op !== "same")).toMatchObject([
    { op: "update", kind: "Deployment", verified: true, patch: [{ op: "replace", path: "/spec/replicas", value: 2 }] },
  ]);

  expect(changes(await ok(stack.with(shop(name, { replicas: 2, flags: false })).up()))).toEqual([
    "delete ConfigMap/flags",
  ]);
  expect(await liveObject("ConfigMap", "flags", name)).toBeUndefined();

  expect((await ok(stack.with().destroy())).summary.delete).toBe(4);
  expect(await liveObject("Namespace", name)).toBeUndefined();
  expect(await stack.kubectl(["get", "secrets,leases", "--all-namespaces", "-o", "name"])).not.toContain(stack.name);
});

test("a namespace, a CRD and its instance are previewed and deployed in one first run", async () => {
  const stack = await testStack();
  const group = `${uniqueName("g")}.example.com`;
  const program = (size: unknown) => () => {
    const namespace = new Namespace(`${stack.name}-new`);
    new CustomResource("w", {
      apiVersion: `${group}/v1`,
      kind: "Gadget",
      metadata: { namespace: namespace.metadata.name },
      spec: { size },
    });
    const spec = { type: "object", properties: { size: { type: "integer" } } };
    new CustomResourceDefinition(`gadgets.${group}`, {
      spec: {
        group,
        scope: "Namespaced",
        names: { kind: "Gadget", plural: "gadgets" },
        versions: [
          {
            name: "v1",
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
          },
        ],
      },
    });
  };
  expect(await failure(stack.with(program("big")).up())).toMatch(/Gadget .*life-cycle.node.test.ts:\d+\): spec.size/);
  expect(await liveObject("Namespace", `${stack.name}-new`)).toBeUndefined();

  const preview = await ok(stack.with(program(3)).preview());
  expect(preview.steps.find(({ kind }) => kind === "Gadget")).toMatchObject({ op: "create", verified: false });
  await ok(stack.with(program(3)).up());
  expect(changes(await ok(stack.with(program(3)).preview({ verify: true })))).toEqual([]);
  await ok(stack.with().destroy());
});

test("a changed Job is replaced, and rolling back doesn't run it again", async () => {
  const stack = await testStack();
  const program = (word: string) => () => {
    new ConfigMap("word", { data: { word } });
    new Job("say", {
      spec: {
        template: {
          spec: { restartPolicy: "Never", containers: [{ name: "say", image: IMAGE, command: ["echo", word] }] },
        },
      },
    });
  };
  await ok(stack.with(program("one")).up());
  expect(changes(await ok(stack.with(program("two")).up()))).toEqual(["replace Job/say", "update ConfigMap/word"]);
  const { uid } = (await stack.get("Job", "say")).metadata;

  expect(changes(await ok(stack.with().rollback()))).toEqual(["update ConfigMap/word"]);
  expect((await stack.get("ConfigMap", "word")).data).toEqual({ word: "one" });
  expect((await stack.get("Job", "say")).metadata.uid).toBe(uid);
});
