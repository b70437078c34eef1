import { KeelsonError, plural } from "@keelson/core";
import { SAVED_PLAN_FORMAT, type SavedPlans, type Step, isDestructive, listSome } from "@keelson/engine";
import { checkConfigFlags, unreadFlagWarnings } from "@keelson/program";
import type { Command, Outcome } from "./command";
import { planAll } from "./planning";
import type { ProgramStack } from "./stacks";
import type { Relations } from "./upstream";

/** The plans of all the stacks, with every check and guard. */
export interface Review extends Outcome {
  relations: Relations;
}

export const planKey = ({ program, stack }: ProgramStack): string => `${program.path}:${stack}`;

export const allSteps = (stacks: readonly ProgramStack[]): Step[] =>
  stacks.flatMap(({ result }) => result?.steps ?? []);

export const toSavedPlans = (stacks: readonly ProgramStack[]): SavedPlans => ({
  format: SAVED_PLAN_FORMAT,
  stacks: Object.fromEntries(stacks.map((stack) => [planKey(stack), stack.result?.savedPlan ?? null])),
});

/** Says how the stacks differ from those of a saved plan. */
function compareSelection(stacks: readonly ProgramStack[], saved: SavedPlans): string[] {
  const own = new Map(stacks.map((stack) => [planKey(stack), stack]));
  const differences = [
    ...Object.keys(saved.stacks).flatMap((key) => (own.has(key) ? [] : `${key} is in it, and not in this run`)),
    ...[...own].flatMap(([key, { isPending, footprint }]) => {
      if (!Object.hasOwn(saved.stacks, key)) return `${key} is not in it`;
      if (saved.stacks[key] === null) return footprint ? `${key} was pending, and no longer is` : [];
      return isPending ? `${key} was planned, and is pending now` : [];
    }),
  ];
  if (differences.length === 0) return [];
  return [
    `The saved plan no longer holds:${listSome(differences)}\nChoose the stacks as its preview did, or review a new one with preview --save-plan.`,
  ];
}

/** A `--config` is for all the programs, so it is a mistake only if none reads it. */
export function checkConfigIsRead({ flags: { config = [] } }: Command, { stacks, warnings, errors }: Outcome): void {
  if (stacks.some(({ result }) => !result?.askedKeys)) return;
  const asked = { askedKeys: new Set(stacks.flatMap(({ result }) => result!.askedKeys!)) };
  try {
    checkConfigFlags(config, asked);
    warnings.push(...unreadFlagWarnings(config, asked));
  } catch (error) {
    if (!KeelsonError.isInstance(error)) throw error;
    errors.push(error.message);
  }
}

/** `--max-deletes` counts for all the stacks together. */
export function checkTotalDeletes(lost: number, { maxDeletes = Infinity }: Command["flags"]): string[] {
  if (lost <= maxDeletes) return [];
  return [
    `Together, the stacks delete or replace ${plural(lost, "object")}, and --max-deletes allows ${maxDeletes}. If that is meant, pass --max-deletes ${lost}.`,
  ];
}

/** Plans and checks every stack as `up` or `destroy` would, and writes nothing. */
export async function review(
  command: Command,
  name: "preview" | "up" | "destroy",
  stacks: readonly ProgramStack[],
  { saves, saved }: { saves?: boolean; saved?: SavedPlans | undefined } = {},
): Promise<Review> {
  const relations = await planAll(command, stacks, (stack) => ({
    // A program takes the review of `up` for a dry run, so that what it does only in a real one happens once.
    command: name === "destroy" ? name : "preview",
    among: { review: { command: name, saves, saved: saved?.stacks[planKey(stack)] ?? undefined } },
  }));
  const { order } = relations;
  const outcome = {
    stacks: order.stacks,
    relations,
    warnings: [],
    errors: [...order.errors, ...(saved ? compareSelection(stacks, saved) : [])],
  };
  if (name !== "destroy") checkConfigIsRead(command, outcome);
  if (stacks.every(({ result }) => result?.ok))
    outcome.errors.push(...checkTotalDeletes(allSteps(stacks).filter(isDestructive).length, command.flags));
  return outcome;
}
