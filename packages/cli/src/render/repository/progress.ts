import { plural, visible } from "@keelson/core";
import type { Result, StackEvent, Step } from "@keelson/engine";
import type { Phase, ProgramStack } from "@keelson/repository";
import type { Colors } from "../../terminal";
import { Activity, doing, problemText } from "../activity";
import { stepTitle } from "../blocks";
import { type Frame, LiveScreen } from "../live-screen";
import { elapsed } from "../messages";
import { PlainProgress } from "../plain-progress";
import { renderOutcome } from "../results";

const HEADINGS: Record<Phase, string> = {
  plan: "Planning",
  move: "Moving from",
  apply: "Applying",
  prune: "Pruning",
  inspect: "Looking at",
};

/** A stack that has started, and has not ended. */
interface Running {
  since: number;
  steps: readonly Step[];
  activity?: Activity;
  log?: PlainProgress | undefined;
}

/** One phase of a command on several stacks: a live line for each on a terminal, and else a log with each line's stack. */
export class PhaseProgress {
  private readonly running = new Map<ProgramStack, Running>();
  private readonly ended = new Set<ProgramStack>();
  private readonly started = Date.now();
  private screen: LiveScreen | undefined;

  constructor(
    private readonly phase: Phase,
    private readonly count: number,
    private readonly output: { stream: NodeJS.WriteStream; colors: Colors; isLive: boolean },
  ) {
    this.resume();
  }

  /** Whether the phase changes the cluster. */
  get writes(): boolean {
    return this.phase !== "plan" && this.phase !== "inspect";
  }

  onEvent(stack: ProgramStack, event: StackEvent): void {
    if (event.type === "start") this.running.set(stack, { since: Date.now(), steps: [] });
    const own = this.running.get(stack);
    if (!own || !this.writes) return;
    if (event.type === "plan") own.steps = event.steps;
    if (event.type === "apply") {
      own.log?.stop();
      own.activity = new Activity(own.steps);
      const write = (text: string): void => this.print(text.replace(/^/gm, `${visible(stack.title)} | `));
      own.log = this.output.isLive ? undefined : new PlainProgress(own.activity, write, this.output.colors);
    }
    if (event.type !== "step") return;
    if (own.log) own.log.step(event);
    else own.activity?.note(event);
  }

  onResult(stack: ProgramStack, result: Result): void {
    const { colors } = this.output;
    const own = this.running.get(stack);
    own?.log?.stop();
    this.running.delete(stack);
    this.ended.add(stack);
    if (!this.writes) return;
    const isSkipped = result.diagnostics.some(({ code }) => code === "skipped");
    const sign = result.ok ? colors.green("✓") : isSkipped ? colors.dim("-") : colors.red("✗");
    const text = isSkipped ? "Skipped" : renderOutcome(result, Date.now() - (own?.since ?? Date.now()), colors);
    this.print(`${sign} ${visible(stack.title)}  ${text}`);
  }

  print(text: string): void {
    if (this.screen) this.screen.print(text);
    else this.output.stream.write(`${text}\n`);
  }

  /** Takes the live lines away, as for a question. */
  pause(): void {
    this.screen?.stop();
    this.screen = undefined;
  }

  resume(): void {
    if (this.output.isLive) this.screen ??= new LiveScreen(this.output.stream, (frame) => this.render(frame));
  }

  private render({ room, spinner }: Frame): string[] {
    const { bold, cyan, dim, yellow } = this.output.colors;
    const all = [...this.running].map(([stack, own]) => ({
      title: visible(stack.title),
      ...own,
      first: own.activity?.mostTelling()[0]?.event,
    }));
    const shown = this.writes
      ? all.sort((a, b) => Number(!a.first?.problem) - Number(!b.first?.problem)).slice(0, room)
      : [];
    const width = Math.max(0, ...shown.map(({ title }) => title.length));
    const rows = shown.map(({ title, since, activity, first }) => {
      const trouble = first && problemText(first);
      const step = first ? `  ${stepTitle(first.step)}: ${trouble ? yellow(trouble) : doing(first)}` : "";
      return `${cyan(spinner)} ${title.padEnd(width)} ${dim(elapsed(Date.now() - since).padStart(6))}  ${activity ? `${activity.finished}/${activity.total}${step}` : "planning"}`;
    });
    const more = this.writes && all.length > shown.length ? [dim(`  and ${all.length - shown.length} more`)] : [];
    return [
      ...rows,
      ...more,
      bold(
        `${HEADINGS[this.phase]} ${plural(this.count, "stack")}: ${this.ended.size} done, ${elapsed(Date.now() - this.started)}`,
      ),
    ];
  }
}
