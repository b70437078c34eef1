import { type RunArgs } from "@keelson/program";
import type { Terminal } from "./terminal";

/** What every command is given. */
export interface Context {
  terminal: Terminal;
  /** The command line, without the program that was started. */
  args: readonly string[];
  /** How the user starts a command, for help and remedies: `keelson` or `npx ts-node stack.ts`. */
  invocation: string;
  /** The program, when it is the main script and has called `run`. */
  script?: (RunArgs & { file: string }) | undefined;
  /** What follows `--` in `exec`. */
  remoteCommand: string[];
  exitCode: number;
}
