import * as k from "keelson";
import { ConfigMap, Secret, Service } from "keelson";
import { render } from "keelson/testing";

test("a program renders to plain objects, with secrets readable and the server's part marked", async () => {
  const { objects, patches, outputs, get } = await render(
    () => {
      const web = new Service("web", { spec: { ports: [{ port: 80 }] } });
      new Secret("db", { stringData: { pin: new k.Config().requireSecret("pin"), ip: web.spec.clusterIP } });
      new k.ConfigMapPatch("theirs", { data: { stack: k.getStack() } });
      return { port: web.spec.ports[0].port, ip: web.spec.clusterIP, made: new k.GeneratedSecret("key").data.password };
    },
    { stack: "dev", config: { pin: "1234" } },
  );
  expect(objects.map(({ kind }) => kind)).toEqual(["Service", "Secret", "Secret"]);
  expect(get(Secret, "default/db")).toEqual({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db", namespace: "default" },
    data: { pin: btoa("1234"), ip: "[unknown]" },
  });
  expect(patches).toEqual([get(k.ConfigMapPatch, "theirs")]);
  expect(patches[0].data).toEqual({ stack: "dev" });
  expect(outputs).toEqual({ port: 80, ip: "[unknown]", made: "[unknown]" });
  expect(() => get("Service", "wbe")).toThrow(
    "The program declares no Service wbe. It declares:\n  Service default/web",
  );
});

test("it rejects with every error, each under its resource, and none for what merely depends on a failure", async () => {
  const message = await render(() => {
    const broken = new ConfigMap("a", { data: { a: Promise.reject(new Error("no such file")) } });
    new ConfigMap("b", { data: { a: broken.data.a } });
    new ConfigMap("d", {}, { ignoreChanges: ["data["] });
    new ConfigMap("e", {}, { customTimeouts: { crate: "1m" } as never });
    return { a: broken.data.a.apply((a) => a.length) };
  }).catch((error) => error.message);
  expect(message.split("\n")).toEqual([
    expect.stringMatching(/^ConfigMap a \(.*\): no such file/),
    expect.stringMatching(/^ConfigMap default\/d \(.*\): "data\[" is not a path/),
    expect.stringMatching(/^ConfigMap default\/e \(.*\): customTimeouts takes/),
  ]);
});

test("it holds what a callback declares on a known value, and lists what only a cluster can tell as pending", async () => {
  const { objects, pending, warnings } = await render(() => {
    const web = new Service("web");
    new ConfigMap("c", { metadata: { name: web.spec.clusterIP } });
    k.output("f").apply(async (name) => (await null, new ConfigMap(name)));
    web.spec.clusterIP.apply((ip) => new ConfigMap("g", { data: { ip } }));
  });
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(["web", "f"]);
  const service = expect.stringMatching(/Service::web$/);
  expect(pending).toEqual([
    { urn: expect.stringMatching(/ConfigMap::c$/), waitsFor: [service] },
    { urn: expect.stringMatching(/Apply::apply-2$/), waitsFor: [service] },
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(/^ConfigMap c is pending/),
    expect.stringMatching(/^The apply\(\) callback at .* is pending/),
  ]);
});

test("a promise that rejects while the program still runs is reported, and doesn't end the process", async () => {
  const program = async () => {
    const failed = () => Promise.reject(new Error("early"));
    const outputs = [k.output(failed()), k.secret({ a: failed() }), k.interpolate`${failed()}`];
    new ConfigMap("a", {}, { dependsOn: [failed()] });
    await new Promise((resolve) => setTimeout(resolve, 5));
    return { outputs };
  };
  await expect(render(program)).rejects.toThrow(/ConfigMap a .*early.*\nThe stack's outputs: early/);
});

test("log.warn and the option version warn, once, and log.error fails", async () => {
  const { warnings } = await render(() => {
    for (const name of ["a", "b"]) new ConfigMap(name, {}, { version: "4.0.0" });
    void k.log.warn("careful", new ConfigMap("c"));
  });
  expect(warnings).toEqual([
    expect.stringContaining("version has no effect"),
    expect.stringMatching(/^ConfigMap c .*: careful$/),
  ]);
  await expect(render(() => void k.log.error("stop"))).rejects.toThrow("stop");
});

test("programs that run at once keep their own resources and settings", async () => {
  const program = async () => {
    await new Promise((resolve) => setTimeout(resolve));
    new ConfigMap(`${k.getStack()}-${new k.Config().require("n")}`);
  };
  const results = await Promise.all(["a", "b"].map((stack, n) => render(program, { stack, config: { n } })));
  expect(results.map(({ objects }) => objects.map(({ metadata }) => metadata.name))).toEqual([["a-0"], ["b-1"]]);
});

test("the run waits for a component's initialize, however long it takes", async () => {
  class Slow extends k.ComponentResource {
    protected async initialize() {
      await new Promise((resolve) => setTimeout(resolve, 20));
      new ConfigMap("late", {}, { parent: this });
    }
  }
  const { objects } = await render(() => void new Slow("acme:index:Slow", "slow"));
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(["late"]);
});
