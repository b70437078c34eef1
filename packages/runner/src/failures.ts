import { types } from "node:util";
import { type Graph, KeelsonError, formatLocation, locationIn, maskedErrorMessage } from "@keelson/core";
import { handoff, programRecord } from "@keelson/program";
import type { Mask } from "./launch-failure";

export function programError(error: unknown, file: string, mask: Mask, { running = false } = {}): KeelsonError {
  if (KeelsonError.isInstance(error)) return error;
  const location = locationIn((error as Error | undefined)?.stack);
  const [firstLines] = mask(maskedErrorMessage(error), { foreign: true }).split("\nRequire stack:");
  const when = running ? " during the run" : ", so nothing was changed";
  const place = location ? formatLocation(location) : file;
  return new KeelsonError(`The program failed${when} (${place}): ${firstLines!.trim()}`, { cause: error });
}

/** Hands an uncaught error to the run whose program threw it. Returns false if there is no such run. */
export function forwardUncaught(error: unknown): boolean {
  const { onUncaught } = programRecord();
  onUncaught?.(error);
  return onUncaught !== undefined;
}

/** Records the failures that a program survives, since its own handlers catch them. */
export function watchForFailures(): void {
  if (handoff.watchesFailures) return;
  handoff.watchesFailures = true;
  process.on("uncaughtExceptionMonitor", (error) => programRecord().uncaught.push(error));
  process.on("unhandledRejection", (error) => {
    programRecord().uncaught.push(error);
    // This listener alone must not stop Node from treating the rejection as an uncaught exception.
    if (!forwardUncaught(error) && process.listenerCount("unhandledRejection") === 1) throw error;
  });
  // `main().catch(console.error)` leaves no other trace.
  for (const method of ["error", "warn", "log"] as const) {
    const print = console[method];
    console[method] = (...values: unknown[]) => {
      programRecord().logged ??= values.find(types.isNativeError);
      print(...values);
    };
  }
}

/** Throws if the program has failed in a way that didn't end it. */
export function checkNoFailure(graph: Graph, file: string, mask: Mask): void {
  const { uncaught } = programRecord(graph);
  if (uncaught.length > 0) throw programError(uncaught[0], file, mask);
  if (process.exitCode && Number(process.exitCode) !== 0)
    throw new KeelsonError(
      `The program has set process.exitCode to ${process.exitCode}, so it has failed, and nothing was changed.`,
    );
}

/** Throws if the program has caught an error and logged it. */
export function checkNoneLogged(graph: Graph, file: string): void {
  const { logged } = programRecord(graph);
  if (!logged) return;
  const location = locationIn(logged.stack);
  throw new KeelsonError(
    `The program has logged an Error (${location ? formatLocation(location) : file}), and so may have stopped half way. ` +
      "If that error is harmless, log its message instead.",
  );
}
