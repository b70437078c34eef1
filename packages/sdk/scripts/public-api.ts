import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import ts from "typescript";

const root = path.resolve(__dirname, "../../..");
const ENTRIES = {
  keelson: "sdk/src/index",
  "keelson/testing": "sdk/src/testing",
  "keelson/policy": "sdk/src/policy",
  "keelson/patterns": "sdk/src/patterns/index",
};

export const REPORT = path.join(root, "packages/sdk/public-api.txt");

export interface PublicName {
  name: string;
  documented: boolean;
}

/** The names that the built package exports, with the members of its hand-written classes and interfaces. */
export function publicNames(): PublicName[] {
  const fileOf = (entry: string): string => path.join(root, "dist/types", `${entry}.d.ts`);
  const program = ts.createProgram(Object.values(ENTRIES).map(fileOf), {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.CommonJS,
    types: [],
  });
  const checker = program.getTypeChecker();
  const names: PublicName[] = [];
  const isDocumented = (symbol: ts.Symbol): boolean =>
    symbol.getDocumentationComment(checker).length + symbol.getJsDocTags(checker).length > 0;

  function visit(name: string, exported: ts.Symbol): void {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const isNamespace = (symbol.flags & ts.SymbolFlags.Module) !== 0 && !(symbol.flags & ts.SymbolFlags.Class);
    if (isNamespace) {
      for (const member of checker.getExportsOfModule(symbol)) visit(`${name}.${member.name}`, member);
      // A constant may share its name with a namespace of types.
      if (symbol.flags & ts.SymbolFlags.Variable) names.push({ name, documented: isDocumented(symbol) });
      return;
    }
    // The fields of generated types follow the catalogue, which only grows, and their text is upstream's.
    const generated = symbol.declarations?.every((declaration) =>
      declaration.getSourceFile().fileName.includes("/generated/"),
    );
    names.push({ name, documented: Boolean(generated) || isDocumented(symbol) || isDocumented(exported) });
    for (const member of generated ? [] : [...(symbol.members?.values() ?? []), ...(symbol.exports?.values() ?? [])]) {
      const [declaration] = member.declarations ?? [];
      const hidden = !declaration || ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private;
      if (
        !hidden &&
        !member.name.startsWith("__") &&
        !member.name.startsWith("#") &&
        !(member.flags & ts.SymbolFlags.TypeParameter)
      )
        names.push({ name: `${name}#${member.name}`, documented: true });
    }
  }

  for (const [entry, file] of Object.entries(ENTRIES)) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(fileOf(file))!)!;
    for (const symbol of checker.getExportsOfModule(module)) visit(`${entry}: ${symbol.name}`, symbol);
  }
  return names;
}

/** The commands and their flags, from the built executable's help. */
export function commandLine(command: string[] = []): string[] {
  const help = execFileSync(process.execPath, [path.join(root, "dist/bin.js"), ...command, "--help"], {
    encoding: "utf8",
  }).replace(/\nExamples?:[^]*/, "");
  const flags = [...help.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(
    ([, flag]) => `command: ${[...command, flag].join(" ")}`,
  );
  const listed = help.replace(/\nArguments:[^]*?\n\n/, "\n");
  const children = [...listed.matchAll(/^ {2}([a-z][a-z-]*)[ |]/gm)]
    .map(([, name]) => name!)
    .filter((name) => name !== "help");
  return [...flags, ...children.flatMap((name) => commandLine([...command, name]))];
}

/** One line for each top-level name or namespace, which keeps the report short enough to review. */
export function formatReport(names: readonly string[]): string {
  const groups = new Map<string, string[]>();
  for (const name of [...new Set(names)].sort()) {
    const cut =
      Math.max(name.lastIndexOf("#"), name.lastIndexOf("."), name.startsWith("command") ? name.lastIndexOf(" ") : -1) +
      1;
    const [head, tail] = cut > 0 ? [name.slice(0, cut), name.slice(cut)] : [name, ""];
    groups.set(head, [...(groups.get(head) ?? []), tail]);
  }
  return [...groups].map(([head, tails]) => (tails[0] ? `${head}{${tails.join(" ")}}\n` : `${head}\n`)).join("");
}

export function parseReport(text: string): string[] {
  return text
    .trimEnd()
    .split("\n")
    .flatMap((line) => {
      const [, head, tails] = /^(.*)\{(.*)\}$/.exec(line) ?? [];
      return tails ? tails.split(" ").map((tail) => head + tail) : [line];
    });
}

if (process.argv.includes("--write"))
  writeFileSync(REPORT, formatReport([...publicNames().map(({ name }) => name), ...commandLine()]));
