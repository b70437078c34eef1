import { ConfigMap, CustomResource, StackReference, secret } from "keelson";
import { changes, failure, ok, testStack } from "@test-support/stacks";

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
