import { execFile } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";

const ENTRIES = [
  "sdk/src/index",
  "sdk/src/testing",
  "sdk/src/policy",
  "sdk/src/register",
  "sdk/src/patterns/index",
  "kinds/src/types/input",
  "kinds/src/types/output",
];
const SPECIFIER = /((?:from|import)\s*\(?)"([^"]+)"/g;

/**
 * Writes `keelson/types/inferred`, which exports every named type that the public ones are built from. A library that
 * exports what it infers from them must be able to name each, and the package's other files are closed to it.
 */
function writeInferredTypes(target: string, modules: readonly string[]): void {
  const textOf = (module: string): string => readFileSync(path.join(target, `${module}.d.ts`), "utf8");
  const taken = new Set<string>();
  const exports = modules
    .filter((module) => !module.includes("/generated/"))
    .sort()
    .flatMap((module) =>
      [...textOf(module).matchAll(/^export (?:declare )?(?:abstract )?(?:interface|type|class) (\w+)/gm)].map(
        ([, name]) => {
          const alias = taken.has(name!) ? `${name}_${module.replace("/src", "").replace(/\W/g, "_")}` : name!;
          taken.add(alias);
          return `export type { ${name} as ${alias} } from "./${module}";\n`;
        },
      ),
    );
  writeFileSync(path.join(target, "inferred.d.ts"), [...new Set(exports)].join(""));
  // The compiler looks for a name only in the files that the program has loaded.
  appendFileSync(path.join(target, "sdk/src/index.d.ts"), 'import "../../inferred";\n');
}

/** Emits the declarations, and keeps those that the entry points reach, with the workspaces' names turned into paths. */
export async function writeDeclarations(root: string, target: string): Promise<void> {
  const scratch = mkdtempSync(path.join(tmpdir(), "keelson-types-"));
  const compilerOptions = {
    declaration: true,
    emitDeclarationOnly: true,
    noCheck: true,
    outDir: scratch,
    rootDir: root,
    typeRoots: [path.join(root, "node_modules/@types")],
  };
  const files = ENTRIES.map((entry) => path.join(root, "packages", `${entry}.ts`));
  const project = path.join(scratch, "tsconfig.json");
  writeFileSync(
    project,
    JSON.stringify({ extends: path.join(root, "tsconfig.json"), compilerOptions, files, include: [] }),
  );
  await promisify(execFile)(process.execPath, [
    path.join(root, "node_modules/typescript/bin/tsc"),
    "-p",
    project,
  ]).catch((error: { stdout: string }) => {
    throw new Error(`The declarations could not be emitted:\n${error.stdout}`);
  });

  const emitted = (module: string): string => path.join(scratch, "packages", `${module}.d.ts`);
  const reached = new Set(ENTRIES);
  for (const module of reached) {
    const rewrite = (line: string): string =>
      line.replace(SPECIFIER, (whole, lead: string, specifier: string) => {
        if (specifier.startsWith("node:")) return whole;
        const workspace = /^@keelson\/(\w+)$/.exec(specifier)?.[1];
        if (!workspace && !specifier.startsWith("."))
          throw new Error(`The public declarations must not need ${specifier}, but ${module} does.`);
        const base = workspace ? `${workspace}/src` : path.posix.join(path.posix.dirname(module), specifier);
        const other = existsSync(emitted(base)) ? base : `${base}/index`;
        reached.add(other);
        return `${lead}"${path.posix.relative(path.posix.dirname(module), other).replace(/^(?!\.)/, "./")}"`;
      });
    const lines = readFileSync(emitted(module), "utf8").split("\n");
    const file = path.join(target, `${module}.d.ts`);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, lines.map((line) => (/^\s*(\*|\/\*)/.test(line) ? line : rewrite(line))).join("\n"));
  }
  rmSync(scratch, { recursive: true });
  writeInferredTypes(target, [...reached]);
}
