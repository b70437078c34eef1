import { findCommand } from "../../../runner/src/commands";

/** Whether standard output is going to be a document, a manifest or a value that another program reads. */
function isForMachines(args: readonly string[]): boolean {
  return args.some((arg) => /^--(json|format)(=|$)/.test(arg)) || findCommand(args[0])?.printsData === true;
}

/** Sends what the program logs to standard error, where it can't spoil such output. */
export function keepOutputClean(args: readonly string[]): void {
  if (isForMachines(args)) console.log = console.info = console.debug = console.error;
}

/** Hands all that is written to standard output to `take`, until the returned function is called. */
function intercept(take: (chunk: string | Uint8Array) => void): () => void {
  const { write } = process.stdout;
  process.stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    take(chunk);
    const written = rest.at(-1);
    if (typeof written === "function") process.nextTick(written);
    return true;
  };
  return () => void (process.stdout.write = write);
}

/** While the program loads, even what it writes past the console goes to standard error. */
export async function divertingOutput<T>(args: readonly string[], load: () => Promise<T>): Promise<T> {
  const restore = isForMachines(args) ? intercept((chunk) => process.stderr.write(chunk)) : undefined;
  return load().finally(restore);
}

/**
 * Holds back a script's standard output until it is known whose it is: ours if the script calls `run`, its own if it
 * embeds a Stack or just ends. Returns the function that lets it out; only the first call counts.
 */
export function holdOutput(args: readonly string[]): (to: "stdout" | "stderr") => void {
  if (!isForMachines(args)) return () => {};
  const held: Buffer[] = [];
  const restore = intercept((chunk) => held.push(Buffer.from(chunk)));
  let isOver = false;
  const letOut = (to: "stdout" | "stderr"): void => {
    if (isOver) return;
    isOver = true;
    restore();
    if (held.length > 0) process[to].write(Buffer.concat(held));
  };
  process.once("exit", () => letOut("stdout"));
  return letOut;
}
