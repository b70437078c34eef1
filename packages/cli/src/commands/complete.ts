import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";

/** Prints a completion script, or the completions of a command line, from the parser's definitions. */
export async function complete(program: Command, args: string[]): Promise<void> {
  // The library adds a command of that name.
  (program.commands as Command[]).splice(
    program.commands.findIndex((one) => one.name() === "complete"),
    1,
  );
  tab(program.name("keelson"));
  await program.parseAsync(["node", "keelson", "complete", ...args]);
}
