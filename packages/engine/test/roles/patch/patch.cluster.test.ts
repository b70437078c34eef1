import { ConfigMapPatch, CustomResourcePatch, Deployment, DeploymentPatch } from "keelson";
import { changes, failure, ok, testStack, workload } from "@test-support/stacks";

/** A stack, beside a ConfigMap that is someone else's. */
async function besideTheirs() {
  const stack = await testStack();
  await stack.kubectl(["create", "configmap", "theirs", "--from-literal=a=1"]);
  return { ...stack, data: async () => (await stack.get("ConfigMap", "theirs")).data };
}

describe("a patch", () => {
  const patch = (name: string, data, opts = {}) =>
    new ConfigMapPatch(name, { metadata: { name: "theirs" }, data }, opts);

  test.concurrent("owns only its fields, and releases them without deleting the object", async () => {
    const stack = await besideTheirs();
    const second = () =>
      void new CustomResourcePatch("c", {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { name: "theirs" },
        data: { c: "3" },
      });
    const both = stack.with(() => (patch("b", { b: "2" }), second()));
    await ok(both.up());
    expect(await stack.data()).toEqual({ a: "1", b: "2", c: "3" });
    expect(changes(await ok(both.preview()))).toEqual([]);
    expect((await stack.get("ConfigMap", "theirs")).metadata.labels).toBeUndefined();
    const { steps } = await ok(stack.with(second).up());
    expect(steps.flatMap((step) => step.patch)).toEqual([{ op: "remove", path: "/data/b" }]);
    await ok(stack.with().destroy());
    expect(await stack.data()).toEqual({ a: "1" });
  });

  test.concurrent("keeps its fields when it is renamed, by an alias or under one fieldManager", async () => {
    const stack = await besideTheirs();
    const up = (name: string, b: string, opts = {}) => ok(stack.with(() => void patch(name, { b }, opts)).up());
    await up("one", "1");
    await up("two", "2", { aliases: [{ name: "one" }] });
    expect(await stack.data()).toEqual({ a: "1", b: "2" });
    await up("two", "2", { fieldManager: "team" });
    await up("three", "3", { fieldManager: "team" });
    expect(await stack.data()).toEqual({ a: "1", b: "3" });
    await ok(stack.with().destroy());
    expect(await stack.data()).toEqual({ a: "1" });
  });

  test.concurrent(
    "may follow its object in one first run, and goes with it even if it holds a required field",
    async () => {
      const stack = await testStack();
      const deployed = stack.with(() => {
        const spec = workload("web", {}, { replicas: 0 });
        new Deployment("web", { spec }, { ignoreChanges: ["spec.template.spec.containers[*].image"] });
        const containers = [{ name: "web", image: "web:2" }];
        new DeploymentPatch("web", { spec: { template: { spec: { containers } } } }, { forceConflicts: true });
      });
      await ok(deployed.up());
      expect((await stack.get("Deployment", "web")).spec.template.spec.containers[0].image).toBe("web:2");
      expect(changes(await ok(deployed.preview({ verify: true })))).toEqual([]);
      await ok(deployed.destroy());
      expect(await stack.get("Deployment", "web")).toBeUndefined();
    },
  );

  test.concurrent("stays while it is protected", async () => {
    const stack = await besideTheirs();
    await ok(stack.with(() => void patch("b", { b: "2" }, { protect: true })).up());
    expect(await failure(stack.with().up())).toContain("protected");
    expect(await stack.data()).toEqual({ a: "1", b: "2" });
  });

  test.concurrent("needs its object, and takes another manager's field only by force", async () => {
    const stack = await testStack();
    const program =
      (opts = {}) =>
      () => {
        new DeploymentPatch(
          "web",
          { spec: { template: { spec: { containers: [{ name: "web", image: "web:2" }] } } } },
          opts,
        );
      };
    expect(await failure(stack.with(program()).up())).toContain("no such object to patch");
    const theirs = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "web" },
      spec: workload("web", {}, { replicas: 0 }),
    };
    await stack.kubectl(["apply", "--server-side", "--field-manager=operator", "-f", "-"], JSON.stringify(theirs));
    expect(await failure(stack.with(program()).up())).toMatch(/image.*operator|operator.*image/s);
    await ok(stack.with(program({ forceConflicts: true })).up());
    expect(await failure(stack.with().destroy())).toContain("isn't valid without the patch's fields");
    await ok(stack.with(program({ retainOnDelete: true })).up());
    await ok(stack.with().destroy());
    expect((await stack.get("Deployment", "web")).spec.template.spec.containers[0].image).toBe("web:2");
  });
});
