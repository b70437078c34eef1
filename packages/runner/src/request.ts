import type { MoveRequest, Review, ReviewRequest, Upstream } from "@keelson/engine";
import type { Exemption, Reconcile } from "@keelson/program";
import type { RunOptions, StackEvent, Step } from "../../engine/src/public";
import type { CommandName } from "./commands";
import type { FileTrace } from "./file-trace";
import type { Flags } from "./flags";
import type { Rendered } from "./offline/rendered";
import type { Input } from "./inputs";

/** The flags of a command line, or the options of a `Stack` and its method. */
export interface RequestOptions
  extends Omit<Flags, keyof RunOptions>, Omit<RunOptions, "signal" | "confirm" | "targets" | "failOn"> {
  keepRevisions?: number | undefined;
  reconcile?: Reconcile | undefined;
  /** The command line gives any text, which the engine checks. */
  failOn?: string[] | undefined;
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
  /** Set if the stack is one of several in a command. */
  among?: Among | undefined;
  /** For `move` and `rename`. */
  move?: MoveRequest | undefined;
}

/** What a command on several stacks adds to one stack's request. */
export interface Among {
  /** The program's working directory, also in a process that it shares. */
  directory: string;
  upstream?: Upstream | undefined;
  /** Set to plan only, in place of the command's usual operation. */
  review?: ReviewRequest | undefined;
  /** For `status`: set to measure drift against the last good revision, and not against the program. */
  byRevision?: boolean | undefined;
  /** Whether to note which files the program reads. */
  tracesFiles?: boolean | undefined;
}

/** What is known of a stack once its program has run, or has failed. */
export interface LoadFacts {
  name: string | undefined;
  /** The stacks that its StackReferences name in plain text, each as `name/stack`. */
  sources: string[];
  /** The digest of the program's code. */
  code: string | undefined;
  /** Whether it awaits an output that the source's plan can't tell yet. */
  isPending: boolean;
  /** Whether it has left a shared process unfit for other programs. */
  hasSpoiltProcess: boolean;
}

/** The result of one of several stacks, with what the command on all of them needs to know. */
export interface MemberResult extends Review {
  /** The config keys that the program has asked for. */
  askedKeys?: string[] | undefined;
  files?: FileTrace | undefined;
  /** After `check`: how many objects were checked. */
  checked?: number | undefined;
  rendered?: Rendered | undefined;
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
  /** Told of each path that the program depends on, as it comes to it. A `Runner` does that. */
  onInput?: ((input: Input) => void) | undefined;
  confirm?: ((steps: Step[]) => boolean | Promise<boolean>) | undefined;
}
