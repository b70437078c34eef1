import * as k from "keelson";
import { changes, failure, ok, testStack } from "@test-support/stacks";

test.concurrent("each form of absence deletes an object whoever made it, and is then unchanged", async () => {
  const stack = await testStack();
  for (const name of ["a", "b", "c"]) await stack.kubectl(["create", "configmap", name]);
  const program = () => {
    k.ConfigMap.absent("a", { namespace: stack.namespace, gracePeriodSeconds: 0 });
    new k.Absent("b", { apiVersion: "v1", kind: "ConfigMap" });
    new k.yaml.Absent("c", { yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}" });
    new k.Absent("of-a-kind-that-is-gone", { apiVersion: "gone.example.com/v1", kind: "Gone" });
  };
  expect(changes(await ok(stack.with(program).up()))).toEqual(
    ["a", "b", "c"].map((name) => `delete ConfigMap/${name}`),
  );
  expect(await stack.get("ConfigMap", "c")).toBeUndefined();
  expect((await ok(stack.with(program).up())).summary).toMatchObject({ same: 4, delete: 0 });
});

const web = { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" } };

test.concurrent.each([
  ["a class", () => k.Deployment.absent("web", { propagationPolicy: "Orphan" })],
  ["a manifest", () => new k.yaml.Absent("web", { objs: [web], propagationPolicy: "Orphan" })],
])("the absence of %s with the Orphan policy leaves the dependents", async (_, absence) => {
  const stack = await testStack();
  await stack.kubectl(["create", "deployment", "web", "--image=none", "--replicas=0"]);
  const sets = () => stack.kubectl(["get", "replicasets", "-o", "name"]);
  while (!(await sets()));
  await ok(stack.with(() => void absence()).up());
  expect(await stack.get("Deployment", "web")).toBeUndefined();
  expect(await sets()).toContain("web-");
});

test.concurrent("an absence is refused for another stack's object, a declared one and a volume", async () => {
  const stack = await testStack();
  const other = await testStack({ namespace: stack.namespace });
  const claim = { accessModes: ["ReadWriteOnce"], storageClassName: "", resources: { requests: { storage: "1Gi" } } };
  await stack.kubectl(
    ["create", "-f", "-"],
    JSON.stringify({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec: claim }),
  );
  await ok(other.with(() => void new k.ConfigMap("theirs")).up());
  const refusal = (program) => failure(stack.with(() => void program()).up());
  expect(await refusal(() => k.ConfigMap.absent("theirs"))).toContain(other.name);
  expect(await refusal(() => [new k.ConfigMap("both"), k.ConfigMap.absent("both")])).toContain(
    "both present and absent",
  );
  const volume = () => void k.PersistentVolumeClaim.absent("data");
  expect(await refusal(volume)).toContain("--allow-data-loss");
  await ok(stack.with(volume).up({ allowDataLoss: true }));
  expect(await stack.get("PersistentVolumeClaim", "data")).toBeUndefined();
});
