import { readFileSync } from "node:fs";
import { KeelsonError, ambientGraph, provideAmbientSettings } from "@keelson/core";
import { PROGRAM_COMMANDS, type RunArgs, handoff } from "./launch/handoff";
import { keepOutputClean } from "./launch/clean-output";
import { reportCrash } from "./launch/crash";
import { settingsFromArguments } from "./launch/settings";

export type { RunArgs };

/**
 * Ends a program: reads the command line, and previews, deploys or destroys what the program has declared.
 * @example
 * run({ name: "shop", outputs: { ip: web.spec.clusterIP } });
 */
export function run(args: RunArgs): void {
  if (typeof args?.name !== "string") throw new KeelsonError('run() needs the program\'s name: run({ name: "shop" }).');
  if (handoff.called)
    throw new KeelsonError("run() was called twice. A program is one stack: drive several with the Stack class.");
  handoff.called = true;
  if (handoff.receive) return handoff.receive(args);
  void import("./main").then(({ main }) =>
    main(process.argv.slice(2), { file: process.argv[1] ?? "stack.ts", ...args }),
  );
}

/** A script that embeds the Stack class may have commands of the same names, and what it prints is its own affair. */
function isStackProgram(file: string | undefined): boolean {
  try {
    const source = readFileSync(file ?? "", "utf8");
    return /\brun\)?\(/.test(source) && !/\bStack\(/.test(source);
  } catch {
    return false;
  }
}

/** Lets a script that is started with a command read its config, and fail well, before it gets to `run`. */
function watchMainScript(): void {
  const args = process.argv.slice(2);
  provideAmbientSettings(() => settingsFromArguments(args, process.argv[1]));
  if (!args.some((arg) => PROGRAM_COMMANDS.includes(arg))) return;
  if (isStackProgram(process.argv[1])) keepOutputClean(args);
  process.on("uncaughtExceptionMonitor", (error) => {
    // Any other error is best shown by Node itself, with its stack trace.
    if (process.listenerCount("uncaughtException") === 0 && (KeelsonError.isInstance(error) || args.includes("--json")))
      reportCrash(error, args);
  });
  process.once("beforeExit", () => {
    if (handoff.called || handoff.receive || ambientGraph().declarations.length === 0) return;
    const message =
      'The program never called run(), so nothing was done. End it with run({ name: "…" }), or start it with `npx keelson <command> <file>`.';
    reportCrash(new KeelsonError(message), args);
  });
}

if (!handoff.hooked && !handoff.receive) {
  handoff.hooked = true;
  watchMainScript();
}
