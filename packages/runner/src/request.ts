import type { Exemption } from "@keelson/program";
import type { RunOptions, StackEvent, Step } from "../../engine/src/public";
import type { CommandName } from "./commands";
import type { Flags } from "./flags";

/** The flags of a command line, or the options of a `Stack` and its method. */
export interface RequestOptions
  extends Omit<Flags, keyof RunOptions>, Omit<RunOptions, "signal" | "confirm" | "targets"> {
  keepRevisions?: number | undefined;
  exemptions?: Exemption[] | undefined;
}

/** One command on one stack. It is plain data, so that it can be sent to another process. */
export interface RunRequest {
  command: CommandName;
  /** The program's file or folder. A stack that is known only by its name has none. */
  file?: string | undefined;
  operands?: readonly (string | number | undefined)[] | undefined;
  options: RequestOptions;
  /** The folder that the paths among the options are relative to. @default the working directory */
  base?: string | undefined;
  /** Whether a person will be asked before anything is deleted. */
  mayAsk?: boolean | undefined;
}

/** The caller's side of a run. Secrets are masked in all that it is told. */
export interface RunListener {
  /** Aborting the signal stops the run, which saves its state and unlocks. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: StackEvent) => void) | undefined;
  /** Told of what happens before the engine starts, such as the wait for a busy program. */
  onNotice?: ((text: string) => void) | undefined;
  /** With the option `logs`: told of each line that a pod prints while the run waits for it. */
  onPodLog?: ((line: { source: string; text: string }) => void) | undefined;
  /** In a preview: told where each resource is declared, by its URN. Finding that out takes time. */
  onLocations?: ((locations: Record<string, string>) => void) | undefined;
  confirm?: ((steps: Step[]) => boolean | Promise<boolean>) | undefined;
}
