import { announceEmbedding } from "@keelson/program";
import type { DiffResult, Repair, Result, RevisionSummary, RunOptions } from "../../engine/src/public";
import type { DirectoryRunOptions, DirectoryStackOptions, StackOptions } from "./stack-options";
import type { MethodCall } from "./stack-runs";

/**
 * A stack, driven from code. It prints nothing and never exits the process, and several can run at once. Each method
 * resolves to what `--json` would print: a failure is `ok: false` with `errors`, not an exception.
 */
export class Stack {
  constructor(private readonly options: StackOptions | DirectoryStackOptions) {
    announceEmbedding();
  }

  /** Plans against the live cluster, and writes nothing. */
  async preview(options: DirectoryRunOptions = {}): Promise<Result> {
    return this.call({ command: "preview", options });
  }

  /** Makes the cluster match the program, and waits until everything is ready. It asks nobody, unless given `confirm`. */
  async up(options: DirectoryRunOptions = {}): Promise<Result> {
    return this.call({ command: "up", options });
  }

  /** Deletes all the stack's objects, and then its state. Of the program it needs only the providers. */
  async destroy(options: DirectoryRunOptions = {}): Promise<Result> {
    return this.call({ command: "destroy", options });
  }

  /** Reads the outputs that the last `up` stored, into the result's `outputs`. */
  async outputs(options: Pick<RunOptions, "showSecrets" | "signal"> = {}): Promise<Result> {
    return this.call({ command: "output", options });
  }

  /** Gives each object's `health` and drift as a step. The result is not `ok` if one is unhealthy. */
  async status(
    options: Pick<
      DirectoryRunOptions,
      "showSecrets" | "signal" | "targets" | "exclude" | "verify" | "programTimeout" | "failOn" | "expiringWithin"
    > = {},
  ): Promise<Result> {
    return this.call({ command: "status", options });
  }

  /** Lists the stored revisions and the controller's repairs, each oldest first. */
  async revisions(): Promise<Result & { revisions: RevisionSummary[]; repairs: Repair[] }> {
    return this.call({ command: "revisions", options: {} });
  }

  /** What changed from one revision to another; or in one, by default the latest. */
  async diff(
    first?: number,
    second?: number,
    options: Pick<RunOptions, "showSecrets" | "signal"> = {},
  ): Promise<DiffResult> {
    return this.call({ command: "diff", operands: [first, second], options });
  }

  /** Returns to a stored revision: by default, the last good one before the latest run. It reruns no Job, and of a chart's hooks only those for a rollback. */
  async rollback(revision?: number, options: DirectoryRunOptions = {}): Promise<Result> {
    return this.call({ command: "rollback", operands: [revision], options });
  }

  /** Drops objects from the stack and gives them up. It deletes nothing. With `toHelm`, charts become Helm's releases. */
  async forget(
    targets: string[],
    {
      toHelm,
      ...options
    }: Pick<RunOptions, "signal" | "lockTimeout" | "confirm" | "moved"> & { toHelm?: boolean } = {},
  ): Promise<Result> {
    return this.call({ command: "forget", operands: targets, options, own: { toHelm } });
  }

  /** Makes the stack refuse every write, the controller's too, until it is resumed. */
  async suspend(options: Pick<RunOptions, "signal" | "lockTimeout" | "message"> = {}): Promise<Result> {
    return this.call({ command: "suspend", options });
  }

  /** Ends a suspension. */
  async resume(options: Pick<RunOptions, "signal" | "lockTimeout"> = {}): Promise<Result> {
    return this.call({ command: "resume", options });
  }

  /** Leaves objects as people make them, by default for 24 hours. `up`, `rollback` and the controller go round them. */
  async hold(
    targets: string[],
    { for: period, ...options }: Pick<RunOptions, "signal" | "lockTimeout" | "message"> & { for?: string } = {},
  ): Promise<Result> {
    return this.call({ command: "hold", operands: targets, options, own: { for: period } });
  }

  /** Ends the hold on these objects early or, without targets, on all. */
  async unhold(targets: string[] = [], options: Pick<RunOptions, "signal" | "lockTimeout"> = {}): Promise<Result> {
    return this.call({ command: "unhold", operands: targets, options });
  }

  private async call<R extends Result = Result>(call: MethodCall): Promise<R> {
    // The runner is loaded on first use, so that a program which only declares resources starts fast.
    const { runDirectory, runFunction } = await import("./stack-runs");
    const { options } = this;
    return ("directory" in options ? runDirectory(options, call) : runFunction(options, call)) as Promise<R>;
  }
}
