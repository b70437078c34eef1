import type { Graph } from "@keelson/core";

/** A program that has run to its end, with all that it has declared. */
export interface LoadedProgram {
  graph: Graph;
  outputs: unknown;
  /** The program's file. A program that is a function has none. */
  file?: string | undefined;
  /** Returns the warnings that hold only once all the program's callbacks have run. */
  lateWarnings?: (() => string[]) | undefined;
  /** A warning for the case that the stack has no state yet. */
  ifNew?: string | undefined;
  /** Whether Pulumi could have deployed this program, and the user has not said whether it has. */
  isPulumi?: boolean | undefined;
  /** Resolves to a warning if the program is still at work, and so may not have declared everything. */
  stillBusy?: (() => Promise<string | undefined>) | undefined;
}
