import { visible } from "@keelson/core";
import type { PendingEvent, StackEvent, Step } from "@keelson/engine";
import type { Flags } from "@keelson/runner";
import { type Terminal, colorsFor, isInteractive } from "../terminal";
import { Activity } from "./activity";
import type { Layout } from "./changes";
import { warningLine } from "./messages";
import { PlainProgress, type Progress } from "./plain-progress";
import { renderPlan } from "./plan";
import { wrapFor } from "./wrap";

type Live = typeof import("./live-progress").LiveProgress;

/** The steps of earlier stages that have not ended, and that the next plan doesn't have again. */
function unfinished(earlier: readonly Step[], next: readonly Step[]): Step[] {
  const again = new Set(next.map(({ id }) => id));
  return earlier.filter(({ id, op, outcome }) => !outcome && op !== "same" && op !== "delete" && !again.has(id));
}

function stageHeading(stage: number, awaited: number, { bold, dim }: Layout["colors"]): string {
  return bold(`Stage ${stage}`) + (awaited > 0 ? dim(` (${awaited} written so far, and awaited at the end)`) : "");
}

export const layoutFor = (stream: NodeJS.WriteStream, { full = false }: Flags): Layout => ({
  colors: colorsFor(stream),
  width: (stream.isTTY && stream.columns) || 120,
  full,
});

export const requestLine = ({ method, url, status, milliseconds }: Extract<StackEvent, { type: "request" }>): string =>
  `${method} ${visible(url)} ${status ?? "no answer"} ${Math.round(milliseconds)}ms`;

/** Turns a run's events into what the user sees while it lasts. */
export class Display {
  readonly layout: Layout;
  /** The kubeconfig context of the run. */
  context: string | undefined;
  /** Whether the run got as far as writing. */
  applied = false;
  /** What the latest plan leaves for a later stage. */
  pending: readonly PendingEvent[] = [];
  private steps: readonly Step[] = [];
  /** The steps of earlier stages whose objects are written, and are awaited in the last. */
  private awaited: readonly Step[] = [];
  private progress: Progress | undefined;
  private failed = false;
  private atGap = true;

  private constructor(
    private readonly terminal: Terminal,
    private readonly stream: NodeJS.WriteStream,
    private readonly flags: Flags,
    private readonly live: Live | undefined,
  ) {
    this.layout = layoutFor(stream, flags);
  }

  /** @param aside standard output is kept for a document or a value, so all else goes to standard error */
  static async open(terminal: Terminal, flags: Flags, aside: boolean): Promise<Display> {
    const stream = aside ? process.stderr : process.stdout;
    const live = isInteractive(stream) && !flags.verbose ? (await import("./live-progress")).LiveProgress : undefined;
    return new Display(terminal, stream, flags, live);
  }

  /** Leaves an empty line, unless there is one already. */
  gap(): void {
    if (!this.atGap) this.print("");
  }

  paragraph(text: string): void {
    this.gap();
    this.print(text);
  }

  /** Prints a paragraph of values. The values are not wrapped, so that they can be copied. */
  values(text: string): void {
    this.gap();
    this.stream.write(`${text}\n`);
    this.printed();
  }

  /** Takes note of something that was printed past this display. */
  printed(): void {
    this.atGap = false;
  }

  print(text: string): void {
    this.atGap = text === "" || text.endsWith("\n");
    const wrapped = wrapFor(this.stream, text);
    if (this.progress) this.progress.print(wrapped);
    else this.stream.write(`${wrapped}\n`);
  }

  readonly onEvent = (event: StackEvent): void => {
    const { colors } = this.layout;
    switch (event.type) {
      case "start":
        this.context = event.context;
        return this.print(
          `${colors.bold(`${event.name}/${event.stack}`)} on context ${visible(JSON.stringify(event.context))}\n`,
        );
      case "plan":
        this.stop();
        this.awaited = event.stage > 1 ? unfinished([...this.awaited, ...this.steps], event.steps) : [];
        [this.steps, this.pending] = [event.steps, event.pending];
        // A plan with errors lacks steps, and "No changes" would be a lie. A document holds the plan itself.
        if ((this.failed && event.steps.every(({ op }) => op === "same")) || this.flags.format) return;
        if (this.flags.json && !process.stdin.isTTY) return;
        if (event.stage > 1) this.paragraph(stageHeading(event.stage, this.awaited.length, colors));
        return this.paragraph(renderPlan(event.steps, event.summary, this.layout, event.pending, event.outputChanges));
      case "apply":
        return this.startProgress();
      case "step":
        if (event.state === "done" || event.state === "failed") this.printed();
        return this.progress?.step(event);
      case "message":
        return this.message(event.severity, event.message);
      case "request":
        if (this.flags.verbose) this.terminal.err(requestLine(event));
    }
  };

  stop(): void {
    this.progress?.stop();
    this.progress = undefined;
  }

  private startProgress(): void {
    const { live: Live, stream, layout } = this;
    const activity = new Activity([...this.awaited, ...this.steps]);
    this.gap();
    this.applied = true;
    this.progress = Live
      ? new Live(activity, stream, layout.colors)
      : new PlainProgress(activity, (text) => stream.write(`${text}\n`), layout.colors);
  }

  /** Errors are kept for the end, where they are read. */
  private message(severity: "debug" | "info" | "warning" | "error", message: string): void {
    if (severity === "debug" && !this.flags.verbose) return;
    if (severity === "warning") this.printed();
    if (severity === "error") this.failed = true;
    else if (severity !== "warning") this.print(message);
    else if (this.live && this.progress && process.stderr.isTTY)
      this.progress.print(wrapFor(this.stream, warningLine(message, this.layout.colors)), { warning: true });
    else this.terminal.err(warningLine(message, colorsFor(process.stderr)));
  }
}
