import { KeelsonError, sameData } from "@keelson/core";
import type { Upstream } from "@keelson/engine";
import { COMMANDS } from "@keelson/runner";
import type { Command } from "./command";
import { findOrder } from "./dependencies";
import type { Start, Task } from "./hosts";
import { type Move, findMoves } from "./moves";
import { declaredNeeds } from "./needs";
import { named, pendingResult, skippedResult } from "./results";
import { inOrder } from "./schedule";
import type { ProgramStack } from "./stacks";
import { Relations, upstreamOfDestroy, upstreamOfUp } from "./upstream";

/** The codes of the errors that another stack's plan may cure. */
const LACKING = ["no-state", "no-namespace", "not-served", "not-found"];

function relate(stacks: readonly ProgramStack[], moves: Move<ProgramStack>[], { repository }: Command): Relations {
  // A name under `needs` may be that of a program which has yet to run in a process of its own.
  const isEarly = stacks.some(({ result, facts }) => !result?.ok && !facts?.name);
  let needs: Map<ProgramStack, ProgramStack[]> | undefined;
  try {
    needs = declaredNeeds(stacks, repository);
  } catch (error) {
    if (!isEarly) throw error;
  }
  return new Relations(
    findOrder(
      stacks,
      (stack) => needs?.get(stack) ?? [],
      ({ program }) => program.path,
    ),
    moves,
  );
}

/**
 * Plans stacks against each other's plans, and writes nothing. Only a plan tells all that a stack needs. So each is first
 * planned by what is known so far, and planned again whenever what the others tell it has changed.
 */
export async function planAll(
  command: Command,
  stacks: readonly ProgramStack[],
  taskOf: (stack: ProgramStack) => Task,
): Promise<Relations> {
  const { hosts, listener } = command;
  const moves: Move<ProgramStack>[] = [];
  const told = new Map<ProgramStack, Upstream | undefined>();
  let relations: Relations;
  const isDestroy = (stack: ProgramStack): boolean => taskOf(stack).command === "destroy";
  const upstreamOf = (stack: ProgramStack): Upstream | undefined =>
    isDestroy(stack)
      ? upstreamOfDestroy(stack, relations)
      : upstreamOfUp(stack, relations, { isOffline: COMMANDS[taskOf(stack).command].offline });

  async function plan(stack: ProgramStack, start: Start): Promise<void> {
    const upstream = upstreamOf(stack);
    told.set(stack, upstream);
    const { footprint, ...result } = await start({ upstream });
    stack.footprint = footprint;
    stack.result = stack.isPending ? pendingResult(stack, result.errors.join(" ")) : named(result, stack);
    listener.onResult(stack, stack.result);
  }

  for (const stack of stacks) stack.result = stack.footprint = undefined;
  listener.onPhase("plan", stacks);
  for (let [due, round] = [stacks, 0]; ; round++) {
    const starts = await hosts.load(due, taskOf);
    relations = relate(stacks, moves, command);
    const before = (stack: ProgramStack): ProgramStack[] =>
      isDestroy(stack) ? relations.dependents.get(stack)! : relations.sources(stack);
    await inOrder(due, before, (stack) => plan(stack, starts.get(stack)!));
    if (listener.signal.aborted) return relations;
    relations = relate(stacks, moves, command);
    const outdated = (): ProgramStack[] => stacks.filter((stack) => !sameData(upstreamOf(stack), told.get(stack)));
    due = outdated();
    // What seems to leave a program whose plan is outdated may not.
    if (due.length === 0 && stacks.some((stack) => !isDestroy(stack)) && findMoves(stacks, moves)) due = outdated();
    if (due.length === 0) break;
    if (round > stacks.length + 10) {
      if (relations.order.errors.length > 0) break;
      throw new KeelsonError(
        `The plans of ${due.map(({ title }) => title).join(", ")} change each other without end. Deploy them one by one.`,
      );
    }
  }
  const unplanned = stacks.find(({ footprint, result }) => !footprint && !result!.ok);
  for (const stack of stacks) {
    const codes = stack.result!.diagnostics.filter(({ severity }) => severity === "error").map(({ code }) => code);
    if (unplanned && stack.footprint && codes.length > 0 && codes.every((code) => LACKING.includes(code)))
      stack.result = skippedResult(stack, `It lacks something that ${unplanned.title}, which has failed, may declare.`);
  }
  return relations;
}
