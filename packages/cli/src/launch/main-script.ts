import { subscribe } from "node:diagnostics_channel";
import { KeelsonError, ambientGraph, provideAmbientSettings } from "@keelson/core";
import { normalized } from "./arguments";
import { holdOutput } from "./clean-output";
import { reportCrash } from "./crash";
import { PROGRAM_COMMANDS, handoff } from "./handoff";
import { settingsFromArguments } from "./settings";

const NEVER_RAN =
  'The program never called run(), so nothing was done. End it with run({ name: "…" }), or start it with `npx keelson <command> <file>`.';

/** Lets a script that is started with a command read its config, and fail well, before it gets to `run`. */
export function watchMainScript(): void {
  const args = normalized(process.argv.slice(2));
  provideAmbientSettings(() => settingsFromArguments(args, process.argv[1]));
  if (!PROGRAM_COMMANDS.includes(args[0] ?? "")) return;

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
    if (KeelsonError.isInstance(error) || (args.includes("--json") && !embeds)) fail(error);
  });
  process.once("beforeExit", () => {
    if (handoff.called || handoff.receive) return;
    if (!embeds || ambientGraph().declarations.length > 0) fail(new KeelsonError(NEVER_RAN));
  });
}
