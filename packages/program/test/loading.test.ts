import { cpSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseManifests } from "@keelson/sources";
import { scratchDirectory } from "@test-support/sandbox";
import { ROOT, project } from "@test-support/project";

const libraries = {
  "lib/esm/package.json": '{ "type": "module" }',
  "lib/esm/index.js": 'export default () => "esm"; export const named = "esm-named";',
  "lib/common.cjs": 'module.exports = Object.assign(() => "cjs", { named: "cjs-named" });',
  "settings.json": '{ "size": "json" }',
  "late.ts": 'export default await Promise.resolve("late"); export let count = 0; export const bump = () => count++;',
  "all.ts": 'export * from "./late"; export { default as late } from "./late"; export type Unused = string;',
};

const program = `
  import path from "node:path";
  import * as k8s from "keelson";
  import { ComponentResource, type Output } from "keelson";
  import esm, { named } from "./lib/esm/index.js";
  import common from "./lib/common.cjs";
  import settings from "./settings.json";
  import { late, bump, count, Unused } from "./all";
  enum Size { Small = "enum" }
  class App extends ComponentResource {
    readonly name: Output<string>;
    constructor(private readonly word: Unused) {
      super("acme:App", "app");
      bump();
      const words = [path.basename("a/node"), esm(), named, common(), common.named, settings.size, late, count, Size.Small, this.word];
      this.name = new k8s.core.v1.ConfigMap("c", { data: { words: words.join(" ") } }, { parent: this }).metadata.name;
    }
  }
  export const name = new App("property" satisfies string).name;`;

test.concurrent("imports of every kind, and TypeScript's own syntax, work without a tsconfig.json", async () => {
  const { out, err } = await project({ ...libraries, "stack.ts": program }).keelson("render");
  expect(err).toBe("");
  expect(parseManifests(out, "-")[0]!.object.data).toEqual({
    words: "node esm esm-named cjs cjs-named json late 1 enum property",
  });
});

test.concurrent("a syntax error is reported with its place", async () => {
  const { code, err } = await project({ "stack.ts": "\nconst a = ;" }).keelson("render");
  expect([code, err]).toEqual([1, expect.stringContaining("stack.ts:2")]);
});

test("a copy of the package in another folder doesn't get the first one's cached bytecode", async () => {
  const cache = { XDG_CACHE_HOME: scratchDirectory() };
  for (const copy of ["first", "second"]) {
    const user = project(
      {
        "stack.ts":
          'import { ConfigMap } from "keelson"; new ConfigMap("c", {}, { get parent() { console.error(new Error().stack); return undefined; } });',
      },
      cache,
    );
    const installed = path.join(user.folder, copy);
    cpSync(path.join(ROOT, "dist"), path.join(installed, "dist"), { recursive: true });
    symlinkSync(path.join(ROOT, "node_modules"), path.join(installed, "node_modules"));
    const { code, err } = await user.node(path.join(installed, "dist/bin.js"), "render");
    const folders = new Set([...err.matchAll(/\/(first|second)\/dist\//g)].map(([, name]) => name));
    expect([code, ...folders]).toEqual([0, copy]);
  }
});

const declaring = (data: string) => `import { ConfigMap } from "keelson"; new ConfigMap("c", { data: ${data} });`;

async function dataOf(user: ReturnType<typeof project>, ...args: string[]): Promise<unknown> {
  const { code, out, err } = await user.keelson("render", ...args);
  return code === 0 ? parseManifests(out, "-")[0]!.object.data : err;
}

const fields = `/** @deprecated */ class Site { host = \`\${this.name}.example.com\`; constructor(private name: string) {} }
  ${declaring('{ host: new Site("shop").host }')}`;

test.concurrent("the cached code follows each file that it depends on", async () => {
  const user = project({
    "tsconfig.json": '{ "extends": "./base", "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } } // comment',
    "base.json": '{ "compilerOptions": { "target": "es2020" } }',
    "lib/size/index.ts": 'export const enum Size { Usual = "small" }',
    "stack.ts": `import { Size } from "@lib/size"; ${fields.replace("{ host:", "{ size: Size.Usual, host:")}`,
  });
  expect(await dataOf(user)).toEqual({ size: "small", host: "shop.example.com" });
  user.write("lib/size/index.ts", 'export const enum Size { Usual = "large" }');
  expect(await dataOf(user)).toMatchObject({ size: "large" });
  user.write("lib/size.ts", 'export const enum Size { Usual = "nearer" }');
  expect(await dataOf(user)).toMatchObject({ size: "nearer" });
  user.write("base.json", "{}");
  expect(await dataOf(user)).toMatchObject({ host: "shop.example.com" });
  // TypeScript 6 has a later default target, under which fields are defined before the constructor's parameters.
  user.write("node_modules/typescript/package.json", '{ "version": "6.0.2" }');
  expect(await dataOf(user)).toMatchObject({ host: "undefined.example.com" });
  user.write("base.json", '{ "extends": "./missing.json" }');
  expect(await dataOf(user)).toMatch(/stack.ts can't be compiled.*missing.json.* Correct "extends"/);
});

test.concurrent.each<[string, Record<string, string>, unknown]>([
  [
    "a CommonJS file's keys",
    {
      "labels.js": 'module.exports = { app: "shop" };',
      "stack.ts": `import * as labels from "./labels"; ${declaring("labels")}`,
      "tsconfig.json": "{}",
    },
    { app: "shop" },
  ],
  [
    "a default import that tsc would leave undefined",
    { "a.json": "{}", "stack.ts": `import a from "./a.json"; ${declaring("a")}`, "tsconfig.json": "{}" },
    expect.stringContaining("Set esModuleInterop"),
  ],
  [
    "a name that an ES module lacks",
    {
      "package.json": '{ "type": "module" }',
      "a.ts": "export {};",
      "stack.ts": `import { a } from "./a"; ${declaring("a")}`,
    },
    expect.stringContaining("./a has no export named a"),
  ],
  [
    "the options of a referenced project",
    {
      "tsconfig.json":
        '{ "files": [], "references": [{ "path": "./app.json" }], "compilerOptions": { "target": "es2025" } }',
      "app.json": '{ "compilerOptions": { "target": "es2020" } }',
      "stack.ts": fields,
    },
    { host: "shop.example.com" },
  ],
  [
    "the tsconfig that a Pulumi project names",
    {
      "Pulumi.yaml": "name: shop\nruntime: { name: nodejs, options: { tsconfig: infra.json } }",
      "tsconfig.json": '{ "compilerOptions": { "target": "es2022" } }',
      "infra.json": "{}",
      "index.ts": `${fields.replace('"keelson"', '"@pulumi/kubernetes/core/v1"')} const readme = \`import * as k from "keelson"\`;`,
    },
    { host: "shop.example.com" },
  ],
  [
    "a declaration's line, after code that the compiler moves and drops",
    {
      "stack.ts": `interface A {\n a: 1;\n}\nenum B { C }\n${declaring("{}")}\n\nclass D {\n constructor() {}\n e = new ConfigMap("c");\n}\nnew D();`,
    },
    expect.stringMatching(/^(?=.*stack\.ts:5\b)(?=.*stack\.ts:9\b)/s),
  ],
  [
    "the line of a syntax error that only Node finds",
    { "stack.ts": 'import "node:os";\ntype A = {\n};\nlet a;\nlet a;' },
    expect.stringContaining("(stack.ts:5): Identifier 'a' has already been declared"),
  ],
  [
    "the line of a failure in an ES module",
    { "stack.ts": 'type A = {\n};\nimport {\n sep,\n} from "node:path";\nawait 1;\nthrow new Error(sep);' },
    expect.stringContaining("(stack.ts:7): /"),
  ],
  [
    "each entry point of the package, and the API group of the same name",
    {
      "stack.ts": `import { PolicyPack } from "keelson/policy"; import { PodDisruptionBudget } from "keelson/policy/v1";
        import { render } from "keelson/testing"; import { WebService } from "keelson/patterns";
        ${declaring("{ all: [PolicyPack, PodDisruptionBudget, render, WebService].map((one) => typeof one).join() }")}`,
    },
    { all: "function,function,function,function" },
  ],
])("loading keeps %s", async (_, files, expected) => {
  expect(await dataOf(project(files))).toEqual(expected);
});

test.concurrent("damage anywhere in a cached file changes nothing", async () => {
  const cache = scratchDirectory();
  const user = project({ "stack.ts": declaring('{ word: "intact" }') }, { XDG_CACHE_HOME: cache });
  const damages = [
    (bytes: Buffer) => bytes.fill(0xa5, bytes.length >> 1, Math.min(bytes.length, (bytes.length >> 1) + 4096)),
    (bytes: Buffer) => Buffer.from(bytes.toString("latin1").replaceAll("intact", "broken"), "latin1"),
    (bytes: Buffer) => bytes.subarray(0, 7),
  ];
  await dataOf(user);
  for (const damage of damages) {
    const files = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
    expect(files.length).toBeGreaterThan(5);
    for (const file of files.map(({ parentPath, name }) => path.join(parentPath, name)))
      writeFileSync(file, damage(readFileSync(file)));
    expect(await dataOf(user)).toEqual({ word: "intact" });
  }
});
