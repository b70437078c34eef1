import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { load } from "js-yaml";
import { type Sandbox, startSandbox } from "keelson/testing";
import { BIN, ROOT, project } from "@test-support/project";
import { kubectl, scratchDirectory, testKubeconfig, uniqueName } from "@test-support/stacks";
import { provideProgram } from "@test-support/programs";
import { allChanges, allErrors, map, repository } from "@test-support/repository";

let second: Sandbox;
beforeAll(
  async () => void (second = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined })),
);
afterAll(() => second?.stop());

const workflow = /```yaml\n(# .github\/workflows\/repository.yaml[^]*?)```/.exec(
  readFileSync(path.join(ROOT, "docs/ci.md"), "utf8"),
)![1];

/** One kubeconfig, with a context for each control plane. */
function joined(files: Record<string, string>): string {
  const configs = Object.entries(files).map(([name, file]) => ({ name, ...(load(readFileSync(file, "utf8")) as any) }));
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: configs.map(({ name, clusters }) => ({ ...clusters[0], name })),
    users: configs.map(({ name, users }) => ({ ...users[0], name })),
    contexts: configs.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
  });
}

/** Shorter than the test's limit, so that a run that is stuck says what it waits for. */
const LIMITS = ["--timeout", "2m", "--lock-timeout", "2m"];

test("actionlint accepts the repository's workflow", async () => {
  expect(execFileSync(await provideProgram("actionlint"), ["-"], { input: workflow }).toString()).toBe("");
});

test("the example goes from nothing through a shared change, a move and a promotion to nothing, by the pipeline of ci.md", async () => {
  const [namespace, temporary] = [uniqueName("shop"), scratchDirectory()];
  const files = { staging: testKubeconfig(), "prod-eu": second.kubeconfig };
  const { folder, write, start } = project({ ".gitignore": "node_modules\n" });
  const edit = (name: string, change: (text: string) => string) =>
    write(name, change(readFileSync(path.join(folder, name), "utf8")));
  const shell = (script: string) => execFileSync("sh", ["-c", script], { cwd: folder });
  const commit = () => shell("git add -A && git -c user.name=T -c user.email=t@example.com commit -qm 'A change'");
  cpSync(path.join(ROOT, "examples/repository"), folder, { recursive: true });
  edit("keelson.yaml", (text) =>
    text.replace("namespace: shop", `namespace: ${namespace}`).replace("deployments", `${namespace}-state`),
  );
  edit("stacks/platform/stack.ts", (text) => text.replace('Namespace("shop")', `Namespace("${namespace}")`));
  write("node_modules/.bin/gh", `#!/bin/sh\ncp "$5" "$RUNNER_TEMP/comment"\n`);
  shell(`chmod +x node_modules/.bin/gh && ln -s ${BIN} node_modules/.bin/keelson && git init -q`);
  commit();

  const env = {
    ...{
      KUBECONFIG: `${temporary}/kubeconfig`,
      RUNNER_TEMP: temporary,
      CONTENT: joined(files),
      NUMBER: "1",
      BASE: "HEAD",
    },
    ...{
      PATH: `${folder}/node_modules/.bin:${process.env.PATH}`,
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
    },
  };
  async function job(name: string): Promise<void> {
    const steps = (load(workflow) as any).jobs[name].steps.filter(({ run }) => run && !run.startsWith("npm ci"));
    for (const { run } of steps) {
      const script = run.replace(/--soak \w+/, "--soak 0.1s").replace("--yes", `--yes ${LIMITS.join(" ")}`);
      const { code, err } = await start("bash", ["-e", "-c", script], env).ended;
      expect([run, code, code ? err : ""]).toEqual([run, 0, ""]);
    }
  }
  async function keelson(...args: string[]): Promise<any> {
    const document = JSON.parse((await start(process.execPath, [BIN, ...args, "--json"], env).ended).out);
    expect(document.errors.length > 0 ? allErrors(document) : "").toBe("");
    return document;
  }
  const live = async (stack: string, kinds: string) =>
    JSON.parse(await kubectl(["get", kinds, "-n", namespace, "-o", "json"], { kubeconfig: files[stack] })).items;
  const indexers = () =>
    Promise.all(
      Object.keys(files).map(async (stack) => {
        const { metadata } = (await live(stack, "deployments")).find((one) => one.metadata.name === "indexer");
        return { uid: metadata.uid, owner: metadata.annotations["keelson/owner"].split("/")[1] };
      }),
    );

  await job("staging");
  await job("production");
  const before = await indexers();

  edit("stacks/platform/stack.ts", (text) => text.replace("outputs: {", 'outputs: { region: "eu",'));
  edit("lib/app.ts", (text) =>
    text.replace("DOMAIN: domain,", 'DOMAIN: domain, REGION: platform.requireOutput("region"),'),
  );
  const indexer = /new Worker.*\n/.exec(readFileSync(path.join(folder, "stacks/shop/stack.ts"), "utf8"))![0];
  edit("stacks/shop/stack.ts", (text) => text.replace(indexer, ""));
  edit(
    "stacks/search/stack.ts",
    (text) => `import { Worker } from "keelson/patterns";\n${text.replace("run(", `${indexer}run(`)}`,
  );
  await job("pull-request");
  expect(readFileSync(`${temporary}/comment`, "utf8")).toMatch(
    /5 to update.*indexer \[search\/prod-eu\] +moved from shop\/prod-eu/s,
  );

  commit();
  await job("staging");
  expect(
    (await keelson("stacks", "--all")).stacks.filter(({ behind }) => behind.length).map(({ stack }) => stack),
  ).toEqual(Array(4).fill("prod-eu"));
  await job("production");
  expect(await indexers()).toEqual(before.map((one) => ({ ...one, owner: "search" })));
  expect(
    (await live("prod-eu", "replicasets")).filter(({ metadata }) => metadata.name.startsWith("indexer")),
  ).toHaveLength(1);
  expect((await live("prod-eu", "secrets")).find(({ metadata }) => metadata.name === "search").data.REGION).toBe(
    btoa("eu"),
  );
  expect(allChanges(await keelson("preview", "--all", "--stack", "*"))).toEqual([]);

  // The database's claim outlives its StatefulSet, and goes only with the platform's namespace.
  await keelson("destroy", "--all", "--stack", "*", "--yes", "--allow-data-loss", ...LIMITS);
  for (const kubeconfig of Object.values(files)) {
    expect(await kubectl(["get", "namespace", namespace, "--ignore-not-found"], { kubeconfig })).toBe("");
    expect(
      await kubectl(["get", "secrets,configmaps,leases", "-n", `${namespace}-state`, "-l", "keelson/state"], {
        kubeconfig,
      }),
    ).toBe("");
  }
});

test("a reader in another cluster is ordered, planned and protected, and objects there can move", async () => {
  const far = 'const provider = new k.Provider("far", { context: "far", namespace: "default" });';
  const reading = `${far} ${map("r", 'new k.StackReference("source", {}, { provider }).requireOutput("x")')}`;
  const remote = map("NS", '"1"', "{ provider }");
  const repo = await repository(
    { other: map("o"), reader: reading + remote, source: 'outputs.x = "1";' },
    {
      "keelson.yaml": "context: near",
      "stacks/source/keelson.yaml": "context: far",
      kubeconfig: joined({ near: testKubeconfig(), far: second.kubeconfig }),
    },
  );
  const via = ["--kubeconfig", "kubeconfig", "--yes"];
  await repo.succeeds("up", "--all", ...via);
  expect(await repo.fails("destroy", "stacks/source", ...via)).toContain("NS/reader/default: the output x");
  expect(await repo.fails("move", "ConfigMap/r", "--from", "reader", "--to", "source", ...via)).toContain(
    "can't move to another cluster",
  );

  repo.edit({ source: 'outputs.x = "2";', reader: reading, other: far + remote + map("o") });
  expect(allChanges(await repo.succeeds("up", "--all", ...via))).toEqual([
    `other: update ConfigMap/${repo.namespace}`,
    "reader: update ConfigMap/r",
  ]);
  expect(await repo.value("r")).toBe("2");
  await repo.succeeds("destroy", "--all", ...via);
  const there = (...args: string[]) => kubectl(["get", ...args], { kubeconfig: second.kubeconfig });
  expect(await there("configmaps,secrets", "-n", repo.namespace, "-l", "keelson/state")).toBe("");
  expect(await there("configmap", repo.namespace, "--ignore-not-found")).toBe("");
});
