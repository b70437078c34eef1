import { plural } from "@keelson/core";
import { isChange } from "../../model/actions";
import { type Issue, option } from "../../model/errors";
import { type Step, isDestructive } from "../../model/events";
import { formatTitle, listSome } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import { type Plan, planSteps } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Session } from "../../session/session";

/** Fewer deletions than this are read at a glance, whatever share of the stack they are. */
const MANY = 5;

/** Says how much of the stack a plan removes, if that is too much to pass for an ordinary change. */
function describeMassDeletion({ actions, removals, untouched, pending }: Plan): string | undefined {
  const isStillDeclared = pending.length > 0 || untouched.some((one) => one.declared);
  const deleted = removals.filter(({ deletes }) => deletes).length;
  const declared = actions.filter(({ node }) => ownsObject(node));
  const staying =
    declared.filter(({ type, desired }) => type === "share" || desired?.previous).length +
    untouched.filter(({ uid }) => uid).length;
  const total = staying + removals.filter(({ entry }) => ownsObject(entry)).length;
  if (deleted > 0 && declared.length === 0 && !isStillDeclared)
    return `THE PROGRAM DECLARES NO OBJECTS, so this deletes ${deleted} of the stack's ${total}.`;
  if (deleted >= MANY && deleted > total / 2)
    return `MOST OF THE STACK HAS LEFT THE PROGRAM: this deletes ${deleted} of the stack's ${total}.`;
  // A stack may consist of generated values, patches or node states alone.
  const undoesAll =
    removals.some(({ steps }) => steps.some(({ retained }) => !retained)) &&
    !isStillDeclared &&
    actions.every(({ node }) => !node.key);
  return undoesAll ? "THE PROGRAM DECLARES NOTHING, so this removes all that the stack has." : undefined;
}

/** A missing variable or an early `return` leaves a program that runs well, and declares next to nothing. */
export function checkMassDeletion(
  plan: Plan,
  earlier: readonly Step[],
  { options, mayAsk }: Pick<Session, "options" | "mayAsk">,
): Issue[] {
  const isExempt = plan.command === "destroy" || plan.isRollback || options.maxDeletes !== undefined;
  const message = isExempt || plan.removals.length === 0 ? undefined : describeMassDeletion(plan);
  if (!message) return [];
  const count = [...earlier, ...planSteps(plan)].filter(isDestructive).length;
  const hint =
    "If that isn't meant, look for a missing variable or config value." +
    (mayAsk ? "" : ` If it is, pass ${option("maxDeletes")} ${count}.`);
  return [{ severity: mayAsk ? "warning" : "error", code: "mass-deletion", message, hint, followsPlan: true }];
}

/** @param earlier the steps that earlier stages have taken, which count too */
export function checkMaxDeletes(plan: Plan, earlier: readonly Step[], maxDeletes = Infinity): Issue[] {
  const lost = [...earlier, ...planSteps(plan)].filter(isDestructive).map((step) => `${step.op} ${formatTitle(step)}`);
  if (lost.length <= maxDeletes) return [];
  const message = `The plan deletes or replaces ${plural(lost.length, "object")}, and ${option("maxDeletes")} (maxDeletes) allows ${maxDeletes}:${listSome(lost, 100)}`;
  const hint = `\nNothing ${earlier.some(isChange) ? "more " : ""}was changed. If that is meant, pass ${option("maxDeletes")} ${lost.length}.`;
  return [{ severity: "error", code: "max-deletes", message, hint }];
}

export const deletionLimits = ({ session }: RunContext): Feature => ({
  check: (plan, { earlierSteps }) => [
    ...checkMaxDeletes(plan, earlierSteps, session.options.maxDeletes ?? session.usualMaxDeletes),
    ...checkMassDeletion(plan, earlierSteps, session),
  ],
});
