import type { StepEvent } from "@keelson/engine";
import truncate from "cli-truncate";
import type { Colors } from "../terminal";
import { type Activity, type InFlight, doing, endLine, problemText } from "./activity";
import { type Frame, LiveScreen } from "./live-screen";
import { elapsed } from "./messages";
import type { Progress } from "./plain-progress";
import { stepTitle } from "./blocks";
import { wrapFor } from "./wrap";

/** In a longer run, a step that succeeds is only counted. */
const LISTED_STEPS = 60;
const BAR = 8;

/** A run's progress, with a live line for each step in flight. */
export class LiveProgress implements Progress {
  private readonly screen: LiveScreen;
  private warning: string | undefined;

  constructor(
    private readonly activity: Activity,
    private readonly stream: NodeJS.WriteStream,
    private readonly colors: Colors,
  ) {
    this.screen = new LiveScreen(stream, (frame) => this.render(frame));
  }

  step(event: StepEvent): void {
    const milliseconds = this.activity.note(event);
    const listed = event.state === "failed" || (event.state === "done" && this.activity.total <= LISTED_STEPS);
    if (listed) this.print(endLine(event, milliseconds, this.colors));
  }

  print(text: string, { warning = false } = {}): void {
    if (warning) this.warning = text.split("\n")[0];
    this.screen.print(text);
  }

  stop(): void {
    this.screen.stop();
  }

  private renderRows({ event, since }: InFlight, nameWidth: number, spinner: string): string[] {
    const { dim, cyan, yellow } = this.colors;
    const name = truncate(stepTitle(event.step), nameWidth, { position: "middle" }).padEnd(nameWidth);
    if (since === undefined) return [dim(`· ${name}  ${doing(event)}`)];
    const { done = 0, total = 0 } = event.progress ?? {};
    const filled = Math.min(BAR, Math.floor((BAR * done) / total));
    const bar = total > 0 ? `${cyan("█".repeat(filled))}${dim("░".repeat(BAR - filled))} ` : "";
    const trouble = problemText(event);
    const time = dim(elapsed(Date.now() - since).padStart(6));
    return [
      `${cyan(spinner)} ${name} ${time}  ${bar}${doing(event)}`,
      ...(trouble ? this.troubleRows(trouble).map(yellow) : []),
    ];
  }

  /** The cause tends to come last in such a message, so it gets a second row before it is cut. */
  private troubleRows(trouble: string): string[] {
    const columns = (this.stream.columns || 80) - 1;
    const [first, ...rest] = wrapFor({ isTTY: true, columns }, `    ${trouble}`).split("\n");
    return rest.length > 0 ? [first!, `      ${rest.map((row) => row.trim()).join(" ")}`] : [first!];
  }

  private render({ columns, room, spinner }: Frame): string[] {
    const all = this.activity.mostTelling();
    const nameWidth = Math.min(
      Math.floor(columns * 0.42),
      Math.max(0, ...all.slice(0, room).map(({ event }) => stepTitle(event.step).length)),
    );
    const rows: string[] = [];
    let shown = 0;
    for (; shown < all.length && rows.length < room; shown++)
      rows.push(...this.renderRows(all[shown]!, nameWidth, spinner));
    const more = all.length > shown ? [this.colors.dim(`  and ${all.length - shown} more`)] : [];
    return [
      ...rows.slice(0, room),
      ...more,
      ...(this.warning ? [this.warning] : []),
      this.colors.bold(this.activity.tally()),
    ];
  }
}
