import { KeelsonError } from "@keelson/core";
import {
  Owner,
  type Result,
  type Step,
  type Upstream,
  formatTitle,
  isDestructive,
  listSome,
  orderBreakingCycles,
} from "@keelson/engine";
import pLimit from "p-limit";
import type { Command, Phase } from "./command";
import { beyondReview } from "./consent";
import type { Task } from "./hosts";
import { toTransfer } from "./moves";
import { interruptedResult, joinResults, movedResult, named, skippedResult } from "./results";
import { type Review, allSteps, checkTotalDeletes } from "./review";
import { inOrder } from "./schedule";
import type { ProgramStack } from "./stacks";
import { type Relations, holdersContracts } from "./upstream";

/**
 * Carries out a review that has been agreed to. Each stack is planned again under its own lock, when those before it have
 * ended. No stack waits for a lock while it holds one, so two such runs can't deadlock.
 */
export class Application {
  private readonly relations: Relations;
  private readonly reviewed: Map<ProgramStack, { result: Result; code: string | undefined; hasChanges: boolean }>;
  private readonly results = new Map<ProgramStack, Result>();
  private readonly oneQuestion = pLimit(1);
  private lost: number;

  constructor(
    private readonly command: Command,
    private readonly review: Review,
  ) {
    this.relations = review.relations;
    this.reviewed = new Map(
      review.stacks.map((one) => [one, { result: one.result!, code: one.facts?.code, hasChanges: one.hasChanges }]),
    );
    this.lost = allSteps(review.stacks).filter(isDestructive).length;
  }

  async up(): Promise<void> {
    const { relations } = this;
    const { stacks } = this.review;
    // What others still rely on is pruned last, once they have let go of it.
    const waitsFor = new Map(
      stacks
        .filter(({ footprint }) => footprint?.prunable.length)
        .map((stack) => [stack, new Set(relations.holders(stack))] as const)
        .filter(([, holders]) => holders.size > 0),
    );
    const late = [...waitsFor.keys()];
    if (await this.move()) {
      await this.run(
        "apply",
        stacks,
        (stack) => relations.sources(stack),
        (stack) => ({
          command: "up",
          flags: this.isVerified(stack) ? { skipPreview: true } : {},
          among: { upstream: this.upstreamOf(stack, waitsFor.has(stack)) },
        }),
      );
      orderBreakingCycles(
        late,
        (stack) => waitsFor.get(stack) ?? [],
        (from, to) => waitsFor.get(from)!.delete(to),
      );
      const due = late.filter((stack) => this.results.get(stack)!.ok);
      await this.run(
        "prune",
        due,
        (stack) => [...waitsFor.get(stack)!],
        () => ({ command: "up" }),
      );
    }
    this.finish();
  }

  async destroy(): Promise<void> {
    const stacks = this.review.stacks.toReversed();
    await this.run(
      "apply",
      stacks,
      (stack) => this.relations.dependents.get(stack)!,
      () => ({ command: "destroy" }),
    );
    this.finish();
  }

  private finish(): void {
    for (const stack of this.review.stacks)
      stack.result = this.results.get(stack) ?? skippedResult(stack, "It was not deployed, since a move has failed.");
  }

  /** Whether the server has just accepted every object of a new stack, as it will be sent. Another dry run would tell nothing. */
  private isVerified(stack: ProgramStack): boolean {
    const { steps, pending } = this.reviewed.get(stack)!.result;
    const isAlone = !this.relations.sources(stack).some((source) => this.reviewed.get(source)!.hasChanges);
    return isAlone && pending.length === 0 && steps.every(({ op, verified }) => op === "create" && verified);
  }

  private upstreamOf(stack: ProgramStack, prunesLater: boolean): Upstream {
    const mayBringKinds = (source: ProgramStack, isDeclared: boolean | undefined): boolean =>
      this.reviewed.get(source)!.hasChanges &&
      (isDeclared ?? source.footprint?.objects.some(({ definition }) => definition) ?? true);
    return {
      hasDeployed: [...this.relations.order.dependencies.get(stack)!].some(([source, { isDeclared }]) =>
        mayBringKinds(source, isDeclared),
      ),
      contracts: holdersContracts(stack, this.relations),
      ...(prunesLater && { sparing: stack.footprint!.prunable }),
    };
  }

  /** Resolves to whether all the moves have succeeded. */
  private async move(): Promise<boolean> {
    const { hosts, listener } = this.command;
    for (const move of this.relations.moves) {
      const { from, to, keys } = toTransfer(move);
      const { name, stack, stateNamespace } = Owner.parse(to);
      const request = {
        fromNamespace: Owner.parse(from).stateNamespace,
        to: { name, stack, stateNamespace },
        what: { keys },
      };
      listener.onPhase("move", [move.from]);
      const starts = await hosts.load([move.from], () => ({ command: "move", move: request }));
      const result = named(await starts.get(move.from)!(), move.from);
      listener.onResult(move.from, result);
      if (!result.ok) {
        this.results.set(move.from, result);
        return false;
      }
    }
    for (const { to } of this.relations.moves) this.results.set(to, movedResult(this.reviewed.get(to)!.result));
    return true;
  }

  /** Whether a stack has to wait for the next run, now that another has failed. Sharing an object that stays as it is gives no cause. */
  private isHeldUpBy(stack: ProgramStack, failed: ProgramStack): boolean {
    const dependency = this.relations.order.dependencies.get(stack)!.get(failed);
    if (!dependency || dependency.isFirm) return true;
    return failed.footprint?.objects.some(({ key, change }) => change && dependency.keys.has(key)) ?? true;
  }

  private async run(
    phase: Phase,
    stacks: readonly ProgramStack[],
    before: (stack: ProgramStack) => ProgramStack[],
    taskOf: (stack: ProgramStack) => Task,
  ): Promise<void> {
    if (stacks.length === 0) return;
    const { hosts, listener } = this.command;
    listener.onPhase(phase, stacks);
    const starts = await hosts.load(stacks, taskOf);
    await inOrder(stacks, before, async (stack) => {
      const failed = before(stack).find(
        (other) => !this.results.get(other)!.ok && (phase === "prune" || this.isHeldUpBy(stack, other)),
      );
      const what = phase === "prune" ? "What has left its program stays for now" : "It was left as it is";
      const result = listener.signal.aborted
        ? interruptedResult(stack)
        : failed
          ? skippedResult(stack, `${what}, since ${failed.title} has not succeeded.`)
          : named(await starts.get(stack)!(undefined, { confirm: (steps) => this.confirm(stack, steps) }), stack);
      const earlier = this.results.get(stack);
      this.results.set(stack, earlier ? joinResults(earlier, result) : result);
      listener.onResult(stack, result);
    });
  }

  /** Lets the steps pass that have been reviewed, and treats any others as a later stage. */
  private async confirm(stack: ProgramStack, steps: Step[]): Promise<boolean> {
    const { flags, listener } = this.command;
    const { result, code } = this.reviewed.get(stack)!;
    if (code !== undefined && stack.facts?.code !== code)
      throw new KeelsonError("The program has been edited since its plan was made. Run the command again.");
    const beyond = beyondReview(steps, result, { mayFillPending: flags.plan !== undefined });
    if (beyond.length === 0) return true;
    if (flags.plan !== undefined) {
      const list = listSome(
        beyond.map((step) => `${step.op} ${formatTitle(step)}`),
        25,
      );
      throw new KeelsonError(
        `The saved plan doesn't have these steps:${list}\nWhat other stacks did stays. Review the rest with preview --save-plan.`,
      );
    }
    const lost = beyond.filter(isDestructive).length;
    const [excess] = lost > 0 ? checkTotalDeletes((this.lost += lost), flags) : [];
    if (excess) throw new KeelsonError(excess);
    return this.oneQuestion(() => listener.confirm(beyond, stack));
  }
}
