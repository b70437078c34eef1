import { readFileSync, writeFileSync } from "node:fs";
import { CustomResource, CustomResourceDefinition } from "keelson";
import { api, editKubeconfig, failure, ok, stateful, testCluster, until } from "@test-support/state";
import { customKind, declare, other, testStack } from "@test-support/objects";
import { deploy } from "@test-support/deployable";

function definition(group: string, kind: string, plural: string, spec = {}) {
  const properties = {
    spec: { type: "object", properties: spec },
    status: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
  };
  const versions = [
    {
      name: "v1",
      served: true,
      storage: true,
      subresources: { status: {} },
      schema: { openAPIV3Schema: { type: "object", properties } },
    },
  ];
  return new CustomResourceDefinition(`${plural}.${group}`, {
    spec: { group, scope: "Namespaced", names: { kind, plural }, versions },
  });
}

test.concurrent("outside the sandbox, an operator's kind waits for its first status", async () => {
  const cluster = await testCluster();
  const kubeconfig = editKubeconfig(cluster, () => {});
  writeFileSync(kubeconfig, readFileSync(kubeconfig, "utf8").replaceAll("keelson-sandbox", "production"));
  cluster.close();
  const stack = await stateful({ kubeconfig });
  const program = stack.with(() => {
    definition("monitoring.coreos.com", "ThanosRuler", "thanosrulers");
    new CustomResource(
      "main",
      { apiVersion: "monitoring.coreos.com/v1", kind: "ThanosRuler" },
      { customTimeouts: { create: "1s", update: "1s" } },
    );
  });
  for (const run of [() => program.up({ patience: "100ms" }), () => program.up(), () => program.status()])
    expect(await failure(run())).toContain("no controller has reported on it");
  const conditions = ["Available", "Reconciled"].map((type) => ({ type, status: "True", observedGeneration: 1 }));
  await api("PATCH", `/apis/monitoring.coreos.com/v1/namespaces/${stack.namespace}/thanosrulers/main/status`, {
    status: { conditions },
  });
  await ok(program.up());
  await ok(program.destroy());
});

test.concurrent("a CRD may drop a field with the stack's own values, but not with other people's", async () => {
  const stack = await stateful();
  const group = `${stack.name}.example.com`;
  const type = { apiVersion: `${group}/v1`, kind: "Queue" };
  const withFields = (...names: string[]) =>
    stack.with(() => {
      definition(group, "Queue", "queues", Object.fromEntries(names.map((name) => [name, { type: "string" }])));
      new CustomResource("own", { ...type, spec: { [names[0]]: "1" } });
    });
  await ok(withFields("a", "b", "c").up());
  const theirs = { ...type, metadata: { name: "theirs" }, spec: { b: "1" } };
  await until(() => api("POST", `/apis/${group}/v1/namespaces/${stack.namespace}/queues`, theirs));
  await ok(withFields("b", "c").preview());
  expect(await failure(withFields("a", "c").up())).toMatch(/not this stack's:\s+Queue \S+theirs\s+.*--allow-data-loss/);
  await ok(withFields("a", "c").up({ allowDataLoss: true }));
});

test.concurrent("an operator's kind is waited for only while there may be a controller", async () => {
  const stack = await testStack();
  const { definition } = customKind();
  const sealed = {
    ...definition,
    metadata: { name: "sealedsecrets.bitnami.com" },
    spec: { ...definition.spec, group: "bitnami.com", names: { kind: "SealedSecret", plural: "sealedsecrets" } },
  };
  const deploy = (options: object) =>
    stack
      .with(
        () =>
          void [
            declare(sealed),
            declare({ apiVersion: "bitnami.com/v1", kind: "SealedSecret", metadata: { name: "db" } }),
          ],
      )
      .up(options);
  expect((await ok(deploy({ patience: "1s" }))).warnings).toEqual([
    expect.stringContaining("no controller has reported on it"),
  ]);
  const report = (status: string) =>
    other(stack).patch(
      "SealedSecret",
      "db",
      { status: { conditions: [{ type: "Synced", status, message: "no key" }] } },
      "status",
    );
  await report("False");
  expect(await failure(deploy({ timeout: "3s" }))).toMatch(/Synced is False: no key[^]*waitUntil, or skipAwait/);
  await report("True");
  expect((await ok(deploy({}))).warnings).toEqual([]);
  await ok(stack.with().destroy());
});

describe("empty and null values in a custom resource", () => {
  const integers = (...names: string[]) => Object.fromEntries(names.map((name) => [name, { type: "integer" }]));
  const budget = { type: "object", properties: integers("min", "max") };
  const item = { type: "object", required: ["id"], properties: { id: { type: "string" }, budget } };
  const { definition, instance, kind } = customKind({
    properties: {
      budget,
      size: { type: "integer" },
      nullable: { ...budget, nullable: true },
      nested: { type: "object", properties: { budget } },
      map: { type: "object", additionalProperties: { type: "string" } },
      keyed: { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"], items: item },
      set: { type: "array", "x-kubernetes-list-type": "set", items: { type: "string" } },
      atomic: { type: "array", items: budget },
      fixed: { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "no" }] },
      either: { ...budget, maxProperties: 1 },
    },
  });
  beforeAll(async () => {
    await other({ namespace: "default" }).create(definition);
    await other({ namespace: "default" }).create(instance("bystander"));
  });
  const thing = (spec: object, options?: object) => () => void declare(instance("t", spec), options);
  const one = { min: 1 };

  test.concurrent.each<[object, object, object?]>([
    [{ budget: one }, { budget: {} }],
    [
      { budget: one, size: 1 },
      { budget: {}, size: 2 },
    ],
    [{ budget: one }, {}],
    [{ budget: one, size: 1 }, { budget: null, size: 1 }, { size: 1 }],
    [{ budget: one }, { budget: { min: null } }, { budget: {} }],
    [{ size: null, budget: {} }, { size: null, budget: one }, { budget: one }],
    [{ nullable: one }, { nullable: {} }],
    [{ nullable: one }, { nullable: null }],
    [{ nested: { budget: one } }, { nested: { budget: {} } }],
    [{ nested: { budget: one } }, { nested: {} }],
    [{ map: { "a.b/c": "1" } }, { map: {} }],
    [{ map: { "a.b/c": "1" } }, { map: { "a.b/c": null } }, { map: {} }],
    [{ free: { a: one } }, { free: { a: {} } }],
    [{ free: { a: 1 } }, { free: { a: null } }],
    [{ keyed: [{ id: "a" }] }, { keyed: [] }],
    [{ keyed: [{ id: "a" }, { id: "b", budget: one }] }, { keyed: [{ id: "b", budget: {} }] }],
    [{ set: ["a"] }, { set: [] }],
    [{ atomic: [one] }, { atomic: [{ min: null }] }, { atomic: [{}] }],
  ])("%j to %j is an ordinary update", async (before, after, stored = after) => {
    const stack = await testStack();
    await deploy(stack, thing(before));
    await deploy(stack, thing(after), [`update ${kind}/t`]);
    expect((await stack.get(kind, "t")).spec).toEqual(stored);
  });

  test.concurrent("emptying keeps what someone else has set, and works in an adoption", async () => {
    const stack = await testStack();
    await other(stack, "kubectl").create(instance("t", { budget: one, nested: { budget: one } }));
    await other(stack, "operator").patch(kind, "t", { spec: { budget: { max: 2 } } });
    await deploy(stack, thing({ budget: {}, nested: {} }), undefined, { adopt: true });
    expect((await stack.get(kind, "t")).spec).toEqual({ budget: { max: 2 }, nested: {} });
  });

  test.concurrent("--replace is advised only where it helps", async () => {
    const stack = await testStack();
    await deploy(stack, thing({ fixed: "a" }));
    await other(stack, "operator").patch(kind, "t", { spec: { either: { max: 1 } } });
    const refusal = (spec: object, options?: object) => failure(stack.with(thing(spec, options)).preview());
    expect(await refusal({ fixed: "b" })).toMatch(/operator delete what it stands for, pass --replace/);
    expect(await refusal({ fixed: "b" }, { protect: true })).not.toContain("--replace");
    expect(await refusal({ fixed: "a", either: one })).toMatch(/fields that others have set[^-]*$/);
    expect(await refusal({ fixed: "a", either: { min: 1, max: 1 } })).not.toContain("--replace");
  });
});
