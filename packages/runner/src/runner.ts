import { type ChildProcess, fork } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { errorMessage } from "@keelson/core";
import { attempt } from "@keelson/program";
import type { Result, StackEvent, Step } from "../../engine/src/public";
import type { Input } from "./inputs";
import { CUT_SHORT, INTERRUPTED, failedResult } from "./launch-failure";
import { type Envelope, GRACE, INPUTS_FD, type Order, type Reply } from "./protocol";
import type { Among, LoadFacts, MemberResult, RunListener, RunRequest } from "./request";

export interface RunnerOptions {
  /** The programs' working directory. @default this process's */
  directory?: string | undefined;
  /** @default this process's */
  env?: NodeJS.ProcessEnv | undefined;
  /** Where the programs' own printing goes, which is not masked. With `none`, they get no standard input either. */
  output: "inherit" | "stderr" | "none";
  /** Lets the process hold any number of programs, and not just one. */
  shared?: boolean | undefined;
  /** The script of the process, for a caller that is not part of the build. */
  script?: string | undefined;
}

/** A stack whose program has run in a `Runner`. */
export interface RemoteStack {
  /** Set if the stack could not be loaded. `execute` then resolves to this too. */
  failure?: Result | undefined;
  /** Absent if the process has ended meanwhile. */
  facts?: LoadFacts | undefined;
  /**
   * Runs the request's command, once.
   * @param among what has become known of the other stacks since the request was made
   */
  execute(listener: RunListener, among?: Partial<Among>): Promise<MemberResult>;
}

const STDIO = { inherit: [0, 1, 2], stderr: [0, 2, 2], none: ["ignore", "ignore", "ignore"] } as const;

const KILLED =
  "Interrupted. The program did not stop, so its process was killed. Run the command again to finish the work.";

type Ending = Extract<Reply, { type: "loaded" | "result" }>;

/** What the runner knows of one run. */
interface Run {
  identity: { name?: string | undefined; stack?: string | undefined };
  listener: RunListener;
  /** By id. A listener knows a step by its identity, and sees its outcome on it. */
  steps: Map<string, Step>;
  /** A listener's fault must not end a run between two writes, so it becomes a warning in the result. */
  listenerErrors: Set<string>;
  settle(ending: Ending): void;
}

function addListenerErrors({ warnings, diagnostics }: Result, messages: ReadonlySet<string>): void {
  for (const message of messages) {
    warnings.push(message);
    diagnostics.push({ severity: "warning", code: "listener", message });
  }
}

/**
 * A child process that runs programs, so that nothing of them lingers in this one. It can be stopped whatever they do.
 * No method rejects: a failure is a result that is not `ok`.
 */
export class Runner {
  private readonly child: ChildProcess;
  /** The runs that are being loaded or executed. */
  private readonly runs = new Map<number, Run>();
  private readonly inputListeners = new Map<number, RunListener["onInput"]>();
  private readonly closed: Promise<void>;
  private lastId = 0;
  /** Why the process has ended, or is about to. */
  private end: { message: string; code?: "interrupted" } | undefined;
  private isClosed = false;

  constructor(private readonly options: RunnerOptions) {
    this.child = fork(options.script ?? path.join(__dirname, "runner.js"), {
      cwd: options.directory,
      env: options.env,
      // The caller's loader and debugger are not for the programs.
      execArgv: [],
      serialization: "advanced",
      stdio: [...STDIO[options.output], "ipc", "pipe"],
    });
    const inputs = this.child.stdio?.[INPUTS_FD] as Readable | undefined;
    if (inputs)
      createInterface(inputs)
        .on("line", (line) => this.receiveInput(line))
        .on("error", () => {});
    this.child.on("message", (message: Envelope | null) => message?.keelson && this.receive(message.keelson));
    this.child.on("error", ({ message }) => (this.end ??= { message: `The program can't be started: ${message}` }));
    this.closed = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        this.end ??= {
          message: signal
            ? `The program's process was ended by ${signal}.`
            : `${CUT_SHORT}${code ? ` Its exit code was ${code}.` : ""}`,
        };
        this.isClosed = true;
        for (const run of this.runs.values()) this.abandon(run);
        resolve();
      });
    });
  }

  /** Whether the process has ended, so that any further run would fail. */
  get hasEnded(): boolean {
    return this.isClosed;
  }

  /** Has the process load the compiler and the catalogue, for a caller that has time to spare. */
  preload(): void {
    this.send({ type: "preload" });
  }

  /** Runs a stack's program. Aborting the signal meanwhile ends the process at once, with all its runs. */
  async load(
    request: RunRequest,
    { signal, onNotice, onInput }: Pick<RunListener, "signal" | "onNotice" | "onInput"> = {},
  ): Promise<RemoteStack> {
    const id = ++this.lastId;
    const { name, stack } = request.options;
    this.inputListeners.set(id, onInput);
    const sharesProcess = this.options.shared ?? false;
    const loaded = await this.exchange(
      { type: "load", id, request, sharesProcess, reportsInputs: onInput !== undefined },
      { name, stack },
      { signal, onNotice },
    );
    if (loaded.type === "result") return { failure: loaded.result, execute: async () => loaded.result };
    const { facts, failure } = loaded;
    return {
      facts,
      failure,
      execute: async (listener, among) => {
        if (failure) return failure;
        const listeners = (Object.keys(listener) as (keyof RunListener)[]).filter((key) => listener[key]);
        const ended = await this.exchange(
          { type: "execute", id, listeners, among },
          { name: facts.name, stack: loaded.stack },
          listener,
        );
        return (ended as { result: MemberResult }).result;
      },
    };
  }

  /** Loads and executes one stack, and then ends the process. */
  async run(request: RunRequest, listener: RunListener): Promise<Result> {
    try {
      return await (await this.load(request, listener)).execute(listener);
    } finally {
      await this.close();
    }
  }

  /** Ends the process. Runs that are under way save their state first. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.kill(KILLED), GRACE);
    this.send({ type: "close" });
    await this.closed;
    clearTimeout(timer);
  }

  private kill(message: string): void {
    this.end ??= { message, code: "interrupted" };
    this.child.kill("SIGKILL");
  }

  private send(order: Order): void {
    // A process that has gone is dealt with when it closes.
    if (this.child.connected) this.child.send(order, () => {});
  }

  private abandon({ identity, settle }: Run): void {
    settle({ type: "result", result: failedResult(this.end!.message, identity, this.end!.code) });
  }

  /** Sends an order, and resolves to the reply that ends it. */
  private async exchange(
    order: Extract<Order, { type: "load" | "execute" }>,
    identity: Run["identity"],
    listener: RunListener,
  ): Promise<Ending> {
    const { id } = order;
    const { signal } = listener;
    if (signal?.aborted) return { type: "result", result: failedResult(INTERRUPTED, identity, "interrupted") };
    let timer: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      // A program that is still loading holds no lock, and has written nothing.
      if (order.type === "load") return this.kill(INTERRUPTED);
      this.send({ type: "cancel", id });
      timer = setTimeout(() => this.kill(KILLED), GRACE);
    };
    const listenerErrors = new Set<string>();
    try {
      const ending = await new Promise<Ending>((settle) => {
        const run: Run = { identity, listener, steps: new Map(), listenerErrors, settle };
        if (this.isClosed) return this.abandon(run);
        this.runs.set(id, run);
        signal?.addEventListener("abort", cancel);
        this.send(order);
      });
      if (ending.type === "result") addListenerErrors(ending.result, listenerErrors);
      return ending;
    } finally {
      this.runs.delete(id);
      signal?.removeEventListener("abort", cancel);
      clearTimeout(timer);
    }
  }

  private receiveInput(line: string): void {
    // A process that is killed may leave half a line.
    const report = attempt(() => JSON.parse(line) as { id: number; input: Input });
    if (report) this.inputListeners.get(report.id)?.(report.input);
  }

  private receive(reply: NonNullable<Envelope["keelson"]>): void {
    const run = this.runs.get(reply.id);
    if (!run) return;
    if (reply.type === "loaded" || reply.type === "result") return run.settle(reply);
    void this.notify(run, reply);
  }

  private async notify(run: Run, reply: Exclude<Reply, Ending> & { id: number }): Promise<void> {
    const { listener, steps } = run;
    const known = (step: Step): Step => {
      if (step.op) steps.set(step.id, step);
      return Object.assign(steps.get(step.id)!, step);
    };
    if (reply.type === "confirm") {
      const ask = async (): Promise<{ agreed: boolean }> => ({
        agreed: Boolean(await listener.confirm!(reply.steps.map(known))),
      });
      const answer = await ask().catch((error: unknown) => ({ agreed: false, error: errorMessage(error) }));
      return this.send({ type: "answer", id: reply.id, ...answer });
    }
    const event = reply.type === "onEvent" ? (reply.value as StackEvent) : undefined;
    if (event?.type === "plan") event.steps = event.steps.map(known);
    if (event?.type === "step") event.step = known(event.step);
    try {
      await (listener[reply.type] as ((value: unknown) => unknown) | undefined)?.(reply.value);
    } catch (error) {
      run.listenerErrors.add(`The ${reply.type} listener threw: ${errorMessage(error)}`);
    }
  }
}
