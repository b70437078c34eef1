import fc from "fast-check";

type Options = Record<string, unknown>;

/** A part of a program. Its `main` file logs what it sees with `see`. */
interface Feature {
  main: string;
  files?: Record<string, string>;
  /** Whether `tsc` and Node can run it. */
  when?: (setup: { options: Options; isEsm: boolean; interop: boolean }) => boolean;
}

const FEATURES: Record<string, Feature> = {
  fields: {
    main: `/** @param name any */
      class Site { host = \`\${this.name}.example.com\`; constructor(private name: string) {} }
      class Base { constructor() { Object.assign(this, { id: 1 }); } set size(value: number) { see("setter", value); } }
      class Derived extends Base { id?: number; declare other: string; size = 2; static count: number; #own = 3; own = () => this.#own; }
      see(new Site("shop").host, Object.entries(new Derived()), "count" in Derived, new Derived().own());`,
  },
  enums: {
    main: `import { Tier, PREFIX } from "./tiers.js";
      enum Local { A = PREFIX, B = Tier.Gold, C } see(Tier.Gold, Local);`,
    files: { "tiers.ts": 'export const enum Tier { Gold = 1 << 3 } export const PREFIX = "pre";' },
  },
  ambientEnums: {
    main: 'import { Level } from "levels"; see(Level.High, Zone.East);',
    files: { "zones.d.ts": 'declare const enum Zone { East = "east" }' },
    when: ({ options }) => !options.isolatedModules && !options.verbatimModuleSyntax,
  },
  elision: {
    main: 'import { Shape } from "./shape.js"; import * as all from "./barrel.js"; const a: Shape = {}; see(a, all);',
    files: {
      "shape.ts": 'see("shape ran"); export class Shape {} export interface Only {}',
      "barrel.ts": 'export { Only } from "./shape.js"; export const b = 1, a = 2;',
    },
    when: ({ options }) => !options.isolatedModules && !options.verbatimModuleSyntax,
  },
  inlineType: {
    main: 'import { type Shape } from "./shape.js"; see(1 as Shape);',
    files: { "shape.ts": 'see("shape ran"); export type Shape = number;' },
  },
  commonJsFile: {
    main: 'import * as labels from "./labels.cjs"; see(labels.app, Object.keys(labels).filter((key) => key !== "module.exports"));',
    files: { "labels.cjs": 'exports.tier = "web"; exports.app = "shop";' },
  },
  libraries: {
    main: `import callable from "callable"; import marked from "marked"; import modern, { named } from "modern";
      import path from "node:path"; import { which } from "dual";
      see(callable(), marked, modern, named, path.sep, which);`,
    when: ({ interop }) => interop,
  },
  namespaceOfLibrary: { main: 'import * as callable from "callable"; see(typeof callable, callable.extra);' },
  decorators: {
    main: `import { Service, type Name } from "./service.js";
      (Reflect as any).metadata = (key: string, value: any) => () => see(key, [value].flat().map((one: any) => one?.name));
      const note = (...given: any[]): any => see(given.length, typeof given[1]);
      type List = string[];
      @note class App { @note size: number = 1; @note list?: List; @note when: Date | null = null;
        constructor(service: Service, name: Name) {} @note run(go: () => void): Promise<void> | void {} }
      see(App.name);`,
    files: { "service.ts": "export class Service {} export type Name = string;" },
    when: ({ options }) => Boolean(options.experimentalDecorators) || options.target !== "esnext",
  },
  namespaces: {
    main: `namespace A.B { export const c = 1; export let d = 2; } namespace A.B { d += c; } import C = A.B;
      function f() {} namespace f { export const g = 3; } see(C, f.g);`,
  },
  liveBindings: {
    main: `import make, * as counter from "./counter.js"; import { count, bump, inner, x } from "./counter.js";
      see("first"); import "./late.js"; bump(); see({ count, x }, Object.keys(counter), make(), inner.y);`,
    files: {
      "counter.ts": `export let count = 0; export function bump() { count++; } export default function () { return "made"; }
        export * from "./late.js"; export * as inner from "./late.js"; export const { x, z: [w] } = { x: 1, z: [2] };`,
      "late.ts": 'see("late ran"); export const y = 5; export default class {}',
    },
  },
  cycle: {
    main: 'import { a } from "./a.js"; see(a);',
    files: {
      "a.ts": 'import { b } from "./b.js"; export function hoisted() { return "h"; } export const a = "a" + b;',
      "b.ts": `import { a, hoisted } from "./a.js"; export const b = "b";
        for (const read of [() => a, () => hoisted()]) try { see(read()); } catch (error) { see((error as Error).name); }`,
    },
  },
  json: {
    main: 'import data from "./data.json"; see(data);',
    files: { "data.json": '{ "size": 1 }' },
    when: ({ isEsm, interop }) => !isEsm && interop,
  },
  jsonAttribute: {
    main: 'import data from "./data.json" with { type: "json" }; see(data);',
    files: { "data.json": '{ "size": 2 }' },
    when: ({ isEsm }) => isEsm,
  },
  topLevelAwait: {
    main: `import value from "./slow.js"; for await (const one of [Promise.resolve(1)]) see(one);
      see(value, import.meta.url.includes("/topLevelAwait/"), typeof this, await Promise.all(["slow", "other"].map((name) => import(\`./\${name}.js\`))));`,
    files: {
      "slow.ts": 'export default await new Promise((resolve) => setTimeout(resolve, 1, "slow"));',
      "other.ts": "export const other = await 1;",
    },
    when: ({ isEsm }) => isEsm,
  },
  endings: {
    main: 'import { m } from "./m.mjs"; import c from "./c.cjs"; see(m, c);',
    files: {
      "m.mts": 'import c from "./c.cjs"; export const m = [c, typeof import.meta];',
      "c.cts": 'import os = require("node:os"); export = { c: typeof os.EOL };',
    },
    when: ({ options, interop }) => interop && String(options.module).startsWith("node"),
  },
  disposal: {
    main: '{ using held = { [Symbol.dispose]: () => see("disposed") }; see("held"); }',
    when: ({ options }) => options.target !== "esnext",
  },
  javascript: {
    main: 'import { Plain } from "./plain.js"; see(Object.keys(new Plain()));',
    files: { "plain.js": "export class Plain { empty; full = 1; }" },
    when: ({ options }) => Boolean(options.allowJs),
  },
  strictMode: { main: "see((function (this: unknown) { return typeof this; })(), `a\n  b`, /\\/\\/ import/.source);" },
};

const LIBRARIES = {
  "levels/package.json": "{}",
  "levels/index.js": "",
  "levels/index.d.ts": 'export declare const enum Level { High = "high" }',
  "callable/index.js": 'module.exports = () => "called"; module.exports.extra = 1;',
  "marked/index.js": 'Object.defineProperty(exports, "__esModule", { value: true }); exports.default = "inner";',
  "modern/package.json": '{ "type": "module", "exports": "./index.js" }',
  "modern/index.js": 'export default "modern"; export const named = 1;',
  "dual/package.json": '{ "exports": { "import": "./index.mjs", "require": "./index.cjs" } }',
  "dual/index.mjs": 'export const which = "import";',
  "dual/index.cjs": 'exports.which = "require";',
};

const under = (folder: string, files: Record<string, string>): [string, string][] =>
  Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]);

const SWITCHES = ["useDefineForClassFields", "esModuleInterop", "experimentalDecorators", "emitDecoratorMetadata"]
  .concat("isolatedModules", "verbatimModuleSyntax", "preserveConstEnums", "strict", "allowJs", "removeComments")
  .map((name) => [name, fc.constantFrom(true, false, undefined)] as const);

/** The files of a project whose `index.ts` runs every feature that its options allow, and logs a line for each `see`. */
export const programs = fc
  .record({
    format: fc.constantFrom(
      ...["commonjs", "node16", "nodenext"].map((module) => ({ module, isEsm: false })),
      ...["es2022", "esnext", "preserve", "nodenext"].map((module) => ({ module, isEsm: true })),
    ),
    target: fc.constantFrom("es2017", "es2020", "es2021", "es2022", "esnext"),
    switches: fc.record(Object.fromEntries(SWITCHES)),
    isInherited: fc.boolean(),
  })
  .map(({ format: { module, isEsm }, target, switches, isInherited }): Record<string, string> => {
    const options: Options = { ...switches, module, target };
    if (!isEsm) delete options.verbatimModuleSyntax;
    if (!options.experimentalDecorators) delete options.emitDecoratorMetadata;
    const interop = isEsm || Boolean(options.esModuleInterop ?? module !== "commonjs");
    const features = Object.entries(FEATURES).filter(([, { when }]) => when?.({ options, isEsm, interop }) ?? true);
    const moduleResolution = module.startsWith("node") ? module : isEsm ? "bundler" : "node10";
    const fixed = { moduleResolution, resolveJsonModule: true, outDir: "out", rootDir: ".", lib: ["es5"], types: [] };
    return Object.fromEntries([
      ["package.json", JSON.stringify({ name: "demo", type: isEsm ? "module" : "commonjs" })],
      ["base.json", JSON.stringify({ compilerOptions: isInherited ? options : {} })],
      [
        "tsconfig.json",
        JSON.stringify({ extends: "./base.json", compilerOptions: { ...fixed, ...(!isInherited && options) } }),
      ],
      ["see.ts", '(globalThis as any).see = (...all: unknown[]) => console.error("saw", JSON.stringify(all));'],
      [
        "index.ts",
        ["see", ...features.map(([name]) => `${name}/main`)].map((name) => `import "./${name}.js";`).join("\n"),
      ],
      ...under("node_modules", LIBRARIES),
      ...features.flatMap(([name, { main, files }]) => under(name, { ...files, "main.ts": `${main}\nexport {};` })),
    ]) as Record<string, string>;
  });
