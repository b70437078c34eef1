import type { Step, StepEvent } from "@keelson/engine";
import type { Colors } from "../terminal";
import { type Activity, doing, endLine, problemText } from "./activity";
import { stepTitle } from "./blocks";

/** A view of a run in progress. */
export interface Progress {
  step(event: StepEvent): void;
  /** Prints something that stays, above whatever is being redrawn. */
  print(text: string, options?: { warning?: boolean }): void;
  stop(): void;
}

/** CI systems end a job that stays silent for long. */
const HEARTBEAT = 15_000;
/** A wait is mentioned once it has lasted this long, and a change in it no more often. */
const CALM = 2_000;
/** How long the lines of finished steps are gathered, to be written together. */
const GATHER = 50;

/** Progress as lines that are only ever appended, for logs. */
export class PlainProgress implements Progress {
  private readonly said = new Map<Step, string>();
  private readonly timer: NodeJS.Timeout;
  private readonly unwritten: string[] = [];
  private printedAt = Date.now();

  constructor(
    private readonly activity: Activity,
    private readonly write: (text: string) => void,
    private readonly colors: Colors,
  ) {
    this.timer = setInterval(() => this.tick(), CALM).unref();
  }

  step(event: StepEvent): void {
    const milliseconds = this.activity.note(event);
    if (event.state === "done" || event.state === "failed") this.printSoon(endLine(event, milliseconds, this.colors));
    else if (event.problem) this.mention(event);
  }

  print(text: string): void {
    this.unwritten.push(text);
    this.flush();
  }

  stop(): void {
    clearInterval(this.timer);
    this.flush();
  }

  /** A write for each of thousands of lines would take a tenth of the run. */
  private printSoon(line: string): void {
    if (this.unwritten.push(line) === 1) setTimeout(() => this.flush(), GATHER).unref();
  }

  private flush(): void {
    if (this.unwritten.length === 0) return;
    this.printedAt = Date.now();
    this.write(this.unwritten.splice(0).join("\n"));
  }

  private mention(event: StepEvent): void {
    const trouble = problemText(event);
    const line = `… ${stepTitle(event.step)}: ${doing(event)}${trouble ? `; ${this.colors.yellow(trouble)}` : ""}`;
    if (this.said.get(event.step) !== line) this.print(line);
    this.said.set(event.step, line);
  }

  private tick(): void {
    const waiting = this.activity.mostTelling().filter(({ event }) => event.state === "waiting");
    for (const { event } of waiting.slice(0, 5)) this.mention(event);
    if (Date.now() - this.printedAt < HEARTBEAT) return;
    const names = waiting.slice(0, 3).map(({ event }) => `${stepTitle(event.step)} (${doing(event)})`);
    const more = waiting.length > names.length ? ` and ${waiting.length - names.length} more` : "";
    this.print(
      `… still working: ${this.activity.tally()}${names.length ? `; waiting for ${names.join(", ")}${more}` : ""}`,
    );
  }
}
