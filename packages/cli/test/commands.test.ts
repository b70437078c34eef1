import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { parseManifests } from "@keelson/sources";
import { describeWithShared } from "@test-support/shared-data";
import { ROOT, project } from "@test-support/project";

const objectsIn = (text: string | Buffer) => parseManifests(text, "-").map(({ object }) => object as any);
const withData = (data: string) =>
  `import { Config, ConfigMap, getStack } from "keelson";\nconst config = new Config();\nnew ConfigMap("c", { data: ${data} });`;

describe("starting a program", () => {
  test.concurrent("a script that never calls run says so", async () => {
    const { node } = project({ "stack.js": 'new (require("keelson").ConfigMap)("a")' });
    expect(await node("stack.js", "up")).toMatchObject({ code: 1, err: expect.stringContaining("never called run()") });
  });

  test.concurrent("it says so in a document if asked", async () => {
    const { node } = project({ "stack.js": 'new (require("keelson").ConfigMap)("a"); console.log("hi");' });
    const { code, out } = await node("stack.js", "--stack", "qa", "up", "--json");
    expect([code, JSON.parse(out)]).toMatchObject([1, { stack: "qa", errors: [expect.stringContaining("run()")] }]);
  });

  test.concurrent("nothing that a program prints spoils a document, however it reaches run", async () => {
    const { node, keelson } = project({
      "stack.js": `const { run: go } = require("keelson");
        console.log("one");
        setTimeout(() => { process.stdout.write("two\\n"); go({ name: "x" }); console.log("three"); }, 20);`,
    });
    for (const { out, err } of [
      await node("stack.js", "graph", "--json"),
      await keelson("stack.js", "graph", "--json"),
    ])
      expect([JSON.parse(out).ok, err]).toEqual([true, "one\ntwo\nthree\n"]);
  });

  test.concurrent("a script that embeds a Stack keeps its own commands and output", async () => {
    const { node } = project({
      "tool.js": 'const { Stack } = require("keelson"); console.log("a"); new Stack({ name: "x" }); console.log("b");',
    });
    expect(await node("tool.js", "up", "--json")).toEqual({ code: 0, out: "a\nb\n", err: "" });
  });

  test.concurrent("a large render reaches a pipe whole", async () => {
    const { out } = await project({ "stack.ts": withData('{ a: "x".repeat(900_000) }') }).keelson("render");
    expect(objectsIn(out)[0].data.a).toHaveLength(900_000);
  });

  test.concurrent("init and import answer --json with one document", async () => {
    const { keelson } = project({ "a.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: { name: a }\n" });
    expect(JSON.parse((await keelson("init", "--no-install", "--json")).out).next).toContain("npm install");
    expect(JSON.parse((await keelson("import", "yaml", "a.yaml", "--json")).out).program).toContain("Namespace(");
  });

  test.concurrent("a program that throws is reported with its line, and no stack trace", async () => {
    const { code, err } = await project({ "stack.ts": '\n\nthrow new Error("oops");' }).keelson("preview");
    expect([code, err]).toEqual([1, "error: The program failed, so nothing was changed (stack.ts:3): oops\n"]);
  });

  test.concurrent.each([
    ["top-level await", 'await new Promise((r) => setTimeout(r, 20)); new ConfigMap("late");'],
    [
      "a main that is not awaited",
      '(async () => { await new Promise((r) => setTimeout(r, 20)); new ConfigMap("late"); })();',
    ],
    ["a default export", 'export default async () => { new ConfigMap("late"); return {}; };'],
    ["export =", 'export = async () => { new ConfigMap("late"); return {}; };'],
    ["run beside an open timer", 'setInterval(() => {}, 1000); run({ name: "x" }); new ConfigMap("late");'],
  ])("the executable waits for %s", async (_, body) => {
    const { out } = await project({ "index.ts": `import { ConfigMap, run } from "keelson";\n${body}` }).keelson(
      "render",
      "--program-timeout",
      "1",
    );
    expect(objectsIn(out)).toEqual([{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "late" } }]);
  });

  test.concurrent("without run, the name is the package's plus the file's", async () => {
    const { out } = await project({ "east/index.ts": withData("{}") }).keelson("graph", "east", "--json");
    expect(JSON.parse(out).resources[0].urn).toBe(
      "urn:keelson:default::demo-east-index::kubernetes:core/v1:ConfigMap::c",
    );
  });

  test.concurrent("a mistyped command gets a suggestion, and an empty flag is refused", async () => {
    const { keelson } = project({ "stack.ts": "" });
    expect((await keelson("previw")).err).toContain("Did you mean preview?");
    expect(await keelson("up", "--context", "")).toMatchObject({
      code: 1,
      err: expect.stringContaining("It is empty"),
    });
    expect((await keelson("up", "stak.ts")).err).toBe("error: There is no file stak.ts.\n");
  });

  test.concurrent("every command's help has an example", async () => {
    const { keelson } = project({});
    const commands = [...(await keelson("--help")).out.matchAll(/^ {2}([a-z][a-z-]+) /gm)]
      .map(([, name]) => name!)
      .filter((name) => !["help", "keelson"].includes(name));
    expect(commands).toHaveLength(33);
    for (const name of commands) expect((await keelson(name, "--help")).out).toMatch(/Examples?:\n {2}keelson /);
  });
});

describe("the stack's file", () => {
  const program = withData(
    '{ stack: getStack(), a: config.require("a"), b: config.require("dbB"), c: config.require("c") }',
  );

  test.concurrent("a flag comes before a variable, and that before the file, whose text stays as written", async () => {
    const file = Buffer.from(
      "\ufeffconfig:\r\n  a: file\r\n  dbB: file\r\n  demo:c: 1.10\r\nnamespace: pinned\r\n",
      "utf16le",
    );
    const { keelson } = project(
      { "stack.ts": program, "keelson.qa.yaml": file },
      { KEELSON_CONFIG_A: "env", KEELSON_CONFIG_DB_B: "env" },
    );
    const [object] = objectsIn((await keelson("render", "--stack", "qa", "--config", "a=x=y")).out);
    expect(object).toMatchObject({
      metadata: { namespace: "pinned" },
      data: { stack: "qa", a: "x=y", b: "env", c: "1.10" },
    });
  });

  test.concurrent.each([
    ["contxt: prod", /"contxt" is not a key/],
    ["config:\n  a: 'hunter2\n  b: [", /keelson.default.yaml:\d: this is not valid YAML/],
    ["config:\n  a: { secure: AAA }", /encrypted by Pulumi/],
    ["context:", /context must be a name/],
  ])("%j is refused", async (text, cause) => {
    const { code, err } = await project({ "stack.ts": program, "keelson.default.yaml": text }).keelson("render");
    expect([code, err]).toEqual([1, expect.stringMatching(cause)]);
    expect(err).not.toContain("hunter2");
  });
});

describe("render, check and graph", () => {
  const program = `import { ConfigMap, Namespace, Secret, Service, Config } from "keelson";
    const metadata = { namespace: "shop" };
    const web = new Service("web", { metadata, spec: { selector: { app: "none" }, ports: [{ port: 80 }] } });
    new Secret("db", { metadata, stringData: { password: "hunter2" } });
    if (new Config().get("ip")) new ConfigMap('a"b', { metadata, data: { ip: web.spec.clusterIP } });
    new Namespace("shop");`;

  test.concurrent("render refuses secrets, names what is unknown, and keeps apply order", async () => {
    const { keelson } = project({ "stack.ts": program });
    expect(await keelson("render")).toMatchObject({
      code: 1,
      out: "",
      err: expect.stringMatching(/Secret shop\/db \(stack.ts:4\).*--show-secrets/),
    });
    expect((await keelson("render", "--show-secrets", "--config", "ip=1")).err).toContain("data.ip is unknown");
    expect(objectsIn((await keelson("render", "--show-secrets")).out).map(({ kind }) => kind)).toEqual([
      "Namespace",
      "Service",
      "Secret",
    ]);
  });

  test.concurrent("render --out replaces its own files, and no others", async () => {
    const { keelson, folder, write } = project({ "stack.ts": program, "out/kustomization.yaml": "mine" });
    await keelson("render", "--show-secrets", "--out", "out");
    expect(readdirSync(path.join(folder, "out"))).toEqual([
      "00-namespace-shop.yaml",
      "01-secret-shop-db.yaml",
      "01-service-shop-web.yaml",
      "kustomization.yaml",
    ]);
    write("stack.ts", withData("{}"));
    await keelson("render", "--out", "out");
    expect(readdirSync(path.join(folder, "out"))).toEqual(["00-configmap-c.yaml", "kustomization.yaml"]);
    write("out/00-configmap-c.yaml", "mine too");
    expect((await keelson("render", "--out", "out")).err).toContain("not overwritten");
  });

  test.concurrent("graph draws a tree, Mermaid and DOT, and a name stays text in each", async () => {
    const { keelson } = project({ "stack.ts": program });
    const graph = async (format: string) => (await keelson("graph", "--config", "ip=1", "--format", format)).out;
    expect(await graph("tree")).toBe(
      'Namespace shop\n├─ Service shop/web\n│  └─ ConfigMap shop/a"b\n└─ Secret shop/db\n',
    );
    expect(await graph("mermaid")).toContain('["ConfigMap shop/a#34;b"]');
    expect(await graph("dot")).toContain('[label="ConfigMap shop/a\\"b"]');
  });

  test.concurrent("check gives each finding its line, and fails on errors alone", async () => {
    const pod =
      "apiVersion: v1\nkind: Pod\nmetadata: { name: p }\nspec:\n  containers:\n    - name: a\n      image: b\n      lifecycle:\n        preStop:\n          sleep: { seconds: 1 }\n";
    const { keelson } = project({ "stack.ts": program, "pod.yaml": pod });
    expect(await keelson("check", "pod.yaml", "--kube-version", "1.28")).toMatchObject({
      code: 1,
      err: expect.stringMatching(/Pod p \(pod.yaml:10\): .*preStop.sleep needs 1.29/),
    });
    expect((await keelson("check", "pod.yaml")).code).toBe(0);
    expect(await keelson("check")).toMatchObject({
      code: 0,
      err: expect.stringMatching(/warning: Service shop\/web \(stack.ts:3\)/),
    });
  });

  describeWithShared("manifests", "on real manifests", (folder) => {
    test.concurrent.each(["online-boutique.yaml", "ingress-nginx.yaml"])(
      "import yaml of %s renders the same objects, and check finds no error",
      async (name) => {
        const { keelson, write } = project({});
        const file = path.join(folder, name);
        write("stack.ts", (await keelson("import", "yaml", file)).out);
        const sorted = (text: string | Buffer) =>
          objectsIn(text).sort((a, b) => `${a.kind}/${a.metadata.name}`.localeCompare(`${b.kind}/${b.metadata.name}`));
        expect(sorted((await keelson("render")).out)).toEqual(sorted(readFileSync(file)));
        expect((await keelson("check", file)).code).toBe(0);
      },
    );
  });
});

test("init writes a project that renders, and overwrites nothing", async () => {
  const mine =
    '{\n\t"name": "mine",\n\t"scripts": { "test": "mine" },\n\t"devDependencies": { "typescript": "5.8.2" }\n}';
  const { keelson, folder } = project({ "package.json": mine, "stack.test.ts": "mine" });
  expect((await keelson("init", "--no-install")).out).toContain("kept     stack.test.ts");
  expect(readFileSync(path.join(folder, "stack.test.ts"), "utf8")).toBe("mine");
  expect(JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"))).toMatchObject({
    name: "mine",
    scripts: { test: "mine" },
    devDependencies: { typescript: "5.8.2", "ts-node": "10.9.2" },
  });
  expect(existsSync(path.join(folder, "tsconfig.json"))).toBe(true);
  expect(objectsIn((await keelson("render")).out).map(({ kind }) => kind)).toEqual([
    "Namespace",
    "Deployment",
    "Service",
  ]);
});

test("in a package of ES modules, where ts-node can't start, init sets up tsx", async () => {
  const { keelson, node } = project({ "package.json": '{ "name": "mine", "type": "module" }' });
  expect((await keelson("init", "--no-install")).out).toContain("npx tsx stack.ts up --sandbox");
  const tsx = path.join(ROOT, "node_modules/.bin/tsx");
  expect(objectsIn((await node(tsx, "stack.ts", "render")).out)).toHaveLength(3);
  expect((await node(tsx, "--test", "stack.test.ts")).code).toBe(0);
});
