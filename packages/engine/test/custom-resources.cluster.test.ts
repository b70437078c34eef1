import { CustomResource, CustomResourceDefinition } from "keelson";
import { api, editKubeconfig, failure, ok, stateful, testCluster, until } from "../../sdk/test/recovery/support";
import { readFileSync, writeFileSync } from "node:fs";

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
    expect(await failure(run())).toContain("no controller has written its status");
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
