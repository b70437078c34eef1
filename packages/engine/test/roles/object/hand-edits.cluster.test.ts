import { Deployment, Service } from "keelson";
import { changes, failure, ok, testStack, workload } from "@test-support/stacks";

const container = { env: [{ name: "A", value: "1" }], livenessProbe: { httpGet: { port: 80 } } };
const program =
  (more: object = {}) =>
  () => {
    new Deployment("web", { spec: workload("web", { ...container, ...more }, { replicas: 0 }) });
    new Service("web", { spec: { ports: [{ name: "http", port: 80 }] } });
  };
const CONTAINER = "/spec/template/spec/containers/0";

test.concurrent.each([
  ["a renumbered port", "Service", [{ op: "replace", path: "/spec/ports/0", value: { name: "http", port: 81 } }]],
  [
    "another kind of probe",
    "Deployment",
    [{ op: "replace", path: `${CONTAINER}/livenessProbe`, value: { tcpSocket: { port: 80 } } }],
  ],
  [
    "valueFrom in place of value",
    "Deployment",
    [
      {
        op: "replace",
        path: `${CONTAINER}/env/0`,
        value: { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
      },
    ],
  ],
])("%s, made by hand, is drift and is repaired", async (_, kind, patch) => {
  const stack = await testStack();
  await ok(stack.with(program()).up());
  await stack.kubectl(["set", "env", "deployment/web", "BYSTANDER=1"]);
  const before = await stack.get(kind, "web");
  await stack.kubectl(["patch", kind, "web", "--type", "json", "-p", JSON.stringify(patch)]);

  const preview = await ok(stack.with(program()).preview());
  expect(changes(preview)).toEqual([`update ${kind}/web`]);
  expect(preview.steps.flatMap((step) => step.changes ?? []).every(({ drift }) => drift)).toBe(true);
  await ok(stack.with(program()).up());
  const after = await stack.get(kind, "web");
  expect([after.metadata.uid, after.spec]).toEqual([before.metadata.uid, before.spec]);
  expect(changes(await ok(stack.with(program()).preview({ verify: true })))).toEqual([]);
});

test.concurrent("a mistake in the program is still an error, and costs no hand edit", async () => {
  const stack = await testStack();
  await ok(stack.with(program()).up());
  await stack.kubectl(["set", "env", "deployment/web", "BYSTANDER=1"]);
  const before = await stack.get("Deployment", "web");
  expect(await failure(stack.with(program({ env: [{ name: "A", value: "1", valueFrom: {} }] })).up())).toContain(
    "valueFrom",
  );
  expect((await stack.get("Deployment", "web")).spec).toEqual(before.spec);
});
