import { writeSync } from "node:fs";
import { KeelsonError, formatLocation, errorMessage } from "@keelson/core";
import { handoff } from "@keelson/program";
import { Command, CommanderError } from "commander";
import { version } from "../../../package.json";
import { registerCheck } from "./commands/check";
import { registerCompletion } from "./commands/completion";
import { registerConfig } from "./commands/config";
import { registerExplain } from "./commands/explain";
import { registerGraph } from "./commands/graph";
import { registerHistory } from "./commands/history";
import { registerImport } from "./commands/import";
import { registerInit } from "./commands/init";
import { registerLock } from "./commands/lock";
import { registerRender } from "./commands/render";
import { registerSandbox } from "./commands/sandbox";
import { registerStackCommands } from "./commands/stack";
import { registerStacks } from "./commands/stacks";
import { registerUi } from "./commands/ui";
import type { Context } from "./context";
import { refuseEmptyValues } from "./flags";
import { normalized, remoteCommandIn } from "./launch/arguments";
import { failureDocument } from "./launch/crash";
import { keepOutputClean } from "./launch/clean-output";
import { keepHeapSmall } from "./launch/heap";
import { masked } from "./launch/masking";
import { STANDBY, standBy } from "./launch/standby";
import { errorLine } from "./render/messages";
import { colorsFor, flush, processTerminal } from "./terminal";

const withoutValues = (text: string): string => text.replace(/(unknown option '[^=\n]*)=.*'/, "$1'");

export function commandsFor(context: Context): Command {
  const { terminal, invocation } = context;
  const program = new Command(invocation)
    .description("Infrastructure as code for Kubernetes.")
    .version(version)
    // A command may have a --version of its own.
    .enablePositionalOptions()
    .showSuggestionAfterError()
    .exitOverride()
    // The value of a misspelt `--config=key=value` may be a secret.
    .configureOutput({ outputError: (text, write) => write(withoutValues(text)) })
    .addHelpText("after", `\nExample:\n  ${invocation} preview${context.script ? "" : " stack.ts"} --sandbox`);
  registerStackCommands(program.commandsGroup("On a stack:"), context);
  program.commandsGroup("On a program, without a cluster:");
  for (const register of [registerRender, registerCheck, registerGraph, registerLock]) register(program, context);
  program.commandsGroup("Others:");
  for (const register of [
    registerUi,
    registerConfig,
    registerCompletion,
    registerInit,
    registerSandbox,
    registerStacks,
  ])
    register(program, context);
  for (const register of [registerExplain, registerHistory, registerImport]) register(program, terminal);
  refuseEmptyValues(program);
  return program.helpCommand("help [command]", "show a command's flags, with an example");
}

function reportFailure(error: unknown, { terminal, args, script }: Context): void {
  const expected =
    KeelsonError.isInstance(error) ||
    /^(Sandbox|Schema|Kubeconfig|Connection|Gateway)Error$/.test((error as Error)?.name);
  const message = masked(withoutValues(errorMessage(error)), args, { foreign: !expected });
  const document = failureDocument(message.replace(/^error: /, ""), args, script?.name);
  if (document) terminal.out(document);
  if (error instanceof CommanderError) return;
  terminal.err(errorLine(message, colorsFor(process.stderr)));
  const cause = expected ? args.includes("--verbose") && (error as Error).cause : error;
  if (cause instanceof Error && cause.stack) terminal.err(masked(cause.stack, args, { foreign: true }));
}

const CUT_SHORT =
  "The process ended before the command had finished. If the program calls process.exit(), remove that.";

/** A program's `process.exit(0)`, or a promise that nothing can settle, must not pass for a success. */
function failIfCutShort(args: readonly string[]): () => void {
  const onExit = (code: number): void => {
    if (code !== 0) return;
    process.exitCode = 1;
    writeSync(2, `error: ${CUT_SHORT}\n`);
    const document = failureDocument(CUT_SHORT, args);
    if (document) writeSync(1, `${document}\n`);
  };
  process.on("exit", onExit);
  return () => process.off("exit", onExit);
}

/** Exits once all is written, even if the program has left a timer or a socket open. */
async function exit({ terminal, exitCode }: Context, finished: () => void): Promise<never> {
  await flush();
  const unwritten = terminal.failure && `Standard output could not be written: ${terminal.failure.message}`;
  const late = exitCode === 0 && Number(process.exitCode) ? "The program failed after the plan was made." : undefined;
  const failure = unwritten ?? late;
  if (failure) terminal.err(errorLine(failure, colorsFor(process.stderr)));
  await flush();
  finished();
  process.exit(failure ? 1 : exitCode);
}

/**
 * Runs one command line, and exits.
 * @param origin the program that called `run`, or the package's exports if the executable is to load the program
 */
export async function main(typed: string[], origin: Context["script"] | { sdk: object }): Promise<never> {
  if (process.env[STANDBY]) await standBy();
  const args = normalized(typed);
  const script = origin && "file" in origin ? origin : undefined;
  const context: Context = {
    terminal: processTerminal(args),
    args,
    invocation: script ? `npx ts-node ${formatLocation(script)}` : "keelson",
    script,
    sdk: origin && "sdk" in origin ? origin.sdk : undefined,
    remoteCommand: remoteCommandIn(typed) ?? [],
    exitCode: 0,
  };
  handoff.started = true;
  const finished = failIfCutShort(args);
  handoff.releaseOutput?.();
  keepHeapSmall();
  keepOutputClean(args);
  process.on("uncaughtException", (error) => {
    if (handoff.onFailure) return handoff.onFailure(error);
    reportFailure(error, context);
    void exit({ ...context, exitCode: 1 }, finished);
  });
  try {
    await commandsFor(context).parseAsync(args, { from: "user" });
  } catch (error) {
    context.exitCode = error instanceof CommanderError ? error.exitCode : 1;
    if (context.exitCode !== 0) reportFailure(error, context);
  }
  return exit(context, finished);
}
