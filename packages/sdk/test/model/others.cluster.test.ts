import { ConfigMap, ConfigMapPatch, CustomResource, CustomResourcePatch, Deployment, DeploymentPatch } from "keelson";
import { StackReference, secret } from "keelson";
import { changes, failure, ok, testStack, workload } from "../support/stacks";

/** A stack, beside a ConfigMap that is someone else's. */
async function besideTheirs() {
  const stack = await testStack();
  await stack.kubectl(["create", "configmap", "theirs", "--from-literal=a=1"]);
  return { ...stack, data: async () => (await stack.get("ConfigMap", "theirs")).data };
}

describe("get", () => {
  test.concurrent("reads an object, and never changes or deletes it", async () => {
    const stack = await besideTheirs();
    const before = await stack.get("ConfigMap", "theirs");
    const deployed = stack.with(() => {
      const theirs = ConfigMap.get("typed", `${stack.namespace}/theirs`);
      new ConfigMap("copy", { data: theirs.data });
      return {
        a: theirs.data.a,
        uid: CustomResource.get("any", { apiVersion: "v1", kind: "ConfigMap", id: "theirs" }).metadata.uid,
      };
    });
    expect((await ok(deployed.preview())).outputs).toEqual({ a: "1", uid: before.metadata.uid });
    expect(changes(await ok(deployed.up()))).toEqual(["create ConfigMap/copy"]);
    await ok(deployed.destroy());
    expect(await stack.get("ConfigMap", "theirs")).toEqual(before);
  });

  test.concurrent("fails for a missing object, unless the same run creates it", async () => {
    const stack = await testStack();
    expect(await failure(stack.with(() => void ConfigMap.get("a", "late")).preview())).toMatch(
      /ConfigMap .*late .*doesn't exist/,
    );
    const program = () => (new ConfigMap("late", { data: { a: "1" } }), { a: ConfigMap.get("a", "late").data.a });
    expect((await ok(stack.with(program).up())).outputs).toEqual({ a: "1" });
  });

  test.concurrent("waits for its waitUntil", async () => {
    const stack = await besideTheirs();
    const program = (read: string) => () => {
      return {
        b: ConfigMap.get("a", "theirs", { waitUntil: { jsonPath: ".data.b" }, customTimeouts: { read } }).data.b,
      };
    };
    expect((await ok(stack.with(program("1s")).preview())).outputs).toEqual({ b: "[unknown]" });
    expect(await failure(stack.with(program("1s")).up())).toContain(".data.b");
    const onEvent = ({ type }) =>
      void (type === "apply" && stack.kubectl(["patch", "configmap", "theirs", "-p", '{"data":{"b":"2"}}']));
    expect((await ok(stack.with(program("90s"), { onEvent }).up())).outputs).toEqual({ b: "2" });
  });
});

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

test.concurrent("a StackReference reads another stack's outputs, and keeps its secrets secret", async () => {
  const [platform, app] = [await testStack(), await testStack()];
  const reading = (name: string) =>
    app.with(() => {
      const other = new StackReference(`organization/${platform.name}/default`);
      new ConfigMap("copy", { data: { pin: other.requireOutput(name) } });
      return { domain: other.getOutput("domain"), pin: other.getOutput("pin"), secrets: other.secretOutputNames };
    });
  expect(await failure(reading("pin").preview())).toContain(`There is no stack ${platform.name}/default`);
  await ok(platform.with(() => ({ domain: "example.com", pin: secret("pin-1234") })).up());
  expect(await failure(reading("pn").preview())).toContain('no output "pn". Its outputs: domain, pin');
  expect((await ok(reading("pin").up())).outputs).toEqual({ domain: "example.com", pin: "[secret]", secrets: ["pin"] });
  expect((await app.get("ConfigMap", "copy")).data.pin).toBe("pin-1234");
  expect(JSON.stringify(app.events)).not.toContain("pin-1234");
});
