import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { programPath, provideProgram } from "@test-support/programs";
import { yaml } from "keelson";
import { configMap, folderOf } from "@test-support/expand";
import { startRepository } from "@test-support/chart-repository";
import { project } from "@test-support/project";
import { failure, scratchDirectory, testKubeconfig, testStack } from "@test-support/stacks";
import { chartOf } from "@test-support/helm";

const chartWith = (text: string) =>
  chartOf({
    "values.yaml": "{}",
    "templates/a.yaml": configMap("{{ .Release.Name }}", `data: {v: "${text} {{ .Chart.Version }}"}`),
  });

async function setUp(body: (url: string, host: string) => string) {
  const [stack, repository, cache] = [await testStack(), await startRepository(), scratchDirectory()];
  repository.publish(chartWith("first"), "1.0.0");
  repository.routes.set("/app.yaml", Buffer.from(configMap("plain")));
  const program = `import { Config, ConfigMap, Service, helm, kustomize, run, yaml } from "keelson";\n${body(repository.url, repository.host)}\nrun({ name: "${stack.name}" });`;
  const user = project({ "stack.ts": program }, { KUBECONFIG: testKubeconfig(), XDG_CACHE_HOME: cache });
  const succeeds = async (...args: string[]) => {
    const { code, out, err } = await user.keelson(...args, "--namespace", stack.namespace);
    expect([code, code ? err : ""]).toEqual([0, ""]);
    return out + err;
  };
  const fails = async (...args: string[]) => {
    const { code, err } = await user.keelson(...args, "--namespace", stack.namespace);
    expect(code).toBe(1);
    return err;
  };
  const file = join(user.folder, "keelson.lock");
  const clearCache = () => rmSync(join(cache, "keelson/content"), { recursive: true });
  return {
    stack,
    repository,
    user,
    succeeds,
    fails,
    file,
    cache,
    clearCache,
    locked: () => JSON.parse(readFileSync(file, "utf8")),
  };
}

const everything = (url: string, host: string) => `
  new helm.v4.Chart("ranged", { chart: "demo", version: "^1", repositoryOpts: { repo: "${url}" } });
  new helm.v4.Chart("oci", { chart: "oci://${host}/charts/demo", version: "1.0.0", plainHttp: true });
  new yaml.ConfigFile("plain", { file: "${url}/app.yaml?token=hunter2" });`;

test.concurrent("what is locked is used while newer versions appear, and while its server is down", async () => {
  const { stack, repository, succeeds, locked, clearCache } = await setUp(everything);
  expect(await succeeds("lock")).toContain("Locked 3 sources in keelson.lock.");
  const entry = { digest: expect.stringMatching(/^sha256:[0-9a-f]{64}$/), usedBy: ["stack.ts#default"] };
  expect(locked()).toEqual({
    format: 1,
    sources: [
      { source: expect.stringMatching(/\/app.yaml\?[0-9a-f]{16}$/), ...entry },
      { source: `${repository.url}/demo`, requested: "^1", version: "1.0.0", ...entry },
      { source: `oci://${repository.host}/charts/demo`, requested: "1.0.0", version: "1.0.0", ...entry },
    ],
  });
  repository.publish(chartWith("first"), "1.1.0");
  clearCache();
  await succeeds("lock");
  await succeeds("up");
  expect((await stack.get("ConfigMap", "ranged")).data.v).toBe("first 1.0.0");
  expect(await succeeds("lock", "--update")).toMatch(/~ \S+\/demo {2}1.0.0 → 1.1.0/);
  repository.close();
  for (const command of ["preview", "up", "status"]) await succeeds(command);
  expect((await stack.get("ConfigMap", "ranged")).data.v).toBe("first 1.1.0");
});

test.concurrent("other content is refused, from a server and from the cache", async () => {
  const { repository, succeeds, fails, file, cache } = await setUp(everything);
  await succeeds("lock");
  const before = readFileSync(file, "utf8");
  repository.publish(chartWith("swapped"), "1.0.0");
  repository.routes.set("/app.yaml", Buffer.from(configMap("swapped")));
  for (const name of readdirSync(join(cache, "keelson/content")))
    writeFileSync(join(cache, "keelson/content", name), configMap("poisoned"));
  for (const command of ["up", "lock"])
    expect((await fails(command)).match(/is not what keelson.lock has on record/g)).toHaveLength(3);
  expect(readFileSync(file, "utf8")).toBe(before);
});

test.concurrent("each stack locks its own sources, and one that is not listed is refused", async () => {
  const { repository, succeeds, fails, locked } = await setUp(
    (url) =>
      `new helm.v4.Chart("a", { chart: "demo", version: new Config().require("v"), repositoryOpts: { repo: "${url}" } });`,
  );
  repository.publish(chartWith("first"), "2.0.0");
  await succeeds("lock", "--stack=prod", "--config=v=1.0.0");
  expect(await fails("preview", "--config=v=2.0.0")).toContain("/demo (2.0.0) is not in keelson.lock");
  await succeeds("lock", "--config=v=2.0.0");
  expect(locked().sources.map(({ version, usedBy }) => [version, usedBy])).toEqual([
    ["1.0.0", ["stack.ts#prod"]],
    ["2.0.0", ["stack.ts#default"]],
  ]);
  expect(await succeeds("lock", "--stack=prod", "--config=v=2.0.0")).toMatch(/^- \S+ {2}1.0.0/);
});

test.concurrent(
  "a chart that needs the cluster is locked, and a place that comes from it is refused until it is listed",
  async () => {
    const { repository, succeeds, fails, locked, file } = await setUp(
      (url) => `
    const { spec } = new Service("s", { spec: { ports: [{ port: 80 }] } }, { skipAwait: true });
    new helm.v4.Chart("a", { chart: "demo", version: "1.0.0", repositoryOpts: { repo: "${url}" }, values: { ip: spec.clusterIP } });
    new helm.v4.Chart("b", { chart: "${url}/demo-2.0.0.tgz" });
    new yaml.ConfigFile("late", { file: spec.clusterIP.apply(() => "${url}/app.yaml") });`,
    );
    repository.publish(
      chartOf({
        "templates/a.yaml": '{{ if not (lookup "v1" "Namespace" "" "default") }}{{ fail "offline" }}{{ end }}',
      }),
      "2.0.0",
    );
    await succeeds("lock");
    expect(locked().sources.map(({ version }) => version)).toEqual(["1.0.0", "2.0.0"]);
    const [, entry = ""] =
      /app.yaml is not in keelson.lock. It depends on another[^]*(\{.*\})/.exec(await fails("up")) ?? [];
    writeFileSync(file, JSON.stringify({ format: 1, sources: [...locked().sources, JSON.parse(entry)] }));
    await succeeds("lock");
    await succeeds("up");
  },
);

test.concurrent("without a lock file, only an exact version comes from the cache when its server is down", async () => {
  const { repository, succeeds, fails, file } = await setUp(
    (url) =>
      `new helm.v4.Chart("a", { chart: "demo", version: new Config().require("v"), repositoryOpts: { repo: "${url}" } });`,
  );
  for (const version of ["1.0.0", "^1"]) await succeeds("up", `--config=v=${version}`);
  repository.close();
  expect(await succeeds("status", "--config=v=1.0.0")).toContain("the copy that was last fetched is used");
  expect(await fails("status", "--config=v=^1")).toContain("keelson lock");
  await fails("lock", "--config=v=^1");
  expect(existsSync(file)).toBe(false);
});

test.concurrent.each([
  ["<<<<<<< HEAD\n{}", "it has a merge conflict"],
  ["", "it is not JSON"],
  ['{"format":2}', "Upgrade Keelson"],
  ['{"format":1,"sources":[{"source":"x","digest":"../../x","usedBy":[]}]}', 'the "digest" of its source 1'],
])("the lock file %j is refused", async (text, cause) => {
  const lockFile = join(scratchDirectory(), "keelson.lock");
  const stack = (await testStack()).with(() => void new yaml.ConfigFile("f", { file: "http://127.0.0.1:1/a.yaml" }), {
    lockFile,
  });
  expect(await failure(stack.preview())).toContain("There is no lock file");
  writeFileSync(lockFile, text);
  expect(await failure(stack.preview())).toContain(cause);
});

test.concurrent("a kustomization's remote bases, files and charts are locked, however deep they lie", async () => {
  const { stack, repository, user, succeeds, fails, locked, clearCache } = await setUp(
    () => `new kustomize.v2.Directory("app", { directory: "overlay" });`,
  );
  const origin = folderOf({
    "common/kustomization.yaml": "configMapGenerator: [{name: made, envs: [made.env]}]\n",
    "common/made.env": "v=first\n",
    "base/kustomization.yaml": `resources: [../common, "${repository.url}/app.yaml"]\n`,
    "escape/kustomization.yaml": "resources: [../../elsewhere.yaml]\n",
  });
  const git = (words: string) =>
    execFileSync("git", `-c user.name=test -c user.email=test@example.com ${words}`.split(" "), { cwd: origin })
      .toString()
      .trim();
  ["init -q -b main", "add .", "commit -qm first"].forEach(git);
  const overlay = (folder: string) =>
    user.write(
      "overlay/kustomization.yaml",
      `resources: ["file://${origin}//${folder}?ref=main"]
configMapGenerator: [{name: made, behavior: merge, literals: [more=1], options: {disableNameSuffixHash: true}}]
helmCharts: [{name: demo, releaseName: charted, repo: "${repository.url}", version: "^1"}]\n`,
    );
  const values = () =>
    Promise.all(["made", "charted"].map(async (name) => (await stack.get("ConfigMap", name)).data.v));
  overlay("base");
  await succeeds("lock");
  expect(locked().sources).toMatchObject([
    { source: `file://${origin}//base`, requested: "main", version: git("rev-parse HEAD") },
    { source: `${repository.url}/app.yaml` },
    { source: `${repository.url}/demo`, requested: "^1", version: "1.0.0" },
  ]);

  writeFileSync(`${origin}/common/made.env`, "v=second\n");
  git("commit -qam second");
  repository.publish(chartWith("second"), "1.1.0");
  clearCache();
  await succeeds("up");
  expect(await values()).toEqual(["first", "first 1.0.0"]);
  await succeeds("lock", "--update");
  repository.close();
  await succeeds("up");
  expect(await values()).toEqual(["second", "second 1.1.0"]);
  expect(readdirSync(join(user.folder, "overlay"))).toEqual(["kustomization.yaml"]);

  overlay("escape");
  expect(await fails("preview")).toContain("is not in keelson.lock");
  expect(await fails("lock")).toContain("outside its repository");
});

test.concurrent("a chart whose tag differs from its version is fetched again from a real registry", async () => {
  const crane = await provideProgram("crane");
  const registry = spawn(crane, ["registry", "serve", "--address", "127.0.0.1:0"]);
  try {
    const [banner] = await once(registry.stderr, "data");
    const host = `127.0.0.1:${/port (\d+)/.exec(String(banner))![1]}`;
    registry.stderr.resume();
    const { repository, succeeds, clearCache, locked } = await setUp(() =>
      ["1.0.0", "^1", "v2.0.0"]
        .map(
          (version, index) =>
            `new helm.v4.Chart("c${index}", { chart: "oci://${host}/charts/demo", version: "${version}", plainHttp: true });`,
        )
        .join("\n"),
    );
    const run = promisify(execFile);
    for (const [version, tag] of [
      ["v1.0.0", "1.0.0"],
      ["2.0.0", "v2.0.0"],
    ]) {
      repository.publish(chartWith("tagged"), version);
      await run(programPath("helm"), [
        "push",
        "--plain-http",
        `${repository.folder}/demo-${version}.tgz`,
        `oci://${host}/built`,
      ]);
      await run(crane, ["copy", `${host}/built/demo:${version}`, `${host}/charts/demo:${tag}`]);
    }
    repository.close();
    await succeeds("lock");
    expect(
      locked()
        .sources.map(({ version }) => version)
        .sort(),
    ).toEqual(["1.0.0", "1.0.0", "v2.0.0"]);
    clearCache();
    await succeeds("preview");
  } finally {
    registry.kill();
  }
});
