import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import ts from "typescript";
import { DIAGNOSTIC_CODES } from "../../engine/src/model/codes";
import { findCommand, isGroup } from "../../runner/src/commands";
import { REPORT, commandLine, parseReport, publicNames } from "../scripts/public-api";
import { ROOT, project } from "@test-support/project";

const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...["docs", "docs/contributing"].flatMap((folder) =>
    readdirSync(path.join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : [])),
  ),
];
const textOf = (page: string) => readFileSync(path.join(ROOT, page), "utf8");

describe("the public API", () => {
  let names: ReturnType<typeof publicNames>;
  beforeAll(() => void (names = publicNames()));

  test("is what the checked-in report says: no name may go, and `npm run api-report` records new ones", () => {
    const [now, promised] = [
      new Set([...names.map(({ name }) => name), ...commandLine()]),
      new Set(parseReport(readFileSync(REPORT, "utf8"))),
    ];
    expect({
      gone: [...promised].filter((name) => !now.has(name)),
      added: [...now].filter((name) => !promised.has(name)),
    }).toEqual({ gone: [], added: [] });
  });

  test("has a doc comment on every name", () => {
    expect(names.filter(({ documented }) => !documented).map(({ name }) => name)).toEqual([]);
  });
});

test("an ES module sees the same names and the same classes as CommonJS", async () => {
  const script = `import * as esm from "keelson"; import { createRequire } from "node:module"; import "keelson/testing"; import "keelson/types/input";
    const cjs = createRequire(import.meta.url)("keelson");
    console.log(Object.keys(cjs).length > 100, Object.keys(cjs).filter((name) => esm[name] !== cjs[name]));`;
  expect((await project({ "main.mjs": script }).node("main.mjs")).out).toBe("true []\n");
});

test("requiring the package loads no engine, template library, catalogue or sandbox", () => {
  const script = `require(${JSON.stringify(ROOT)}); console.log(Object.keys(require.cache).map((file) => require("fs").readFileSync(file, "utf8")).join())`;
  const loaded = execFileSync(process.execPath, ["-e", script], { encoding: "utf8", maxBuffer: 1e8 });
  expect(loaded).toContain("// packages/core/src/resource.ts");
  expect(
    loaded.match(
      /^\/\/ (node_modules\/(commander|@kubernetes)|packages\/(sources\/src\/jinja|sandbox|schema|cluster|engine\/src\/plan))\/.*/gm,
    ),
  ).toBeNull();
});

test("each bundled package keeps its licence notice", () => {
  const code = readdirSync(path.join(ROOT, "dist"))
    .filter((name) => name.endsWith(".js"))
    .map((name) => textOf(`dist/${name}`))
    .join("\n");
  const bundled = new Set([...code.matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm)].map(([, name]) => name));
  expect(bundled).toContain("commander");
  const notices = textOf("dist/THIRD-PARTY-NOTICES.txt");
  expect([...bundled].filter((name) => !notices.includes(`\n${name} `))).toEqual([]);
});

describe("the manual", () => {
  test("every TypeScript sample compiles under strict, against the built package", () => {
    const samples = pages.flatMap((page) =>
      [...textOf(page).matchAll(/^ *```ts\n([^]*?)^ *```/gm)].map(([, code], index) => [
        `${page.replace("/", "-")}-${index + 1}.ts`,
        `${code}\nexport {};`,
      ]),
    );
    expect(samples.length).toBeGreaterThan(10);
    const { folder } = project(Object.fromEntries(samples));
    const options = {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      esModuleInterop: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.Preserve,
      types: ["node"],
      typeRoots: [path.join(ROOT, "node_modules/@types")],
    };
    const faults = ts.getPreEmitDiagnostics(
      ts.createProgram(
        samples.map(([name]) => path.join(folder, name!)),
        options,
      ),
    );
    expect(
      faults.map(
        ({ file, messageText }) =>
          `${path.basename(file?.fileName ?? "")}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
      ),
    ).toEqual([]);
  });

  test("the page of diagnostics explains each code once", () => {
    const explained = [...textOf("docs/diagnostics.md").matchAll(/^\| `([a-z-]+)` /gm)].map(([, code]) => code);
    expect(explained.sort()).toEqual([...DIAGNOSTIC_CODES].sort());
  });

  test("every link leads to a file and a heading, and the README or CONTRIBUTING lists every page", () => {
    const anchorsOf = (page: string) =>
      [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title!
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
    const broken = [...pages, "CHANGELOG.md"].flatMap((page) =>
      [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        return existsSync(path.join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : `${page}: ${link}`;
      }),
    );
    expect(broken).toEqual([]);
    const indexes = textOf("README.md") + textOf("CONTRIBUTING.md");
    expect(pages.slice(1).filter((page) => !indexes.includes(`](${page})`))).toEqual([]);
  });

  test("every command can be pasted: it has npx, and flags that exist", () => {
    const known = new Set(parseReport(readFileSync(REPORT, "utf8")));
    const lines = pages.flatMap((page) =>
      [...textOf(page).matchAll(/^```(?:sh|console)\n([^]*?)^```/gm)].flatMap(([, block]) => block!.split("\n")),
    );
    const faults = lines.flatMap((line) => {
      const [, npx, typed] = /^(?:\$ )?(npx )?keelson ([^#|>]*)/.exec(line) ?? [];
      if (typed === undefined) return [];
      const words = typed.split(" -- ")[0]!.split(/\s+/);
      const command = words.slice(0, isGroup(words[0]!) ? 2 : 1).join(" ");
      const flags = words.filter((word) => /^--\w/.test(word) && word !== "--help");
      return npx && findCommand(command) && flags.every((flag) => known.has(`command: ${command} ${flag}`)) ? [] : line;
    });
    expect([lines.length > 80, faults]).toEqual([true, []]);
  });

  test("the changelog starts with the package's version", () => {
    expect(/^## (.*)/m.exec(textOf("CHANGELOG.md"))![1]).toBe(JSON.parse(textOf("package.json")).version);
  });
});

test("the SBOM names the bundled packages with their versions, and no ordinary dependency", () => {
  const { components } = JSON.parse(textOf("dist/sbom.cdx.json"));
  const { version } = JSON.parse(textOf("node_modules/commander/package.json"));
  const { dependencies } = JSON.parse(textOf("package.json"));
  expect(components).toContainEqual(expect.objectContaining({ name: "commander", version }));
  // The controller's pod installs nothing, so its bundle has a copy of this one.
  expect(components.map(({ name }) => name).filter((name) => name in dependencies)).toEqual(["hpagent"]);
});
