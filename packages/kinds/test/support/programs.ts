import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import * as core from "@keelson/core";
import * as kinds from "@keelson/kinds";
import ts from "typescript";

const packages = path.resolve(__dirname, "../../..");

/** A folder that is removed after the calling test file. */
export function scratchFolder(): string {
  const folder = mkdtempSync(path.join(os.tmpdir(), "keelson-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The errors of strict compilation in a folder's files. "keelson" is the program model and the classes alone. */
export function compileErrors(folder: string, files: Record<string, string>): string[] {
  const entry = [
    `export * from ${JSON.stringify(`${packages}/core/src/public`)};`,
    'export * from "@keelson/kinds";',
    "export declare function run(options: { name: string }): void;",
  ];
  const all = Object.entries({ ...files, "keelson.ts": entry.join("\n") });
  for (const [name, text] of all) writeFileSync(path.join(folder, name), text);
  const program = ts.createProgram(
    Object.keys(files).map((name) => path.join(folder, name)),
    {
      strict: true,
      noImplicitOverride: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.Preserve,
      types: [],
      lib: ["lib.es2022.d.ts"],
      paths: { keelson: [path.join(folder, "keelson.ts")], "@keelson/*": [`${packages}/*/src/index.ts`] },
    },
  );
  return program
    .getSourceFiles()
    .filter(({ fileName }) => path.resolve(fileName).startsWith(folder))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(({ file, start, messageText }) => {
      const line = file!.getLineAndCharacterOfPosition(start!).line + 1;
      return `${path.basename(file!.fileName)}:${line}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
    });
}

function load(text: string, folder: string): any {
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  const require = (name: string) => {
    if (name === "keelson") return { ...core, ...kinds, run() {} };
    const file = path.join(folder, `${name}.ts`);
    return load(readFileSync(file, "utf8"), path.dirname(file));
  };
  const exports = {};
  new Function("exports", "require", ts.transpile(text, compilerOptions))(exports, require);
  return exports;
}

/** The manifests that a program declares. It may import the files in `folder`. */
export function objectsOf(program: string, folder = "."): any[] {
  const graph = new core.Graph({ stack: "test", project: "test", dryRun: true, config: () => undefined });
  graph.enter(() => load(program, folder));
  return graph.declarations.map(({ name, props }) => ({ ...props, metadata: { name, ...(props.metadata as object) } }));
}
