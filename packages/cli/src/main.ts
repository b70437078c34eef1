import { writeSync } from "node:fs";
import { formatLocation } from "@keelson/core";
import { handoff } from "@keelson/program";
import { CommanderError } from "commander";
import { forwardUncaught } from "../../runner/src/failures";
import { keepHeapSmall } from "../../runner/src/heap";
import { CUT_SHORT, type Mask, describeFailure } from "../../runner/src/launch-failure";
import { commandsFor, withoutValues } from "./command-line";
import type { Context } from "./context";
import { normalized, remoteCommandIn } from "./launch/arguments";
import { failureDocument } from "./launch/crash";
import { keepOutputClean } from "./launch/clean-output";
import { masked } from "./launch/masking";
import { errorLine } from "./render/messages";
import { colorsFor, flush, processTerminal } from "./terminal";

function reportFailure(error: unknown, { terminal, args, script }: Context): void {
  const mask: Mask = (text, options) => masked(withoutValues(text), args, options);
  const { message, trace } = describeFailure(error, mask, args.includes("--verbose"));
  const document = failureDocument(message.replace(/^error: /, ""), args, script?.name);
  if (document) terminal.out(document);
  if (error instanceof CommanderError) return;
  terminal.err(errorLine(message, colorsFor(process.stderr)));
  if (trace) terminal.err(trace);
}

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
 * @param script the main script, if that is the program and has called `run`
 */
export async function main(typed: string[], script?: Context["script"]): Promise<never> {
  const args = normalized(typed);
  const context: Context = {
    terminal: processTerminal(args),
    args,
    invocation: script ? `npx ts-node ${formatLocation(script)}` : "keelson",
    script,
    remoteCommand: remoteCommandIn(typed) ?? [],
    exitCode: 0,
  };
  handoff.started = true;
  const finished = failIfCutShort(args);
  handoff.stopHoldingOutput?.();
  keepHeapSmall();
  keepOutputClean(args);
  process.on("uncaughtException", (error) => {
    if (forwardUncaught(error)) return;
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
