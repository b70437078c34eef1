import { ComponentResource, ConfigMap, type CustomResourceOptions, Deployment, Service } from "keelson";
import { defineReadiness, rootStackResource } from "keelson";
import { changes, createNamespace, failure, liveObject, ok, startProxy } from "@test-support/stacks";
import { testKubeconfig, testStack, workload } from "@test-support/stacks";

const map =
  (opts: CustomResourceOptions = {}, data: Record<string, string> = { a: "1" }, metadata = {}) =>
  () =>
    void new ConfigMap("map", { metadata, data }, opts);
const group = (name: string, opts = {}) => new ComponentResource("acme:index:Group", name, {}, opts);

/** A stack behind a proxy, and its writes to ConfigMaps as `METHOD name`. */
async function observedStack() {
  const proxy = await startProxy(testKubeconfig());
  proxies.push(proxy);
  const writes = () =>
    proxy.requests
      .splice(0)
      .filter(
        ({ method, url, body }) =>
          method !== "GET" && /\/configmaps(?!\/keelson-)/.test(url) && !/dryRun/.test(url + body),
      )
      .map(({ method, url, body }) => ({
        what: `${method} ${/configmaps\/([\w-]+)/.exec(url)?.[1]}`,
        body: JSON.parse(body),
      }));
  return { ...(await testStack({ kubeconfig: proxy.kubeconfig })), writes };
}
const proxies: { close(): Promise<void> }[] = [];
afterAll(() => Promise.all(proxies.map((proxy) => proxy.close())));

test.concurrent("protect is inherited, and holds once the code is gone, until an up stores false", async () => {
  const stack = await testStack();
  const program = (protect?: boolean) => () => map({ parent: group("app", { protect: true }), protect })();
  await ok(stack.with(program()).up());
  expect(await failure(stack.with().preview())).toContain("protected");
  expect(await failure(stack.with().up())).toContain("protected");
  expect(await failure(stack.with(program(false)).destroy())).toContain("protected");
  expect(await failure(stack.with(program(false)).up({ replace: ["ConfigMap/map"] }))).toContain("protected");
  await ok(stack.with(program(false)).up());
  await ok(stack.with().destroy());
  expect(await stack.get("ConfigMap", "map")).toBeUndefined();
});

test.concurrent("retainOnDelete leaves the object unowned, and another stack can adopt it", async () => {
  const stack = await testStack();
  await ok(stack.with(map({ retainOnDelete: true })).up());
  expect((await ok(stack.with().preview())).steps).toMatchObject([{ op: "delete", retained: true }]);
  await ok(stack.with().destroy());
  const { metadata } = await stack.get("ConfigMap", "map");
  expect(JSON.stringify([metadata.labels, metadata.annotations])).not.toContain("keelson");
  const other = await testStack({ namespace: stack.namespace });
  expect(await failure(other.with(map()).up())).toContain("adopt");
  await ok(other.with(() => map({ parent: group("app", { adopt: true }) })()).up());
  expect((await stack.get("ConfigMap", "map")).metadata.uid).toBe(metadata.uid);
});

test.concurrent(
  "deletedWith skips a deletion only along with that resource, and deletion options reach the server",
  async () => {
    const stack = await observedStack();
    const program =
      (...names: string[]) =>
      () => {
        const carrier = new ConfigMap(
          "carrier",
          {},
          { propagationPolicy: "Orphan", gracePeriodSeconds: 7, skipAwait: true },
        );
        const metadata = {
          annotations: { "pulumi.com/deletionPropagationPolicy": "foreground", "pulumi.com/skipAwait": "true" },
        };
        for (const name of names) new ConfigMap(name, { metadata }, { deletedWith: carrier });
      };
    const deletions = () => stack.writes().filter(({ what }) => what.startsWith("DELETE"));
    await ok(stack.with(program("a", "b")).up());
    await ok(stack.with(program("a")).up());
    expect(deletions()).toMatchObject([{ what: "DELETE b", body: { propagationPolicy: "Foreground" } }]);
    await ok(stack.with().destroy());
    expect(deletions()).toMatchObject([
      { what: "DELETE carrier", body: { propagationPolicy: "Orphan", gracePeriodSeconds: 7 } },
    ]);
  },
);

test.concurrent("ignoreChanges uses declared values at creation only, by index, [*] and quoted key", async () => {
  const stack = await testStack();
  const containers = "spec.template.spec.containers";
  const ignoreChanges = [
    "spec.replicas",
    `${containers}[*].image`,
    `${containers}[0].env[0].value`,
    'metadata.annotations["a.b/c"]',
  ];
  const program =
    (n: number, other = "x") =>
    () => {
      const spec = workload("web", { image: `web:${n}`, env: [{ name: "N", value: `${n}` }] }, { replicas: n });
      new Deployment(
        "web",
        { metadata: { annotations: { "a.b/c": `${n}`, other } }, spec },
        { ignoreChanges, skipAwait: true },
      );
    };
  await ok(stack.with(program(1)).up());
  await stack.kubectl(["set", "image", "deployment/web", "web=web:theirs"]);
  expect(changes(await ok(stack.with(program(2)).preview({ verify: true })))).toEqual([]);
  const up = await ok(stack.with(program(2, "y")).up());
  expect(up.steps[0].patch.map(({ path }) => path)).toEqual(["/metadata/annotations/other"]);
  expect(await stack.get("Deployment", "web")).toMatchObject({
    metadata: { annotations: { "a.b/c": "1", other: "y" } },
    spec: { replicas: 1, template: { spec: { containers: [{ image: "web:theirs", env: [{ value: "1" }] }] } } },
  });
});

test.concurrent("import adopts by id and shows the difference, and dropping it then changes nothing", async () => {
  const [stack, namespace] = [await testStack(), await createNamespace()];
  const imported = stack.with(map({ import: `${namespace}/map-1a2b` }));
  expect(await failure(imported.preview())).toContain("no such object to import");
  await stack.kubectl(["create", "configmap", "map-1a2b", "--from-literal=a=0", "--namespace", namespace]);
  expect((await ok(imported.preview())).steps[0].patch).toContainEqual({ op: "replace", path: "/data/a", value: "1" });
  await ok(imported.up());
  for (let run = 0; run < 2; run++) expect(changes(await ok(stack.with(map()).up()))).toEqual([]);
  await ok(stack.with().destroy());
  expect(await liveObject("ConfigMap", "map-1a2b", namespace)).toBeUndefined();
});

test.concurrent(
  "aliases keep the objects of a renamed resource and of a renamed component, also once dropped",
  async () => {
    const stack = await testStack();
    const program = (name: string, former?: string) => () => {
      const parent = group(name, { aliases: former ? [{ name: former }] : [] });
      new ConfigMap(`${name}-child`, {}, { parent });
      const aliases = former ? [{ name: `${former}-loose`, parent: rootStackResource }] : [];
      new ConfigMap(`${name}-loose`, {}, { aliases, parent: name === "old" ? undefined : parent });
    };
    await ok(stack.with(program("old")).up());
    expect((await ok(stack.with(program("new")).preview())).summary).toMatchObject({ create: 2, delete: 2 });
    for (const same of [program("new", "old"), program("new")]) {
      const { steps } = await ok(stack.with(same).up());
      expect(steps.map(({ op, name }) => `${op} ${name}`)).toEqual(["same old-child", "same old-loose"]);
    }
  },
);

test.concurrent(
  "a new name is created first, then used, then the old one goes, unless deleteBeforeReplace",
  async () => {
    const stack = await observedStack();
    const order = async (name: string, deleteBeforeReplace = false) => {
      const program = () => {
        const named = new ConfigMap("named", { metadata: { name } }, { deleteBeforeReplace });
        new ConfigMap("user", { data: { name: named.metadata.name } });
      };
      await ok(stack.with(program).up());
      return stack.writes().map(({ what, body }) => (what.startsWith("DELETE") ? what : body.metadata.name));
    };
    await order("one");
    expect(await order("two")).toEqual(["two", "user", "DELETE one"]);
    expect(await order("three", true)).toEqual(["DELETE two", "three", "user"]);
  },
);

test.concurrent("replaceOnChanges replaces for the named paths only", async () => {
  const stack = await testStack();
  const up = async (data) => changes(await ok(stack.with(map({ replaceOnChanges: ["data.a"] }, data)).up()));
  await up({ a: "1" });
  const { uid } = (await stack.get("ConfigMap", "map")).metadata;
  expect([await up({ a: "1", b: "1" }), await up({ a: "2" })]).toEqual([
    ["update ConfigMap/map"],
    ["replace ConfigMap/map"],
  ]);
  expect((await stack.get("ConfigMap", "map")).metadata.uid).not.toBe(uid);
});

test.concurrent("additionalSecretOutputs masks fields and list items, in plans and in outputs", async () => {
  const stack = await testStack();
  const program = (pin: string) => () => {
    const opts = { additionalSecretOutputs: ['metadata.annotations["a.b/pin"]', "spec.ports[*].name"] };
    const web = new Service(
      "web",
      { metadata: { annotations: { "a.b/pin": pin } }, spec: { ports: [{ name: pin, port: 80 }] } },
      opts,
    );
    return { pin: web.spec.ports[0].name, port: web.spec.ports[0].port };
  };
  const results = [await ok(stack.with(program("pin-one")).up()), await ok(stack.with(program("pin-two")).up())];
  expect(results[1].outputs).toEqual({ pin: "[secret]", port: 80 });
  expect(JSON.stringify([results, stack.events])).not.toMatch(/pin-one|pin-two/);
});

test.concurrent(
  "fieldManager names the manager, and forceConflicts or pulumi.com/patchForce takes a field back",
  async () => {
    const stack = await testStack();
    const theirs = JSON.stringify({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "map" },
      data: { a: "theirs" },
    });
    const opts = { fieldManager: "team" };
    await ok(stack.with(map(opts)).up());
    for (const forced of [
      map({ ...opts, forceConflicts: true }),
      map(opts, undefined, { annotations: { "pulumi.com/patchForce": "true" } }),
    ]) {
      await stack.kubectl(
        ["apply", "--server-side", "--force-conflicts", "--field-manager=operator", "-f", "-"],
        theirs,
      );
      expect(await failure(stack.with(map(opts)).up())).toMatch(/operator/);
      await ok(stack.with(forced).up());
      const { data, metadata } = await stack.get("ConfigMap", "map");
      expect([data.a, metadata.managedFields.some(({ manager }) => manager === "team")]).toEqual(["1", true]);
    }
  },
);

describe("waiting", () => {
  const done = "jsonpath={.data.done}=yes";
  test.concurrent.each<[string, (opts: CustomResourceOptions) => () => void]>([
    ["a JSONPath test", (opts) => map({ ...opts, waitUntil: done })],
    [
      "a list with a predicate",
      (opts) => map({ ...opts, waitUntil: [{ jsonPath: ".data.a" }, (live) => live.data.done === "yes"] }),
    ],
    ["a component's waitUntil", (opts) => () => map({ parent: group("app", { ...opts, waitUntil: done }) })()],
    [
      "pulumi.com/waitFor",
      (opts) => map(opts, undefined, { annotations: { "pulumi.com/waitFor": JSON.stringify([done]) } }),
    ],
    [
      "defineReadiness",
      (opts) => () => (defineReadiness("ConfigMap", (live) => live.data.done === "yes"), map(opts)()),
    ],
  ])(
    "%s holds the run until customTimeouts ends, unless skipAwait, and lets it go once it is met",
    async (_, program) => {
      const stack = await testStack();
      expect(await failure(stack.with(program({ customTimeouts: { create: "1s" } })).up())).toMatch(/ConfigMap .*map/);
      await ok(stack.with(program({ skipAwait: true })).up());
      await stack.kubectl(["patch", "configmap", "map", "-p", '{"data":{"done":"yes"}}']);
      await ok(stack.with(program({})).up());
    },
  );

  test.concurrent(
    "pulumi.com/timeoutSeconds ends a wait for a condition, and pulumi.com/skipAwait skips it",
    async () => {
      const stack = await testStack();
      const program = (annotations) => map({ waitUntil: "condition=Ready" }, undefined, { annotations });
      expect(await failure(stack.with(program({ "pulumi.com/timeoutSeconds": "1" })).up())).toContain("Ready");
      await ok(stack.with(program({ "pulumi.com/skipAwait": "true" })).up());
    },
  );

  test.concurrent("customTimeouts.delete ends the wait for a finalizer, after the code is gone", async () => {
    const stack = await testStack();
    await ok(
      stack.with(map({ customTimeouts: { delete: "1s" } }, undefined, { finalizers: ["example.com/hold"] })).up(),
    );
    expect(await failure(stack.with().destroy())).toContain("example.com/hold");
  });
});
