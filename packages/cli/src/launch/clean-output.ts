/** Whether standard output is going to be a document, a manifest or a value that another program reads. */
function isForMachines(args: readonly string[]): boolean {
  return args.includes("--json") || args.includes("--format") || ["render", "graph", "output"].includes(args[0] ?? "");
}

/** Sends what the program prints to standard error, where it can't spoil such output. */
export function keepOutputClean(args: readonly string[]): void {
  if (isForMachines(args)) console.log = console.info = console.debug = console.error;
}
