import { type Command, InvalidArgumentError } from "commander";
import type { Context } from "../../context";
import { addFlags } from "../../flags";
import { OF_CLUSTER, OF_PROGRAM } from "./flags";

function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Give a number up to 65535.");
}

/** Adds `keelson ui`. */
export function registerUi(program: Command, context: Context): void {
  const command = program
    .command("ui")
    .description("look at stacks, the plan and schemas in a browser")
    .usage(context.script ? "[options]" : "[file] [options]")
    .allowExcessArguments()
    .option("--port <number>", "the port on loopback (default: any free one)", portNumber)
    .option("--no-open", "print the address, and open no browser");
  addFlags(command, context.terminal, [...OF_CLUSTER, ...OF_PROGRAM])
    .addHelpText("after", `\nExample:\n  ${context.invocation} ui${context.script ? "" : " stack.ts"} --sandbox`)
    .action(async () => (await import("./serve")).runUi(context, command.args, command.opts()));
}
