import type { Step, StepEvent } from "@keelson/engine";
import type { Colors } from "../terminal";
import { elapsed } from "./messages";
import { stepTitle } from "./blocks";
import { pastTense } from "./plan";

export interface InFlight {
  event: StepEvent;
  /** When the step's own work began. */
  since: number | undefined;
}

const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, " ");

/** What is known of a run in progress, built up from its events. */
export class Activity {
  readonly started = Date.now();
  readonly inFlight = new Map<Step, InFlight>();
  total: number;
  finished = 0;
  failed = 0;

  constructor(steps: readonly Step[]) {
    this.total = steps.filter(({ op }) => op !== "same").length;
    // Pruning comes last, and the engine says nothing of it until then.
    const pruned = steps.filter(({ op }) => op === "delete");
    if (pruned.length === steps.length) return;
    for (const step of pruned) this.note({ type: "step", step, state: "blocked", message: "after the rest is ready" });
  }

  /** Returns how long the step has been at work. */
  note(event: StepEvent): number {
    const { step, state } = event;
    const known = this.inFlight.get(step);
    const since = known?.since ?? (state === "blocked" ? undefined : Date.now());
    // An unchanged object joins the count only if it has to be waited for.
    if (!known && step.op === "same") this.total++;
    if (state === "done" || state === "failed" || state === "skipped") {
      this.inFlight.delete(step);
      this.finished += Number(state === "done");
      this.failed += Number(state === "failed");
    } else this.inFlight.set(step, { event, since });
    return Date.now() - (since ?? Date.now());
  }

  /** The steps in flight: first those in trouble, then those at work (the oldest first), then the blocked ones. */
  mostTelling(): InFlight[] {
    const rank = ({ event }: InFlight): number =>
      event.problem ? 0 : event.state === "waiting" ? 1 : event.state === "started" ? 2 : 3;
    return [...this.inFlight.values()].sort((a, b) => rank(a) - rank(b) || (a.since ?? 0) - (b.since ?? 0));
  }

  tally(): string {
    return `${this.finished}/${this.total} done${this.failed ? `, ${this.failed} failed` : ""}, ${elapsed(Date.now() - this.started)}`;
  }
}

const DOING = { create: "creating", update: "updating", replace: "replacing", delete: "deleting", same: "waiting" };

/** What a step is doing or waiting for. */
export function doing({ step, message }: StepEvent): string {
  return oneLine(message ?? DOING[step.op]);
}

export function problemText({ problem }: StepEvent): string | undefined {
  return problem && oneLine(problem);
}

/** The line that a step leaves behind when it ends. */
export function endLine({ step, state }: StepEvent, milliseconds: number, colors: Colors): string {
  const time = milliseconds >= 1_000 ? colors.dim(` (${elapsed(milliseconds)})`) : "";
  return state === "failed"
    ? `${colors.red("✗")} ${stepTitle(step)} ${colors.red("failed")}${time}`
    : `${colors.green("✓")} ${stepTitle(step)} ${pastTense(step)}${time}`;
}
