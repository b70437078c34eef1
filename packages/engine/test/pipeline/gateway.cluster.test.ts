import { ConfigMap, GeneratedSecret } from "keelson";
import { changes, customKind, declare, failure, ok, other, testStack, until } from "@test-support/deployable";
import { type Verdict, api, proxy, stateful, uniqueName } from "@test-support/deployable";

const text = { "content-type": "text/plain" };
const ANSWERS: Record<string, Verdict> = {
  "a plain 404": { status: 404, body: "404 page not found", headers: text },
  "a 404 in JSON": { status: 404, body: { message: "no Route matched" } },
  "a Status about something else": {
    status: 404,
    body: { kind: "Status", code: 404, reason: "NotFound", details: { kind: "clusters", name: "c-1" } },
  },
  "a Status about nothing": { status: 404 },
  "a plain 403": { status: 403, body: "Forbidden", headers: text },
  "a plain 409": { status: 409, body: "Conflict", headers: text },
  "a login page": { status: 200, body: "<html>Log in</html>", headers: { "content-type": "text/html" } },
  "a 200 in JSON": { status: 200, body: { kind: "Status", status: "Failure" } },
};

test.concurrent.each(Object.keys(ANSWERS))("%s, once for every request, misleads no command", async (answer) => {
  const stack = await stateful();
  const { definition, instance, kind } = customKind();
  await other(stack).create(definition);
  await other(stack).create(instance("bystander"));
  const program = (extra: boolean) => () => {
    new GeneratedSecret("db");
    declare(instance("thing"));
    if (extra) new ConfigMap("extra");
  };
  const flaky = async (extra: boolean) => {
    const seen = new Set<string>();
    const { kubeconfig } = await proxy(({ method, url }) =>
      seen.has(method + url) ? "pass" : (seen.add(method + url), ANSWERS[answer]),
    );
    return stack.with(program(extra), { kubeconfig });
  };
  const objects = () =>
    Promise.all([stack.get("Secret", "db"), stack.get(kind, "thing"), stack.get("ConfigMap", "extra")]);

  await ok((await flaky(true)).up());
  const [secret, thing] = await objects();
  expect(changes(await ok((await flaky(false)).up()))).toEqual(["delete ConfigMap/extra"]);
  expect(await objects()).toEqual([secret, thing, undefined]);
  await ok((await flaky(false)).destroy());
  expect([await objects(), await stack.stateSecrets()]).toEqual([[undefined, undefined, undefined], []]);
});

test.concurrent.each<[string, RegExp]>([
  ["the inventory", /^GET .*secrets\/keelson-/],
  ["the lock", /^POST .*leases/],
  ["an object", /^GET .*configmaps/],
  ["its deletion", /^DELETE .*configmaps/],
])("a gateway that keeps answering 404 for %s is reported, and the state stays", async (_, pattern) => {
  const stack = await stateful();
  await ok(stack.with(() => void new ConfigMap("a")).up());
  const { kubeconfig } = await proxy(({ method, url }) =>
    pattern.test(`${method} ${url}`) ? ANSWERS["a plain 404"] : "pass",
  );
  expect(await failure(stack.with(undefined, { kubeconfig }).destroy())).toMatch(/404 page not found\n.*gateway/);
  expect([(await stack.inventory()).entries.length, await stack.values()]).toEqual([1, { a: undefined }]);
});

test.concurrent("a kind that discovery confirms to be gone has no objects", async () => {
  const stack = await stateful();
  const { definition, instance } = customKind();
  await other(stack).create(definition);
  await other(stack).create(instance("bystander"));
  await ok(stack.with(() => void declare(instance("thing"))).up());
  const confirm = async () => {
    await other(stack).delete("CustomResourceDefinition", definition.metadata.name);
    await until(async () => !(await stack.get("CustomResourceDefinition", definition.metadata.name)));
    return true;
  };
  await ok(stack.with().destroy({ confirm }));
  expect(await stack.stateSecrets()).toEqual([]);
});

describe("destroy erases no state that it couldn't act on", () => {
  const program = () => void new ConfigMap("a", { data: { value: "1" } });

  test.concurrent("after a restore from a backup", async () => {
    const stack = await stateful();
    await ok(stack.with(program).up());
    const { metadata, ...restored } = await stack.get("ConfigMap", "a");
    await other(stack).delete("ConfigMap", "a");
    await other(stack, "restore").create({
      ...restored,
      metadata: { ...metadata, uid: undefined, resourceVersion: undefined },
    });

    expect(await failure(stack.with().destroy())).toMatch(/other UIDs[^]*ConfigMap \S+\/a\n.*--adopt/);
    expect(await failure(stack.with().up())).toContain("other UIDs");
    expect([(await stack.inventory()).entries.length, await stack.values()]).toEqual([1, { a: "1" }]);
    await ok(stack.with().destroy({ adopt: true }));
    expect([await stack.values(), await stack.stateSecrets()]).toEqual([{}, []]);
  });

  test.concurrent.each([[[""]], [["", "-r1"]]])("with the state Secrets %j deleted", async (suffixes) => {
    const stack = await stateful();
    await ok(stack.with(program).up());
    for (const suffix of suffixes) await api("DELETE", stack.headPath + suffix);
    const before = await stack.stateSecrets();
    expect(await failure(stack.with().destroy())).toMatch(/has no inventory[^]*ConfigMap \S+\/a\n.*run up/);
    expect(await stack.stateSecrets()).toEqual(before);
    await ok(stack.with(program).up());
    await ok(stack.with().destroy());
    expect([await stack.values(), await stack.stateSecrets()]).toEqual([{}, []]);
  });

  test.concurrent("with the state namespace deleted", async () => {
    const stateNamespace = uniqueName("state");
    const stack = await stateful({ stateNamespace });
    await ok(stack.with(program).up());
    await other(stack).delete("Namespace", stateNamespace);
    await until(async () => !(await stack.get("Namespace", stateNamespace)));
    expect(await failure(stack.with().destroy())).toContain("has no inventory");
  });

  test.concurrent("with its state in a namespace that was not named", async () => {
    const stack = await testStack();
    await ok(stack.with(program, { stateNamespace: stack.namespace }).up());
    expect(await failure(stack.with().destroy())).toContain(`--state-namespace ${stack.namespace}`);
    await ok(stack.with(undefined, { stateNamespace: "default" }).destroy());
    expect(await stack.get("ConfigMap", "a")).toBeDefined();
  });
});
