import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { KeelsonError, type Settings, ambientGraph, onAmbientUse, provideAmbientSettings } from "@keelson/core";
import { type StackFile, handoff, readStackFile, watchedSettings } from "@keelson/program";
import { findCommand } from "../../../runner/src/commands";
import { watchForFailures } from "../../../runner/src/failures";
import { settingsFor } from "../../../runner/src/program-settings";
import { earlyFlags, normalized, planFormat } from "./arguments";
import { holdOutput } from "./clean-output";
import { quotesSecret, reportCrash } from "./crash";

const NEVER_RAN =
  'The program never called run(), so nothing was done. End it with run({ name: "…" }), or start it with `npx keelson <command> <file>`.';

const IMPORTS_RUN = /\brun\b[^{}]*\}\s*(from|=\s*require\()\s*["']keelson["']|\.run\(\s*\{\s*(name|outputs)\b/;

/**
 * Whether a main script looks like a program. One may print or fail before its first declaration, and only its text
 * can tell that early: ts-node's code reads the export `run` no sooner than it calls it.
 */
function importsRun(file: string): boolean {
  try {
    return IMPORTS_RUN.test(readFileSync(file, "utf8"));
  } catch {
    return false;
  }
}

/** The settings of a main script that asks before `run` has parsed the command line in full. */
function settingsFromArguments(args: string[], programFile: string | undefined): Settings {
  const { stack, config } = earlyFlags(args);
  let file: StackFile | undefined;
  const flags = { stack, config, omitSecrets: args.includes("--omit-secrets") };
  return settingsFor(findCommand(args[0]), programFile, flags, () => (file ??= readStackFile(stack, programFile)));
}

function watchProgram(args: string[]): void {
  if (handoff.started) return;
  watchForFailures();
  const letOut = holdOutput(args);
  handoff.stopHoldingOutput = () => letOut("stderr");
  // A script that drives a Stack may have commands of the same names, and what it prints is its own affair.
  let embeds = false;
  subscribe("keelson:embedded", () => {
    embeds = true;
    letOut("stdout");
  });
  const fail = (error: unknown): never => {
    letOut("stderr");
    return reportCrash(error, args);
  };

  process.on("uncaughtExceptionMonitor", (error) => {
    if (process.listenerCount("uncaughtException") > 0) return;
    // Any other error is best shown by Node itself, with its stack trace.
    if (
      KeelsonError.isInstance(error) ||
      quotesSecret(error) ||
      ((args.includes("--json") || planFormat(args)) && !embeds)
    )
      fail(error);
  });
  process.once("beforeExit", () => {
    if (!handoff.started && ambientGraph().declarations.length > 0) fail(new KeelsonError(NEVER_RAN));
  });
}

/**
 * Lets a script that is started with a command read its config, and fail well, before it gets to `run`. A script that
 * only imports Keelson is left alone.
 */
export function watchMainScript(): void {
  const args = normalized(process.argv.slice(2));
  const script = process.argv[1];
  provideAmbientSettings(() => watchedSettings(settingsFromArguments(args, script)));
  if (!findCommand(args[0])?.program) return;
  if (script && importsRun(script)) watchProgram(args);
  else onAmbientUse(() => watchProgram(args));
}
