import { type PolicyOptions, policiesFor } from "./policy-options";
import { KeelsonError, type Redactor } from "@keelson/core";
import { type StackProgram, announceEmbedding, checkNothingOutside, runProgram } from "@keelson/program";
import { flagName } from "./flags";
import type { Result } from "./model/events";
import type { DiffResult, RevisionSummary } from "./model/revision-summary";
import type { RunOptions, StackSettings } from "./model/settings";
import type { Invocation } from "./operations/command";
import { unlessAborted } from "./session/stopping";
import { checkOptions } from "./stack-options";

/** What a Stack is made from. */
export interface StackOptions extends StackSettings, PolicyOptions {
  /** Declares the resources, and returns the outputs. It may be async, and runs anew for each command. */
  program?: StackProgram;
  /** What `Config` reads. No file and no environment variable is consulted. */
  config?: Record<string, unknown>;
  /** The path of a `keelson.lock`, which remote charts and files must then match. @default none */
  lockFile?: string;
}

// The engine is loaded on first use, so that a program which only declares resources starts fast.
const operations = (): Promise<typeof import("./operations")> => import("./operations");

/**
 * A stack, driven from code. It prints nothing and never exits the process, and several can run at once. Each method
 * resolves to what `--json` would print: a failure is `ok: false` with `errors`, not an exception.
 */
export class Stack {
  constructor(private readonly options: StackOptions) {
    announceEmbedding();
  }

  /** Plans against the live cluster, and writes nothing. */
  async preview(options: RunOptions = {}): Promise<Result> {
    return (await operations()).preview(this.invocation("preview", options));
  }

  /** Makes the cluster match the program, and waits until everything is ready. It asks nobody, unless given `confirm`. */
  async up(options: RunOptions = {}): Promise<Result> {
    return (await operations()).up(this.invocation("up", options));
  }

  /** Deletes all the stack's objects, and then its state. Of the program it needs only the providers. */
  async destroy(options: RunOptions = {}): Promise<Result> {
    return (await operations()).destroy(this.invocation("destroy", options));
  }

  /** Reads the outputs that the last `up` stored, into the result's `outputs`. */
  async outputs(options: Pick<RunOptions, "showSecrets" | "signal"> = {}): Promise<Result> {
    return (await operations()).outputs(this.invocation("outputs", options));
  }

  /** Gives each object's `health` and drift as a step. The result is not `ok` if one is unhealthy. */
  async status(
    options: Pick<RunOptions, "showSecrets" | "signal" | "targets" | "exclude" | "verify"> = {},
  ): Promise<Result> {
    return (await operations()).status(this.invocation("status", options));
  }

  /** Lists the stored revisions, oldest first. */
  async revisions(): Promise<Result & { revisions: RevisionSummary[] }> {
    return (await operations()).revisions(this.invocation("revisions", {}));
  }

  /** What changed from one revision to another; or in one, by default the latest. */
  async diff(
    first?: number,
    second?: number,
    options: Pick<RunOptions, "showSecrets" | "signal"> = {},
  ): Promise<DiffResult> {
    return (await operations()).diff(this.invocation("diff", options), first, second);
  }

  /** Returns to a stored revision: by default, the last good one before the latest run. It reruns no Job or hook. */
  async rollback(revision?: number, options: RunOptions = {}): Promise<Result> {
    return (await operations()).rollback(this.invocation("rollback", options), revision);
  }

  /** Drops objects from the stack and gives them up. It deletes nothing. With `toHelm`, charts become Helm's releases. */
  async forget(
    targets: string[],
    {
      toHelm,
      ...options
    }: Pick<RunOptions, "signal" | "lockTimeout" | "confirm" | "moved"> & { toHelm?: boolean } = {},
  ): Promise<Result> {
    return (await operations()).forget(this.invocation("forget", options), targets, { toHelm });
  }

  private invocation(method: string, options: RunOptions): Invocation {
    const { program, ...settings } = this.options;
    const interrupted = (): Error => new KeelsonError("Interrupted. Nothing was changed.");
    const signal = options.signal ?? settings.signal;
    const dryRun = method === "preview" || method === "status";
    const run = (program: StackProgram) => (redactor: Redactor) => {
      checkNothingOutside(settings);
      return unlessAborted(runProgram({ ...settings, program }, dryRun, redactor), signal, interrupted);
    };
    const load = program && !["outputs", "revisions", "diff"].includes(method) ? run(program) : undefined;
    // A command asks for its policies before all else, and reports a failure there in its result.
    const policies = async (): ReturnType<typeof policiesFor> => {
      checkOptions(method, this.options, options);
      return dryRun || method === "up" ? policiesFor(this.options) : undefined;
    };
    const plansProgram = load && (dryRun || method === "up");
    const expectedNamespace = plansProgram ? undefined : settings.namespace;
    return { settings, options, load, policies, expectedNamespace, nameOption: flagName };
  }
}
