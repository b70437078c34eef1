import { KeelsonError, formatLocation, messageOf } from "@keelson/core";
import { Command, CommanderError } from "commander";
import { version } from "../../../package.json";
import { registerCheck } from "./commands/check";
import { registerExplain } from "./commands/explain";
import { registerGraph } from "./commands/graph";
import { registerHistory } from "./commands/history";
import { registerImport } from "./commands/import";
import { registerInit } from "./commands/init";
import { registerRender } from "./commands/render";
import { registerSandbox } from "./commands/sandbox";
import { registerStackCommands } from "./commands/stack";
import { registerStacks } from "./commands/stacks";
import type { Context } from "./context";
import { normalized } from "./launch/arguments";
import { failureDocument } from "./launch/crash";
import { keepOutputClean } from "./launch/clean-output";
import { handoff } from "./launch/handoff";
import { keepHeapSmall } from "./launch/heap";
import { errorLine } from "./render/messages";
import { colorsFor, exit, processTerminal } from "./terminal";

function commandsFor(context: Context): Command {
  const { terminal, invocation } = context;
  const program = new Command(invocation)
    .description("Infrastructure as code for Kubernetes.")
    .version(version)
    .showSuggestionAfterError()
    .exitOverride()
    .addHelpText("after", `\nExample:\n  ${invocation} preview${context.script ? "" : " stack.ts"} --sandbox`);
  registerStackCommands(program.commandsGroup("On a stack:"), context);
  program.commandsGroup("On a program, without a cluster:");
  for (const register of [registerRender, registerCheck, registerGraph]) register(program, context);
  program.commandsGroup("Others:");
  for (const register of [registerInit, registerSandbox, registerStacks]) register(program, context);
  for (const register of [registerExplain, registerHistory, registerImport]) register(program, terminal);
  return program.helpCommand("help [command]", "show a command's flags, with an example");
}

function reportFailure(error: unknown, { terminal, args, script }: Context): void {
  const message = terminal.clean(messageOf(error));
  const expected =
    KeelsonError.isInstance(error) || /^(Sandbox|Schema|Kubeconfig|Connection)Error$/.test((error as Error)?.name);
  if (args.includes("--json")) terminal.out(failureDocument(message.replace(/^error: /, ""), args, script?.name));
  if (error instanceof CommanderError) return;
  terminal.err(errorLine(message, colorsFor(process.stderr)));
  const cause = expected ? args.includes("--verbose") && (error as Error).cause : error;
  if (cause instanceof Error && cause.stack) terminal.err(terminal.clean(cause.stack));
}

/**
 * Runs one command line, and exits.
 * @param origin the program that called `run`, or the package's exports if the executable is to load the program
 */
export async function main(typed: string[], origin: Context["script"] | { sdk: object }): Promise<never> {
  const args = normalized(typed);
  const script = origin && "file" in origin ? origin : undefined;
  const context: Context = {
    terminal: processTerminal(),
    args,
    invocation: script ? `npx ts-node ${formatLocation(script)}` : "keelson",
    script,
    sdk: origin && "sdk" in origin ? origin.sdk : undefined,
    exitCode: 0,
  };
  // The executable imports the package too, and so has been taken for a main script.
  handoff.releaseOutput?.();
  keepHeapSmall();
  keepOutputClean(args);
  process.on("uncaughtException", (error) => {
    reportFailure(error, context);
    void exit(1);
  });
  try {
    await commandsFor(context).parseAsync(args, { from: "user" });
  } catch (error) {
    context.exitCode = error instanceof CommanderError ? error.exitCode : 1;
    if (context.exitCode !== 0) reportFailure(error, context);
  }
  return exit(context.exitCode);
}
