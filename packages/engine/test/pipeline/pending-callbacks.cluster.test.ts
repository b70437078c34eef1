import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import * as k from "keelson";
import { render } from "keelson/testing";
import { project } from "@test-support/project";
import { changes, failure, ok, scratchDirectory, testStack, workload } from "@test-support/stacks";

const address = () => new k.Service("web", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP;
const publish = (ip: string) => new k.ConfigMap("address", { data: { ip } });
const pendingNames = ({ pending }: Pick<k.Result, "pending">) => pending.map(({ urn }) => urn.split("::").at(-1));

describe("a callback that declares through a helper function", () => {
  test.concurrent.each([
    ["alone", () => void address().apply((ip) => publish(ip)), ["apply-1"]],
    ["as an output", () => ({ name: address().apply((ip) => publish(ip).metadata.name) }), ["apply-1"]],
    [
      "inside a chain",
      () =>
        void address()
          .apply((ip) => publish(ip).metadata.name)
          .apply((name) => name, { declares: false }),
      ["apply-1"],
    ],
  ])("is pending %s, and a saved plan deploys it", async (_, program, pending) => {
    const stack = await testStack();
    const plan = join(scratchDirectory(), "plan.json");
    expect(pendingNames(await ok(stack.with(program).preview({ savePlan: plan })))).toEqual(pending);
    expect(changes(await ok(stack.with(program).up({ plan })))).toContain("create ConfigMap/address");
    await ok(stack.with(program).preview({ expectNoChanges: true }));
  });

  test.concurrent("may declare what another object needs in order to become ready", async () => {
    const stack = await testStack();
    const program = () => {
      new k.Deployment("app", { spec: workload("app", { envFrom: [{ configMapRef: { name: "address" } }] }) });
      address().apply((ip) => publish(ip));
    };
    expect(changes(await ok(stack.with(program).up()))).toContain("create ConfigMap/address");
  });
});

describe("a callback that only computes a value", () => {
  test.concurrent("costs no second stage, and no second question about a deletion", async () => {
    const stack = await testStack();
    await ok(stack.with(() => void new k.ConfigMap("old", {})).up());
    stack.events.length = 0;
    let questions = 0;
    const program = () => ({ url: address().apply((ip) => `http://${ip}`) });
    const result = await ok(stack.with(program).up({ confirm: () => ++questions > 0 }));
    expect([questions, stack.events.filter(({ type }) => type === "plan").length, result.pending]).toEqual([1, 1, []]);
    expect(result.outputs.url).toBe(`http://${(await stack.get("Service", "web")).spec.clusterIP}`);
    expect(await stack.get("ConfigMap", "old")).toBeUndefined();
  });

  test.concurrent("doesn't keep up from waiting for the other objects", async () => {
    const stack = await testStack();
    const program = () => {
      new k.Deployment("app", { spec: workload("app", { envFrom: [{ configMapRef: { name: "absent" } }] }) });
      return { url: address().apply((ip) => `http://${ip}`) };
    };
    expect(await failure(stack.with(program).up({ timeout: "3s" }))).toMatch(/Deployment .*app/);
  });

  test.concurrent("doesn't fail a run that excludes what it reads", async () => {
    const stack = await testStack();
    const program = () => (new k.ConfigMap("other", {}), { url: address().apply((ip) => `http://${ip}`) });
    expect(changes(await ok(stack.with(program).up({ exclude: ["Service/web"] })))).toEqual(["create ConfigMap/other"]);
  });

  test("is not pending if it says so, and is held to that at any depth", async () => {
    const quiet = await render(() => ({ url: address().apply((ip) => `http://${ip}`, { declares: false }) }));
    expect([quiet.pending, quiet.warnings]).toEqual([[], []]);
    const nested = () => void k.output("a").apply((a) => k.output(a).apply(publish), { declares: false });
    await expect(render(nested)).rejects.toThrow(/ConfigMap address.*\{ declares: false \}\. Remove that option/);
  });
});

describe("without a cluster", () => {
  const program = (input: string) => `
    import { Config, ConfigMap, Service } from "keelson";
    const publish = (ip: string) => new ConfigMap("address", { data: { ip } });
    const web = new Service("web", { spec: { ports: [{ port: 80 }] } });
    ${input}.apply((value) => publish(value));`;

  test.concurrent.each([
    ["web.spec.clusterIP", []],
    ['new Config().requireSecretObject("absent")', ["--omit-secrets"]],
  ])("render refuses a callback on %s, unless it is told to leave it out", async (input, flags) => {
    const { keelson } = project({ "stack.ts": program(input) });
    const refused = await keelson("render", ...flags);
    expect([refused.code, refused.out]).toEqual([1, ""]);
    expect(refused.err).toMatch(/callback at stack.ts:5 is pending.*--omit-callbacks/s);
    const partial = await keelson("render", "--omit-callbacks", ...flags);
    expect([partial.code, partial.out.match(/^kind: .*/gm)]).toEqual([0, ["kind: Service"]]);
    expect(partial.err).toMatch(/callback at stack.ts:5 is pending/);
  });

  test.concurrent.each(["check", "graph", "lock"])("%s names the callback that it couldn't run", async (command) => {
    const { keelson } = project({ "stack.ts": program("web.spec.clusterIP") });
    const { out, err } = await keelson(command, "stack.ts");
    expect(out + err).toMatch(/callback at stack.ts:5 is pending/);
  });

  test.concurrent("lock keeps the record of a file that has moved into a callback", async () => {
    const server = createServer((_, response) =>
      response.end("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const file = `http://127.0.0.1:${(server.address() as AddressInfo).port}/a.yaml`;
    const start = `import { Service, yaml } from "keelson"; const load = () => new yaml.ConfigFile("a", { file: "${file}" });`;
    const { keelson, write, folder } = project({ "stack.ts": `${start} load();` });
    await keelson("lock").finally(() => server.close());
    write("stack.ts", `${start} new Service("web", {}).spec.clusterIP.apply(() => load());`);
    expect((await keelson("lock")).code).toBe(0);
    expect(readFileSync(join(folder, "keelson.lock"), "utf8")).toContain(file);
  });
});
