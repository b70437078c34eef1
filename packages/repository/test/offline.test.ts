import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { useHelm } from "@test-support/programs";
import { map, read, repository, widget, widgetCrd } from "@test-support/repository";

const offline = (programs: Record<string, string>, files?: Record<string, string>) =>
  repository(programs, files, { isOffline: true });

test.concurrent("check, graph and render see what the other programs declare", async () => {
  const repo = await offline({
    app: map("a", read("platform", "x")) + widget({ size: "large" }),
    platform: `outputs.x = "one"; ${widgetCrd({ size: { type: "integer" } })}`,
  });
  expect(await repo.fails("check", "--all")).toMatch(/Widget.*stacks\/app\/stack.ts:3.*spec\.size/);
  const sarif = JSON.parse((await repo.keelson("check", "--all", "--format", "sarif")).out);
  expect(sarif.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri).toBe("stacks/app/stack.ts");
  expect((await repo.keelson("graph", "--all")).out).toBe(
    "platform/default\n└─ app/default (reads the outputs of platform/default)\n",
  );
  expect((await repo.keelson("render", "--all")).out).toMatch(/kind: CustomResourceDefinition.*value: one/s);
  await repo.succeeds("render", "--all", "--out", "out");
  expect(readdirSync(path.join(repo.folder, "out"))).toEqual(["app", "platform"]);
});

test.concurrent.each([
  ["keelson.yaml", "programs: [stack/*]", /"stack\/\*", under programs, matches no program/],
  ["keelson.yaml", "context: a", /--all needs a list of the programs/],
  ["stacks/a/keelson.yaml", "needs: [platfrom]", /needs has "platfrom".*Did you mean platform\?/],
  ["stacks/a/keelson.yaml", "needs: { a: b }", /needs must be a list of programs/],
  ["stacks/a/keelson.yaml", "needs: [../platform]", /need each other/],
])("%s with %s is refused", async (file, text, message) => {
  const repo = await offline({ a: map("a"), platform: map("p", read("a", "x")) });
  repo.write(file, text);
  expect(await repo.fails("graph", "--all")).toMatch(message);
});

test.concurrent("a --config is a mistake only if no program reads it", async () => {
  const repo = await offline({ a: map("a", 'new k.Config().get("imageTag") ?? "1"'), b: map("b") });
  expect((await repo.succeeds("check", "--all", "-c", "imageTag=2")).warnings).toEqual([]);
  expect(await repo.fails("check", "--all", "-c", "imagetag=2")).toContain("reads imageTag");
});

describe("--affected", () => {
  const manifest = (name: string) => `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} } }`;
  const FILES = {
    "keelson.yaml": "stacks: { dev: {}, prod: {} }",
    "README.md": "",
    "lib/index.ts": 'export * from "./deep";',
    "lib/deep.ts": 'export const text = "1";',
    "lib/enum.ts": "export const enum Size { Small = 1 }",
    "data/text": "1",
    "manifests/a.yaml": manifest("globbed"),
    "charts/app/Chart.yaml": "{ apiVersion: v2, name: app, version: 1.0.0 }",
    "charts/app/templates/a.yaml": manifest("charted"),
    "overlay/kustomization.yaml": "resources: [../base]",
    "base/kustomization.yaml": "resources: [a.yaml]",
    "base/a.yaml": manifest("based"),
    "packages/ui/package.json": '{ "name": "ui", "main": "dist/index.js", "dependencies": { "base": "*" } }',
    "packages/ui/.gitignore": "dist",
    "packages/ui/src/index.ts": "",
    "packages/ui/dist/index.js": 'exports.text = require("base").text;',
    "packages/base/package.json": '{ "name": "base" }',
    "packages/base/index.js": 'exports.text = "1";',
    "stacks/plain/keelson.dev.yaml": "",
  };
  const PROGRAMS = {
    chart: 'new k.helm.v4.Chart("c", { chart: "../../charts/app" });',
    chart2: 'new k.helm.v4.Chart("c", { chart: "../../charts/app", namespace: "other" });',
    enum1: `import { Size } from "../../lib/enum"; ${map("enum1", "String(Size.Small)")}`,
    enum2: `import { Size } from "../../lib/enum"; ${map("enum2", "String(Size.Small)")}`,
    file: `import { readFileSync } from "node:fs"; ${map("file", 'readFileSync("../../data/text", "utf8")')}`,
    glob: 'new k.yaml.ConfigGroup("g", { files: ["../../manifests/*.yaml"] });',
    import1: `import { text } from "../../lib"; outputs.x = text;`,
    import2: `import { text } from "../../lib"; ${map("import2", "text")}`,
    kustomize: 'new k.kustomize.v2.Directory("d", { directory: "../../overlay" });',
    package: `import { text } from "ui"; ${map("package", "text")}`,
    plain: map("plain"),
    reader: map("reader", read("import1", "x")),
  };
  const ALL = Object.keys(PROGRAMS);

  test("takes the programs that a change can reach, and their readers", async () => {
    await useHelm(4);
    const repo = await offline(PROGRAMS, FILES);
    mkdirSync(path.join(repo.folder, "node_modules"), { recursive: true });
    for (const name of ["ui", "base"]) symlinkSync(`../packages/${name}`, path.join(repo.folder, "node_modules", name));
    const affected = async () =>
      (await repo.json("graph", "--affected", "HEAD", "--stack", "dev")).stacks
        .map(({ program }) => program.slice(7))
        .sort();
    const cases: [files: Record<string, string | undefined>, expected: string[]][] = [
      [{ "README.md": "More.", "stacks/plain/keelson.prod.yaml": "" }, []],
      [{ "lib/deep.ts": 'export const text = "2";', "data/text": "2" }, ["file", "import1", "import2", "reader"]],
      [
        { "lib/enum.ts": "export const enum Size { Small = 2 }", "manifests/b.yaml": manifest("new") },
        ["enum1", "enum2", "glob"],
      ],
      [
        { "charts/app/templates/b.yaml": manifest("new"), "base/a.yaml": manifest("changed") },
        ["chart", "chart2", "kustomize"],
      ],
      [
        { "manifests/a.yaml": undefined, "charts/app/templates/a.yaml": manifest("edited") },
        ["chart", "chart2", "glob"],
      ],
      [{ "packages/ui/src/index.ts": "// New." }, ["package"]],
      [
        { "packages/base/index.js": 'exports.text = "2";', "stacks/plain/keelson.dev.yaml": undefined },
        ["package", "plain"],
      ],
      [{ "package-lock.json": "{}" }, ALL],
      [{ "keelson.dev.yaml": "" }, ALL],
    ];
    for (const [files, expected] of cases) {
      for (const [name, text] of Object.entries(files)) (text === undefined ? repo.remove : repo.write)(name, text!);
      expect([Object.keys(files), await affected()]).toEqual([Object.keys(files), expected]);
      repo.commit();
    }
    expect(await repo.fails("graph", "--affected=--output=x", "--stack", "dev")).toContain("Git can't compare");
  });

  test("takes a program whose reading can't be followed", async () => {
    const late = 'new k.ConfigMap("late").metadata.uid.apply(() => 1);';
    const repo = await offline({
      broken: 'throw new Error("No.");',
      late,
      plain: map("a"),
      spawns: 'require("node:child_process").execSync("true");',
    });
    repo.write("data/text", "1");
    expect((await repo.json("graph", "--affected", "HEAD")).stacks.map(({ program }) => program.slice(7))).toEqual([
      "broken",
      "late",
      "spawns",
    ]);
  });
});

test.concurrent("each program gets its own instance of an installed library of components", async () => {
  const counter = "let count = 0; const add = (name) => new k.ConfigMap(name, { data: { count: String(++count) } });";
  const manifest = (more: object) => JSON.stringify({ ...more, peerDependencies: { keelson: "*" } });
  const using = (library: string, name: string) => `import { add } from "${library}"; add("${name}");`;
  const repo = await offline(
    {
      a: using("common", "a"),
      b: using("outer", "b"),
      c: using("outer", "c"),
      d: using("modern", "d"),
      e: using("modern", "e"),
    },
    {
      "node_modules/common/index.js": `const k = require("keelson"); ${counter} exports.add = add;`,
      "node_modules/outer/index.js": 'exports.add = require("common").add;',
      "node_modules/modern/package.json": manifest({ type: "module" }),
      "node_modules/modern/index.js": `import * as k from "keelson"; ${counter} export { add };`,
    },
  );
  const { stacks } = await repo.succeeds("render", "--all");
  expect(stacks.map(({ objects }) => objects[0].data.count)).toEqual(Array(5).fill("1"));
});
