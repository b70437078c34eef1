import type { RequestOptions } from "@keelson/cluster";
import { errorMessage } from "@keelson/core";
import { Skipped, type Subject } from "../../model/errors";
import type { Step, StepEvent } from "../../model/events";
import type { Session } from "../../session/session";
import type { Lock } from "../../state/lock";

/** Tells of one resource's progress, and sends its writes. An unchanged one stays silent unless it has to be waited for. */
export class Tracker {
  private last = "";
  /** How many of the resource's steps have ended. */
  private ended = 0;

  constructor(
    private readonly session: Session,
    private readonly lock: Lock,
    private readonly steps: readonly Step[],
    readonly subject: Subject,
    private readonly isSequence: boolean,
  ) {}

  write<T>(action: (request: RequestOptions) => Promise<T>, timeout = this.session.limits.timeout): Promise<T> {
    const { limit, signal, report } = this.session;
    return limit(async () => {
      signal.throwIfAborted();
      await this.lock.held();
      this.emit({ state: "started" });
      return action({
        signal,
        // Even a short timeout for readiness leaves a write the time to get past a hiccup.
        retryUntil: Date.now() + Math.max(timeout, 5_000),
        onWarning: (text) => report.warn("server-warning", this.subject, report.clean(text)),
        onRetry: (error) => this.waiting("retrying", undefined, errorMessage(error)),
      });
    });
  }

  waiting(message: string, progress?: StepEvent["progress"], problem?: string): void {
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
  }

  blocked(by: string): void {
    if (this.steps[0]?.op !== "same") this.emit({ state: "blocked", message: `after ${by}` });
  }

  endStep(): void {
    this.last = "done";
    this.endNext("done");
  }

  done(): void {
    this.end("done");
  }

  /** Reports a failure, unless it only follows from another or from an interruption. */
  failed(error: unknown): void {
    const { signal, report } = this.session;
    const skipped = error instanceof Skipped || signal.aborted;
    // In a sequence, the steps after the failed one were never begun.
    if (!skipped && this.isSequence) this.endNext("failed");
    this.end(skipped || this.isSequence ? "skipped" : "failed");
    if (!skipped) report.fail(error, this.subject);
  }

  private end(outcome: NonNullable<Step["outcome"]>): void {
    while (this.ended < this.steps.length) this.endNext(outcome);
  }

  private endNext(state: NonNullable<Step["outcome"]>): void {
    const step = this.steps[this.ended++];
    // An executor may have ended a later step out of turn.
    if (
      step &&
      !this.session.report.shownStep(step.id)?.outcome &&
      (step.op !== "same" || state === "failed" || this.last)
    )
      this.session.report.progress(step.id, { state });
  }

  private emit(event: Omit<StepEvent, "type" | "step">): void {
    const step = this.steps[this.ended];
    this.last = event.state;
    if (step) this.session.report.progress(step.id, event);
  }
}
