import type { KubeObject } from "@keelson/cluster";
import type { Problem } from "@keelson/readiness";
import { formatDuration } from "../../model/durations";
import { option } from "../../model/errors";
import type { Session } from "../../session/session";

/** Most waits are over before this, and never cost the watches on pods and events. */
const LOOK_CLOSER_AFTER = 900;
const LOOK_EVERY = 450;
/** A container without a probe counts as ready between its crashes. Once one has crashed, readiness must last so long. */
const STEADY_AFTER_CRASH = 3_000;
/** A container that has not got ready in this time may be waiting for something. */
const STALLED_AFTER = 10_000;

/** The clock of one wait for readiness: when to look for problems, when to believe success, and when to give up. */
export class ReadinessDeadline {
  /** The problems that the last look found, gravest first. */
  problems: Problem[] = [];
  private readonly started = Date.now();
  private nextLook = this.started + LOOK_CLOSER_AFTER;
  private furthest = 0;
  private advancedAt = this.started;
  /**
   * When the first problem that may heal was seen. It is never reset, since a crash loop seems to heal at each
   * restart.
   */
  private troubledSince = Infinity;
  private crashed = false;
  /** Since when the object's controller has reported an error. */
  private failingSince = Infinity;
  private readySince: number | undefined;

  constructor(
    private readonly limits: Session["limits"],
    private readonly timeout: number,
    private readonly findProblems: (object: KubeObject) => Problem[],
  ) {}

  /** Takes note of an object that is not ready. Returns whether it has come further than ever before. */
  look(object: KubeObject, done = 0): boolean {
    const now = Date.now();
    this.readySince = undefined;
    if (now >= this.nextLook) [this.problems, this.nextLook] = [this.findProblems(object), now + LOOK_EVERY];
    if (this.has("healable")) this.troubledSince = Math.min(this.troubledSince, now);
    this.crashed ||= this.problems.some(({ severity, log }) => severity === "healable" && log);
    const advanced = done > this.furthest;
    this.furthest = Math.max(this.furthest, done);
    if (advanced) this.advancedAt = now;
    return advanced;
  }

  noteFailing(isFailing: boolean): void {
    this.failingSince = isFailing ? Math.min(this.failingSince, Date.now()) : Infinity;
  }

  /** Takes note that the object is ready. Returns whether that can be believed yet. */
  trustsReadiness(): boolean {
    this.readySince ??= Date.now();
    return !this.crashed || Date.now() - this.readySince >= STEADY_AFTER_CRASH;
  }

  /** The problem of a container that runs, or lacks its configuration, and has been getting nowhere for a while. */
  stall(): Problem | undefined {
    if (Date.now() - this.advancedAt < Math.min(STALLED_AFTER, this.limits.patience / 2)) return undefined;
    return this.problems.find(
      ({ log, message, severity }) => log || (severity === "healable" && /Config|FailedMount/.test(message)),
    );
  }

  /** @param progressAt when anything in the stack last got further */
  reasonToGiveUp(progressAt: number): string | undefined {
    const { limits, timeout } = this;
    const now = Date.now();
    if (this.has("final")) return "It can't become ready";
    const troubledSince = Math.min(this.has("healable") ? this.troubledSince : Infinity, this.failingSince);
    if (now - Math.max(troubledSince, progressAt) >= limits.patience)
      return `It is not ready, and nothing has made progress for ${formatDuration(limits.patience)} (${option("patience")})`;
    if (now - this.started < timeout) return undefined;
    const setting = timeout === limits.timeout ? option("timeout") : "customTimeouts";
    return `It timed out: not ready after ${formatDuration(timeout)} (${setting})`;
  }

  private has(severity: Problem["severity"]): boolean {
    return this.problems.some((problem) => problem.severity === severity);
  }
}
