import { type Graph, currentGraph } from "@keelson/core";

/** What a program tells `run`. */
export interface RunArgs {
  /** The program's name. With the environment that `--stack` names, it identifies the stack, so keep it the same. */
  name: string;
  /** Values to print after `up` and to store for `output` and other stacks. They may hold Outputs. */
  outputs?: unknown;
}

/** @internal What one program has done, apart from declaring resources. */
export interface ProgramRecord {
  runArgs?: RunArgs;
  /** What the program has thrown without catching. */
  uncaught: unknown[];
  /** The first error that the program has logged. */
  logged?: Error | undefined;
  /** Told of an uncaught error, in place of ending the process there and then. */
  onUncaught?: ((error: unknown) => void) | undefined;
}

interface Handoff {
  records?: WeakMap<Graph, ProgramRecord>;
  /** Whether a command or a runner has taken over the process. */
  started?: boolean;
  /** Whether a copy of Keelson has looked at the main script's arguments, or none is to. */
  hooked?: boolean;
  watchesFailures?: boolean;
  /** Set while the compiler is at work. It lists folders that the program has nothing to do with. */
  isCompiling?: boolean;
  /** Ends the holding back of the main script's output, once the command line takes over. */
  stopHoldingOutput?: () => void;
}

const KEY = Symbol.for("keelson.handoff.v1");

/** @internal What all copies of Keelson in a process share, since a library may import a copy of its own. */
export const handoff: Handoff = ((globalThis as { [KEY]?: Handoff })[KEY] ??= {});

/** @internal The record of a program. The default is the program that the running code is part of. */
export function programRecord(graph = currentGraph()): ProgramRecord {
  const records = (handoff.records ??= new WeakMap());
  if (!records.has(graph)) records.set(graph, { uncaught: [] });
  return records.get(graph)!;
}
