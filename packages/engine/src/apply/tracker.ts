import type { RequestOptions } from "@keelson/cluster";
import { messageOf } from "@keelson/core";
import type { Step, StepEvent } from "../events";
import { Skipped, type Subject } from "../run/report";
import type { Session } from "../run/session";
import type { Lock } from "../state/lock";

/** Tells of one resource's progress, and sends its writes. An unchanged one stays silent unless it has to be waited for. */
export class Tracker {
  private last = "";

  constructor(
    private readonly session: Session,
    private readonly lock: Lock,
    private readonly steps: readonly Step[],
    readonly subject: Subject,
  ) {}

  readonly write = <T>(
    action: (request: RequestOptions) => Promise<T>,
    timeout = this.session.limits.timeout,
  ): Promise<T> => {
    const { limit, signal, report } = this.session;
    return limit(async () => {
      signal.throwIfAborted();
      await this.lock.held();
      this.emit({ state: "started" });
      return action({
        signal,
        // Even a short timeout for readiness leaves a write the time to get past a hiccup.
        retryUntil: Date.now() + Math.max(timeout, 5_000),
        onWarning: (text) => report.warn(report.clean(text), this.subject),
        onRetry: (error) => this.waiting("retrying", undefined, messageOf(error)),
      });
    });
  };

  readonly waiting = (message: string, progress?: StepEvent["progress"], problem?: string): void => {
    const key = `${message}\n${problem}`;
    if (key === this.last) return;
    const { report } = this.session;
    this.emit({
      state: "waiting",
      message: report.clean(message),
      ...(progress && { progress }),
      ...(problem && { problem: report.clean(problem) }),
    });
    this.last = key;
  };

  blocked(by: string): void {
    if (this.steps[0]?.op !== "same") this.emit({ state: "blocked", message: `after ${by}` });
  }

  done(): void {
    this.end("done");
  }

  /** Reports a failure, unless it only follows from another or from an interruption. */
  failed(error: unknown): void {
    const { signal, report } = this.session;
    const skipped = error instanceof Skipped || signal.aborted;
    this.end(skipped ? "skipped" : "failed");
    if (!skipped) report.fail(error, this.subject);
  }

  private end(outcome: NonNullable<Step["outcome"]>): void {
    for (const step of this.steps) {
      const silent = step.op === "same" && outcome !== "failed" && !this.last;
      if (!silent && !step.outcome) this.session.report.emit({ type: "step", step, state: (step.outcome = outcome) });
    }
  }

  private emit(event: Omit<StepEvent, "type" | "step">): void {
    const step = this.steps.find(({ outcome }) => !outcome);
    this.last = event.state;
    if (step) this.session.report.emit({ type: "step", step, ...event });
  }
}
