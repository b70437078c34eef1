import type { Graph } from "@keelson/core";

/** A program that has run to its end. */
export interface Finished {
  graph: Graph;
  outputs: unknown;
  /** Its file, unless it is a function. */
  file?: string | undefined;
  /** Warnings that hold only once all its callbacks have run. */
  lateWarnings?: (() => string[]) | undefined;
  /** A warning for the case that the stack has no state yet. */
  ifNew?: string | undefined;
  /** Whether Pulumi could have deployed this program, and the user has not said whether it has. */
  isPulumi?: boolean | undefined;
  /** Resolves to the reason, if there is one, to doubt that it has declared all that it means to. */
  stillBusy?: (() => Promise<string | undefined>) | undefined;
}
