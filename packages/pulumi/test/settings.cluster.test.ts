import { writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { ConfigMap, Job, Provider, helm } from "keelson";
import { IMAGE, changes, failure, ok, proxy, scratchDirectory, testStack } from "@test-support/state";
import { deployable, kubectl, testKubeconfig } from "@test-support/deployable";

const through = (args: object, value: string) => () =>
  void new ConfigMap("map", { data: { value } }, { provider: new Provider("p", args) });

test.concurrent("upsertExistingObjects adopts", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "configmap", "map", "--from-literal=value=theirs"]);
  expect(await failure(stack.with(through({}, "ours")).up())).toContain("adopt");
  await ok(stack.with(through({ upsertExistingObjects: true }, "ours")).up());
  expect((await stack.get("ConfigMap", "map")).data).toEqual({ value: "ours" });
});

test.concurrent.each([{ enablePatchForce: true }, { enableServerSideApply: false }])(
  "%j forces conflicts",
  async (args) => {
    const stack = await testStack();
    await ok(stack.with(through({}, "1")).up());
    const theirs = JSON.stringify({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "map" },
      data: { value: "x" },
    });
    await stack.kubectl(["apply", "--server-side", "--force-conflicts", "--field-manager=operator", "-f", "-"], theirs);
    expect(await failure(stack.with(through({}, "2")).up())).toContain("operator");
    await ok(stack.with(through(args, "2")).up());
    expect((await stack.get("ConfigMap", "map")).data).toEqual({ value: "2" });
  },
);

test.concurrent("skipUpdateUnreachable leaves that cluster's objects alone, and deploys the rest", async () => {
  const stack = await testStack();
  let down = false;
  const { kubeconfig } = await proxy(() => (down ? "drop" : "pass"));
  const program = (value: string) => () => {
    through({ kubeconfig, namespace: stack.namespace, skipUpdateUnreachable: true }, value)();
    new ConfigMap("home", { data: { value } });
  };
  await ok(stack.with(program("1")).up());
  down = true;
  const skipped = await ok(stack.with(program("2")).up());
  expect(changes(skipped)).toEqual(["update ConfigMap/home"]);
  expect(skipped.warnings.join()).toContain("doesn't answer");
  down = false;
  expect(changes(await ok(stack.with(program("2")).up()))).toEqual(["update ConfigMap/map"]);
});

test.concurrent("replaceUnready runs a failed Job again", async () => {
  const stack = await testStack();
  const program = () =>
    void new Job("job", {
      metadata: { annotations: { "pulumi.com/replaceUnready": "true" } },
      spec: {
        activeDeadlineSeconds: 1,
        template: {
          spec: { restartPolicy: "Never", nodeSelector: { no: "where" }, containers: [{ name: "c", image: IMAGE }] },
        },
      },
    });
  await failure(stack.with(program).up());
  expect(changes(await ok(stack.with(program).preview()))).toEqual(["replace Job/job"]);
});

test.concurrent("an atomic Release goes back alone", async () => {
  const stack = await testStack();
  const chart = scratchDirectory();
  await mkdir(path.join(chart, "templates"));
  writeFileSync(path.join(chart, "Chart.yaml"), "apiVersion: v2\nname: app\nversion: 1.0.0\n");
  writeFileSync(
    path.join(chart, "templates/all.yaml"),
    `{ apiVersion: v1, kind: ConfigMap, metadata: { name: inside }, data: { image: "{{ .Values.image }}" } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: app }
spec:
  selector: { matchLabels: { app: app } }
  template: { metadata: { labels: { app: app } }, spec: { containers: [{ name: app, image: "{{ .Values.image }}" }] } }
`,
  );
  const program = (image: string) => () => {
    const dependsOn = new ConfigMap("outside", { data: { image } });
    new helm.v3.Release(
      "app",
      { chart, values: { image }, atomic: true, cleanupOnFail: true, maxHistory: 3 },
      { dependsOn },
    );
  };
  expect((await ok(stack.with(program(IMAGE)).up())).warnings.join()).toContain("maxHistory");
  await failure(stack.with(program("NOT A NAME")).up());
  expect((await stack.get("ConfigMap", "inside")).data.image).toBe(IMAGE);
  expect((await stack.get("ConfigMap", "outside")).data.image).toBe("NOT A NAME");
});

const BOTH = 'new k.ConfigMap("a"); new k.ConfigMap("b");';
const RUN = "k.run({ name: NAME });";

async function deployed(files?: Record<string, string>) {
  const stack = await deployable(files);
  expect(await stack.script(BOTH + RUN, ["up"])).toMatchObject({ code: 0 });
  return stack;
}

describe("Pulumi's settings", () => {
  test.concurrent.each([
    ["kubernetes:strictMode=true", "strictMode rules out the default provider"],
    ['pulumi:disable-default-providers=["*"]', "rules out the default provider"],
    ["kubernetes:cluster=other", "kubernetes:cluster"],
  ])("%s is not ignored", async (setting, cause) => {
    const stack = await deployable();
    const ended = await stack.script(BOTH + RUN, ["up", "--config", setting]);
    expect([ended.code, ended.err, await stack.configMaps()]).toEqual([1, expect.stringContaining(cause), []]);
  });

  test.concurrent("strict mode is met by a Provider with a kubeconfig and a context", async () => {
    const stack = await deployable();
    const up = (args: object) =>
      stack.script(`new k.ConfigMap("a", {}, { provider: new k.Provider("p", ${JSON.stringify(args)}) }); ${RUN}`, [
        "up",
        "--config",
        "kubernetes:strictMode=true",
      ]);
    const args = { kubeconfig: testKubeconfig(), context: (await kubectl(["config", "current-context"])).trim() };
    expect(await up({ kubeconfig: args.kubeconfig })).toMatchObject({
      code: 1,
      err: expect.stringContaining("demands a context"),
    });
    expect(await up(args)).toMatchObject({ code: 0 });
  });

  test.concurrent("a file that pins another context stops every command, until the context is chosen", async () => {
    const stack = await deployed();
    stack.write("Pulumi.default.yaml", "config:\n  kubernetes:context: prod\n  demo:pw: { secure: 'v1:a:b' }\n");
    for (const ended of [
      await stack.script(RUN, ["up", "--yes"]),
      await stack.keelson("destroy", "--yes", "--name", stack.name),
    ])
      expect(ended).toMatchObject({
        code: 1,
        err: expect.stringContaining("kubernetes:context in Pulumi.default.yaml"),
      });
    const context = (await stack.kubectl(["config", "current-context"])).trim();
    expect(await stack.script(BOTH + RUN, ["up", "--context", context])).toMatchObject({
      code: 0,
      err: expect.stringContaining("The config in Pulumi.default.yaml is not read"),
    });
  });

  test.concurrent.each(["keelson.default.yml", "keelson.json", "Keelson.Default.json"])(
    "%s is refused, since it would not be read",
    async (name) => {
      const { script } = await deployable({ [name]: "context: prod" });
      const refusal = { code: 1, err: expect.stringContaining(`${name} looks like a settings file`) };
      expect(await script(RUN, ["preview"])).toMatchObject(refusal);
    },
  );
});
