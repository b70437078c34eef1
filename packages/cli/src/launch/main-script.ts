import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { KeelsonError, type Settings, ambientGraph, onAmbientUse, provideAmbientSettings } from "@keelson/core";
import { type StackFile, handoff, programSettings, readStackFile, watchedSettings } from "@keelson/program";
import { PROGRAM_COMMANDS, earlyFlags, normalized, planFormat } from "./arguments";
import { holdOutput } from "./clean-output";
import { quotesSecret, reportCrash } from "./crash";
import { watchForFailures } from "./failures";

const NEVER_RAN =
  'The program never called run(), so nothing was done. End it with run({ name: "…" }), or start it with `npx keelson <command> <file>`.';

const IMPORTS_RUN = /\brun\b[^{}]*\}\s*(from|=\s*require\()\s*["']keelson["']|\.run\(\s*\{\s*(name|outputs)\b/;

/** A program may print or fail before its first declaration. Only its text can tell that early that it is one. */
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
  return programSettings(
    { command: args[0], stack, config, programFile, omitSecrets: args.includes("--omit-secrets") },
    () => (file ??= readStackFile(stack, programFile)),
  );
}

function watchProgram(args: string[]): void {
  if (handoff.started || handoff.releaseOutput) return;
  watchForFailures();
  const release = holdOutput(args);
  handoff.releaseOutput = () => release("stderr");
  // A script that drives a Stack may have commands of the same names, and what it prints is its own affair.
  let embeds = false;
  subscribe("keelson:embedded", () => {
    embeds = true;
    release("stdout");
  });
  const fail = (error: unknown): never => {
    release("stderr");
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
    if (!handoff.called && !handoff.started && ambientGraph().declarations.length > 0)
      fail(new KeelsonError(NEVER_RAN));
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
  if (!PROGRAM_COMMANDS.includes(args[0] ?? "")) return;
  if (script && importsRun(script)) watchProgram(args);
  else onAmbientUse(() => watchProgram(args));
}
