import { processState } from "./process-state";
import { UnusableValue } from "./unusable-value";

const NEVER =
  "waits for a promise that can never settle. Settle it; or, if it waits for an Output, pass that Output itself.";

/** How long a program's promise is waited for by default, in milliseconds. */
const TIMEOUT = 600_000;
const ANNOUNCE_AFTER = 10_000;

const waiting = new Set<() => void>();

/**
 * Gives up the pending promises once Node has nothing left to do. A new turn keeps the process alive for the report.
 */
function giveUpAll(): void {
  setImmediate(() => [...waiting].forEach((giveUp) => giveUp()));
}

/**
 * Awaits a promise of the program. Left alone, one that never settles would end the process with exit code 0, or hang it.
 * @param subject what waits for it, if that is no field
 */
export function awaitProgram<T>(promise: PromiseLike<T>, subject?: string): Promise<T> {
  const graph = processState.context.getStore()?.graph ?? processState.ambient;
  const timeout = graph?.promiseTimeout ?? TIMEOUT;
  return new Promise<T>((resolve, reject) => {
    const end = (): void => {
      timers.forEach(clearTimeout);
      if (waiting.delete(giveUp) && waiting.size === 0) process.off("beforeExit", giveUpAll);
    };
    const giveUp = (problem = NEVER): void => (end(), reject(new UnusableValue(problem, [], subject)));
    const late = `waits for a promise that has not settled in ${timeout / 1000}s. Settle it, or raise --timeout.`;
    const announce = (): void => graph?.sayOnce("Waiting for a promise of the program, for as long as --timeout.");
    const timers = [setTimeout(giveUp, timeout, late).unref(), setTimeout(announce, ANNOUNCE_AFTER).unref()];
    if (waiting.size === 0) process.on("beforeExit", giveUpAll);
    waiting.add(giveUp);
    void Promise.resolve(promise).then(resolve, reject).finally(end);
  });
}
