import { readSavedPlans, writePlanFile } from "@keelson/engine";
import { Application } from "./apply";
import { type Command, type Outcome, hasFailed } from "./command";
import { beyondReview } from "./consent";
import { type Review, allSteps, review, toSavedPlans } from "./review";
import type { ProgramStack } from "./stacks";

/** Gives the warnings about the repository as a whole, once its programs have run. */
type LateWarnings = () => Promise<string[]>;

/** Completes a review, and shows it. */
async function present(command: Command, found: Review, lateWarnings: LateWarnings | undefined): Promise<void> {
  found.warnings.push(...((await lateWarnings?.()) ?? []));
  if (command.flags.expectNoChanges && !hasFailed(found) && found.stacks.some(({ hasChanges }) => hasChanges)) {
    found.errors.push("Changes were found, and --expect-no-changes allows none.");
    found.hasUnexpectedChanges = true;
  }
  command.listener.onPlan(found);
}

export async function preview(
  command: Command,
  stacks: readonly ProgramStack[],
  lateWarnings?: LateWarnings,
): Promise<Outcome> {
  const { savePlan } = command.flags;
  const found = await review(command, "preview", stacks, { saves: savePlan !== undefined });
  if (savePlan !== undefined && !hasFailed(found)) await writePlanFile(savePlan, toSavedPlans(found.stacks));
  await present(command, found, lateWarnings);
  return found;
}

/**
 * No stack is locked while a person reads the plan, so the plan is made again and compared. Resolves to undefined if it is
 * not the one that was agreed to.
 */
async function reviewAgain(command: Command, stacks: readonly ProgramStack[]): Promise<Review | undefined> {
  const agreed = new Map(stacks.map((stack) => [stack, { result: stack.result!, code: stack.facts?.code }]));
  const compare = (): Promise<Review> => review(command, "up", stacks, { saved: toSavedPlans(stacks), saves: true });
  const failing = (): ProgramStack[] => stacks.filter(({ result }) => !result!.ok);
  const second = await compare();
  if (!hasFailed(second) || command.listener.signal.aborted) return second;

  // A program that puts the time into an object differs in every plan. For that one, the same steps and fields will do.
  const differing = failing();
  await compare();
  const volatile = new Set(failing());
  if (second.errors.length > 0 || !differing.every((stack) => volatile.has(stack))) return undefined;
  const last = await review(command, "up", stacks);
  const isAsAgreed = (stack: ProgramStack): boolean => {
    const { result, code } = agreed.get(stack)!;
    return (
      stack.facts?.code === code && beyondReview(stack.result!.steps, result, { mayFillPending: false }).length === 0
    );
  };
  return !hasFailed(last) && stacks.every(isAsAgreed) ? last : undefined;
}

/** Resolves to a review that has been agreed to, or that has failed. */
async function obtainConsent(
  command: Command,
  name: "up" | "destroy",
  stacks: readonly ProgramStack[],
  lateWarnings: LateWarnings | undefined,
): Promise<Review> {
  const { flags, listener, mayAsk } = command;
  const saved = flags.plan === undefined ? undefined : await readSavedPlans(flags.plan);
  const checksAgain = mayAsk && name === "up";
  const found = await review(command, name, stacks, { saved, saves: checksAgain });
  await present(command, found, lateWarnings);
  const isNews = stacks.some(({ hasChanges, footprint }) => hasChanges || (name === "destroy" && !footprint?.isNew));
  if (hasFailed(found) || saved || !isNews) return found;
  if (!(await listener.confirm(allSteps(stacks)))) return { ...found, errors: ["Cancelled. Nothing was changed."] };
  if (!checksAgain) return found;

  const again = await reviewAgain(command, stacks);
  if (again) return { ...again, warnings: found.warnings };
  listener.onNotice(
    "Something has changed since that plan was made, so nothing has been applied. This is the plan now:",
  );
  return obtainConsent(command, name, stacks, lateWarnings);
}

/** Deploys or destroys stacks. Every plan and every guard passes before the first write. */
export async function deploy(
  command: Command,
  name: "up" | "destroy",
  stacks: readonly ProgramStack[],
  lateWarnings?: LateWarnings,
): Promise<Outcome> {
  const found = await obtainConsent(command, name, stacks, lateWarnings);
  if (!hasFailed(found)) await new Application(command, found)[name]();
  return found;
}
