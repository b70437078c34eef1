import { stripVTControlCharacters } from "node:util";
import { Command } from "commander";
import { createColors } from "picocolors";
import { registerExplain } from "../../src/commands/explain";
import { registerHistory } from "../../src/commands/history";
import { registerImport } from "../../src/commands/import";

/** Runs `history`, `explain` or `import` in this process, and returns what it printed. */
export async function runCatalogueCommand(...args: string[]) {
  const printed = { out: "", err: "" };
  const terminal: any = {
    out: (text: string) => (printed.out += `${text}\n`),
    err: (text: string) => (printed.err += `${text}\n`),
    colors: createColors(false),
    clean: stripVTControlCharacters,
  };
  const program = new Command().exitOverride();
  for (const register of [registerHistory, registerExplain, registerImport]) register(program, terminal);
  await program.parseAsync(args, { from: "user" });
  return printed;
}
