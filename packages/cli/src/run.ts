import { KeelsonError, currentGraph } from "@keelson/core";
import { type RunArgs, handoff, programRecord } from "@keelson/program";
import { normalized } from "./launch/arguments";
import { keepOutputClean } from "./launch/clean-output";
import { watchMainScript } from "./launch/main-script";

export type { RunArgs };

/**
 * Ends a program: reads the command line, and previews, deploys or destroys what the program has declared.
 * @example
 * run({ name: "shop", outputs: { ip: web.spec.clusterIP } });
 */
export function run(args: RunArgs): void {
  if (typeof args?.name !== "string") throw new KeelsonError('run() needs the program\'s name: run({ name: "shop" }).');
  // A unit test has imported the program.
  if (currentGraph().mocked) return;
  const record = programRecord();
  if (record.runArgs)
    throw new KeelsonError("run() was called twice. A program is one stack: drive several with the Stack class.");
  record.runArgs = args;
  if (handoff.started) return;
  handoff.started = true;
  handoff.stopHoldingOutput?.();
  keepOutputClean(normalized(process.argv.slice(2)));
  void import("./main").then(({ main }) =>
    main(process.argv.slice(2), { file: process.argv[1] ?? "stack.ts", ...args }),
  );
}

if (!handoff.hooked) {
  handoff.hooked = true;
  watchMainScript();
}
