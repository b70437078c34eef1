import { setMaxListeners } from "node:events";
import type { Result, StackEvent, Step } from "@keelson/engine";
import type { Flags, RunListener } from "@keelson/runner";
import { Hosts } from "./hosts";
import type { Repository } from "./programs";
import type { ProgramStack } from "./stacks";

/** What is happening to the stacks. */
export type Phase = "plan" | "move" | "apply" | "prune" | "inspect";

/** How a command on several stacks has gone, or what its plan is. */
export interface Outcome {
  /** In the order in which they are deployed. Each has its result. */
  stacks: ProgramStack[];
  /** What is about no single stack. */
  warnings: string[];
  errors: string[];
  /** Set if the only thing wrong is that changes were found. */
  hasUnexpectedChanges?: boolean;
}

/** The caller's side of a command on several stacks. */
export interface RepositoryListener {
  signal: AbortSignal;
  onNotice(text: string): void;
  onPhase(phase: Phase, stacks: readonly ProgramStack[]): void;
  onEvent(stack: ProgramStack, event: StackEvent): void;
  /** Told of each stack as its run of the current phase ends. */
  onResult(stack: ProgramStack, result: Result): void;
  onPodLog?: RunListener["onPodLog"];
  onInput?: RunListener["onInput"];
  /** Told of the plan of all the stacks, before anything is written. */
  onPlan(outcome: Outcome): void;
  /** @param stack set if that stack has come to need steps which the plan did not show */
  confirm(steps: readonly Step[], stack?: ProgramStack): Promise<boolean>;
}

export interface RepositoryRequest {
  repository: Repository;
  /** The flags of the command line, with absolute paths. */
  flags: Flags;
  /** The folder in which the command was typed. */
  base: string;
  /** Whether a person confirms the plan. */
  mayAsk: boolean;
  /** Whether what the programs print is dropped. @default it goes to standard error */
  isSilent?: boolean | undefined;
}

/** One command on several stacks. */
export interface Command extends RepositoryRequest {
  listener: RepositoryListener;
  hosts: Hosts;
}

/** Runs a command, and then ends the processes that its programs ran in. */
export async function withCommand<T>(
  request: RepositoryRequest,
  listener: RepositoryListener,
  action: (command: Command) => Promise<T>,
): Promise<T> {
  setMaxListeners(0, listener.signal);
  const hosts = new Hosts(request, listener);
  try {
    return await action({ ...request, listener, hosts });
  } finally {
    await hosts.close();
  }
}

export const hasFailed = ({ stacks, errors }: Outcome): boolean =>
  errors.length > 0 || stacks.some(({ result }) => !result?.ok);
