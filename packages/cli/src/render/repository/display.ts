import { plural, visible } from "@keelson/core";
import { type Result, type StackEvent, type Step, summarizeSteps } from "@keelson/engine";
import type { Outcome, Phase, ProgramStack } from "@keelson/repository";
import type { Flags } from "@keelson/runner";
import { type Terminal, colorsFor, isInteractive } from "../../terminal";
import type { Layout } from "../changes";
import { layoutFor, requestLine } from "../display";
import { warningLine } from "../messages";
import { renderPlan } from "../plan";
import { wrapFor } from "../wrap";
import { labelled, merge, renderStackTable } from "./merged";
import { PhaseProgress } from "./progress";

/** Turns the events of a command on several stacks into what the user sees while it lasts. */
export class RepositoryDisplay {
  readonly layout: Layout;
  /** When the first write began, if one has. */
  appliedSince: number | undefined;
  private readonly stream: NodeJS.WriteStream;
  private readonly warned = new Set<string>();
  private progress: PhaseProgress | undefined;

  /** @param aside standard output is kept for a document, so all else goes to standard error */
  constructor(
    private readonly terminal: Terminal,
    private readonly flags: Flags,
    aside: boolean,
  ) {
    this.stream = aside ? process.stderr : process.stdout;
    this.layout = { ...layoutFor(this.stream, flags), byDanger: true };
  }

  print(text: string): void {
    const wrapped = wrapFor(this.stream, text);
    if (this.progress) this.progress.print(wrapped);
    else this.stream.write(`${wrapped}\n`);
  }

  /** Prints to standard error, above the live lines. Many programs may have the same note, each time that they run. */
  readonly onNotice = (text: string): void => {
    if (text.startsWith("note: ") && this.warned.has(text)) return;
    this.warned.add(text);
    this.progress?.pause();
    this.terminal.err(text);
    this.progress?.resume();
  };

  /** Prints the warnings that have not been printed yet. A stack's real run repeats those of its review. */
  warn(warnings: readonly string[]): void {
    for (const text of warnings.filter((one) => !this.warned.has(one))) {
      this.warned.add(text);
      this.onNotice(warningLine(this.terminal.clean(text), colorsFor(process.stderr)));
    }
  }

  readonly onPhase = (phase: Phase, stacks: readonly ProgramStack[]): void => {
    this.stop();
    const { stream, layout } = this;
    this.progress = new PhaseProgress(phase, stacks.length, {
      stream,
      colors: layout.colors,
      isLive: isInteractive(stream) && !this.flags.verbose,
    });
    if (!this.progress.writes) return;
    this.appliedSince ??= Date.now();
    this.print(phase === "prune" ? "\nPruning what other stacks have let go of:" : "");
  };

  readonly onEvent = (stack: ProgramStack, event: StackEvent): void => {
    if (event.type === "request") return this.terminal.err(`${visible(stack.title)} | ${requestLine(event)}`);
    if (event.type !== "message") return this.progress?.onEvent(stack, event);
    // A plan that is made again may not have the messages of the one before.
    if (!this.progress?.writes) return;
    if (event.severity === "warning") this.warn([`${stack.title}: ${event.message}`]);
    else if (event.severity === "info" || (event.severity === "debug" && this.flags.verbose))
      this.print(`${visible(stack.title)} | ${event.message}`);
  };

  readonly onResult = (stack: ProgramStack, result: Result): void => this.progress?.onResult(stack, result);

  readonly onPlan = (outcome: Outcome): void => {
    this.stop();
    const { flags, layout } = this;
    if (outcome.stacks.length === 0) return;
    const { stack, context, steps, summary, pendingEvents, outputChanges, warnings, ok } = merge(outcome);
    this.print(
      `${layout.colors.bold(`${plural(outcome.stacks.length, "stack")} (${stack})`)}${context ? ` on context ${visible(JSON.stringify(context))}` : ""}\n`,
    );
    this.warn(warnings);
    // A plan with errors lacks steps, and "No changes" would be a lie. A document holds the plan itself.
    if ((!ok && steps.every(({ op }) => op === "same")) || flags.format || (flags.json && !process.stdin.isTTY)) return;
    const lines = renderPlan(steps, summary, layout, pendingEvents, outputChanges).split("\n");
    this.print(
      [...lines.slice(0, -1), ...renderStackTable(outcome.stacks, layout.colors), "", lines.at(-1)].join("\n"),
    );
  };

  /** Shows the steps that a stack has come to need beyond its plan, and keeps the terminal still for the question. */
  async askAbout(steps: readonly Step[], stack: ProgramStack, ask: () => Promise<boolean>): Promise<boolean> {
    this.progress?.pause();
    const plan = renderPlan(
      steps.map((step) => labelled(step, stack)),
      summarizeSteps(steps),
      this.layout,
    );
    this.print(
      `\n${this.layout.colors.bold(`${visible(stack.title)} has steps that the plan could not show:`)}\n${plan}`,
    );
    return ask().finally(() => this.progress?.resume());
  }

  stop(): void {
    this.progress?.pause();
    this.progress = undefined;
  }
}
