import { stripVTControlCharacters } from "node:util";
import { createColors } from "picocolors";
import { commandsFor } from "../../src/command-line";

/** Runs `history`, `explain` or `import` in this process, and returns what it printed. */
export async function runCatalogueCommand(...args: string[]) {
  const printed = { out: "", err: "" };
  const terminal: any = {
    out: (text: string) => (printed.out += `${text}\n`),
    err: (text: string) => (printed.err += `${text}\n`),
    colors: createColors(false),
    clean: stripVTControlCharacters,
  };
  const program = commandsFor({ terminal, args, invocation: "keelson", remoteCommand: [], exitCode: 0 });
  await program.parseAsync(args, { from: "user" });
  return printed;
}
