import { availableParallelism } from "node:os";
import type { StackEvent } from "@keelson/engine";
import {
  type Among,
  type Flags,
  type MemberResult,
  type RemoteStack,
  type RunListener,
  type RunRequest,
  Runner,
} from "@keelson/runner";
import pLimit from "p-limit";
import type { Program } from "./programs";
import { interruptedResult } from "./results";
import type { ProgramStack } from "./stacks";

/** What to do with a stack. */
export interface Task extends Pick<RunRequest, "command" | "move"> {
  among?: Omit<Among, "directory">;
  /** The flags that differ from the command line's. */
  flags?: Flags;
}

/** Carries out a stack's task, once. */
export type Start = (
  among?: Omit<Among, "directory">,
  listener?: Pick<RunListener, "confirm">,
) => Promise<MemberResult>;

interface Listener extends Pick<RunListener, "signal" | "onNotice" | "onPodLog" | "onInput"> {
  onEvent(stack: ProgramStack, event: StackEvent): void;
}

/** The flags that the command on all stacks deals with itself. */
const NOT_PASSED_ON: Flags = {
  all: undefined,
  affected: undefined,
  plan: undefined,
  savePlan: undefined,
  expectNoChanges: undefined,
};

/** Runs programs in one shared process, and gives a process of its own to each that can't run there. */
export class Hosts {
  private shared: Runner | undefined;
  private readonly isolated = new Set<Program>();
  /** Loading takes the processor, where the rest of a run mostly waits. */
  private readonly isolatedLoads = pLimit(availableParallelism());

  constructor(
    private readonly setup: {
      repository: { root: string };
      flags: Flags;
      base: string;
      mayAsk: boolean;
      isSilent?: boolean | undefined;
    },
    private readonly listener: Listener,
  ) {}

  /** Starts the shared process ahead of its first program. */
  start(): Runner {
    if (this.shared?.hasEnded) this.shared = undefined;
    return (this.shared ??= this.startRunner(this.setup.repository.root, true));
  }

  /** Runs the stacks' programs. No stack may be executing meanwhile, since a program has ended only when its process is idle. */
  async load(
    stacks: readonly ProgramStack[],
    taskOf: (stack: ProgramStack) => Task,
  ): Promise<Map<ProgramStack, Start>> {
    const starts = new Map<ProgramStack, Start>();
    const queue = [...stacks];
    let inProcess: ProgramStack[] = [];
    for (const stack of queue) {
      const task = taskOf(stack);
      starts.set(stack, (among, listener) =>
        this.runAlone(stack, { ...task, among: { ...task.among, ...among } }, listener),
      );
      if (this.isolated.has(stack.program) || this.listener.signal?.aborted) continue;
      const remote = await this.loadIn(this.start(), stack, task);
      if (!remote.failure && !remote.facts?.hasSpoiltProcess) {
        starts.set(stack, (among, listener) => this.execute(remote, stack, among, listener));
        inProcess.push(stack);
        continue;
      }
      // A failure here may be due to the other programs, so only that in a process of its own counts.
      this.isolated.add(stack.program);
      if (remote.facts?.hasSpoiltProcess === false) continue;
      await this.close();
      queue.push(...inProcess);
      inProcess = [];
    }
    return starts;
  }

  /** Runs a program only to learn its name. */
  async learnName(stack: ProgramStack, task: Task): Promise<void> {
    await this.load([stack], () => task);
    if (!this.isolated.has(stack.program)) return;
    const runner = this.startRunner(stack.program.directory, false);
    await this.loadIn(runner, stack, task).finally(() => runner.close());
  }

  async close(): Promise<void> {
    await this.shared?.close();
    this.shared = undefined;
  }

  private startRunner(directory: string, shared: boolean): Runner {
    return new Runner({ directory, shared, output: this.setup.isSilent ? "none" : "stderr" });
  }

  private async loadIn(
    runner: Runner,
    stack: ProgramStack,
    { among, flags: own, ...task }: Task,
  ): Promise<RemoteStack> {
    const { flags, base, mayAsk } = this.setup;
    const { file, directory } = stack.program;
    const config = [...(flags.config ?? []), ...stack.config];
    const options = { ...flags, ...NOT_PASSED_ON, ...own, config, stack: stack.stack };
    const remote = await runner.load(
      { ...task, file, base, mayAsk, options, among: { ...among, directory } },
      this.listener,
    );
    stack.facts = remote.facts;
    stack.program.name = remote.facts?.name ?? stack.program.name;
    return remote;
  }

  private async runAlone(stack: ProgramStack, task: Task, listener: Parameters<Start>[1]): Promise<MemberResult> {
    let runner: Runner | undefined;
    const load = async (): Promise<RemoteStack | undefined> => {
      if (this.listener.signal?.aborted) return undefined;
      runner = this.startRunner(stack.program.directory, false);
      return this.loadIn(runner, stack, task);
    };
    try {
      const remote = await this.isolatedLoads(load);
      return remote ? await this.execute(remote, stack, undefined, listener) : interruptedResult(stack);
    } finally {
      await runner?.close();
    }
  }

  private execute(
    remote: RemoteStack,
    stack: ProgramStack,
    among: Parameters<Start>[0],
    own: Parameters<Start>[1],
  ): Promise<MemberResult> {
    const { signal, onNotice, onPodLog } = this.listener;
    const onEvent = (event: StackEvent): void => {
      if (event.type === "start") stack.details = { context: event.context, stateNamespace: event.stateNamespace };
      if (event.type === "plan") stack.details.pending = event.pending;
      this.listener.onEvent(stack, event);
    };
    const onLocations: RunListener["onLocations"] =
      this.setup.flags.format === "html" ? (found) => (stack.details.locations = found) : undefined;
    return remote.execute({ signal, onNotice, onPodLog, onEvent, onLocations, ...own }, among);
  }
}
