import { ComponentResource, ConfigMap, Deployment, Service, Job, Secret } from "keelson";
import { NO_WAIT, changes, failure, ok, testStack, workload } from "@test-support/objects";
import { jobSpec, other } from "@test-support/deployable";

const program = (version: string) => () => {
  const metadata = { labels: { version } };
  for (const name of ["web", "worker"]) new Deployment(name, { metadata, spec: workload(name, {}, { replicas: 0 }) });
  const { spec } = new Service("web", { metadata, spec: { ports: [{ port: 80 }] } });
  new ConfigMap("db-flags", { metadata }, { parent: new ComponentResource("acme:index:Database", "db") });
  if (version === "3") spec.clusterIP.apply(() => new ConfigMap("late"));
};

test.concurrent("targets are taken as people type them, and exclude leaves things alone", async () => {
  const stack = await testStack();
  await ok(stack.with(program("1")).up(NO_WAIT));
  const planned = async (options: object) =>
    changes(await ok(stack.with(program("2")).preview(options))).map((one) => one.split(" ")[1]);
  for (const [target, expected] of Object.entries({
    worker: ["Deployment/worker"],
    "deploy/web": ["Deployment/web"],
    "services/web": ["Service/web"],
    "deployment.apps/w*": ["Deployment/web", "Deployment/worker"],
    "Deployment/*": ["Deployment/web", "Deployment/worker"],
    db: ["ConfigMap/db-flags"],
  }))
    expect([target, await planned({ targets: [target] })]).toEqual([target, expected]);
  expect(await planned({ targets: ["Deployment/*"], exclude: ["worker"] })).toEqual(["Deployment/web"]);
  expect(await failure(stack.with(program("2")).preview({ targets: ["web"] }))).toMatch(
    /several objects[^]*Deployment\/.*web[^]*Service\/.*web/,
  );
  for (const options of [{ exclude: ["wbe"] }, { targets: ["Job/*"] }])
    expect(await failure(stack.with(program("2")).preview(options))).toContain("names nothing");

  const done = await ok(stack.with(program("3")).up({ ...NO_WAIT, exclude: ["db", "deploy/*"] }));
  expect(changes(done)).toEqual(["create ConfigMap/late", "update Service/web"]);
  await ok(stack.with().destroy({ exclude: ["db"] }));
  expect([
    await stack.get("Service", "web"),
    (await stack.get("ConfigMap", "db-flags")).metadata.labels.version,
  ]).toEqual([undefined, "1"]);
});

describe("--target", () => {
  const targets = ["Deployment/web"];
  const program =
    ({ a = "1", b = "1", script = "true" } = {}) =>
    () => {
      const envFrom = [
        { configMapRef: { name: new ConfigMap("a", { data: { a } }).metadata.name } },
        { secretRef: { name: new Secret("b", { stringData: { b } }).metadata.name } },
      ];
      const dependsOn = new Job("migrate", { spec: jobSpec(script, script === "false" ? { "exit-code": "1" } : {}) });
      new Deployment("web", { spec: workload("web", { envFrom }, { replicas: 0 }) }, { dependsOn });
    };

  test.concurrent("restarts pods only for config that is really deployed", async () => {
    const stack = await testStack();
    const up = async (settings = {}, only?: string[]) =>
      changes(await ok(stack.with(program(settings)).up({ targets: only })));
    await up();
    await other(stack, "kubectl").patch("ConfigMap", "a", { data: { added: "x" } });
    await other(stack, "kubectl").patch("Secret", "b", { data: { added: "eA==" } });
    expect([await up({}, targets), await up()]).toEqual([[], []]);
    await other(stack, "kubectl").patch("ConfigMap", "a", { data: { a: "edited" } });
    expect([await up({}, targets), await up()]).toEqual([[], ["update ConfigMap/a"]]);
    expect(await up({ a: "2" }, targets)).toEqual([]);
    expect(await up({ a: "2" }, ["ConfigMap/a"])).toEqual(["update ConfigMap/a"]);
    expect([await up({ a: "2" }, targets), await up({ a: "2" })]).toEqual([["update Deployment/web"], []]);
  });

  test.concurrent("refuses to leave out what the target waits for, even if the target is unchanged", async () => {
    const stack = await testStack();
    const up = (settings = {}) => stack.with(program(settings)).up({ targets });
    await ok(stack.with(program()).up());
    await ok(up());
    expect(await failure(up({ script: "exit 0", a: "2" }))).toMatch(/it has changed\nAdd --target Job\/\S+\/migrate$/);
    await failure(stack.with(program({ script: "false" })).up());
    expect(await failure(up({ script: "false" }))).toMatch(/migrate: .* waits for it, and it has failed/);
  });
});
