import { formatTime } from "../../model/drift";
import { DiagnosticError, type Issue } from "../../model/errors";
import type { Suspension } from "../../model/holds";
import { type Plan, hasChanges } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Inventory } from "../../state/inventory";

/** `by alice at 2026-03-01 14:05 UTC: "database migration"`. */
export const describeCause = ({ user, time, message }: Suspension): string =>
  `${user ? `by ${user} ` : ""}at ${formatTime(time)}${message ? `: ${JSON.stringify(message)}` : ""}`;

export const describeSuspension = (title: string, suspended: Suspension): string =>
  `The stack ${title} was suspended ${describeCause(suspended)}.`;

const refusal = (title: string, suspended: Suspension): DiagnosticError =>
  new DiagnosticError(
    "suspended",
    describeSuspension(title, suspended),
    "Nothing is written until someone runs `keelson resume`.",
  );

export function checkNotSuspended({ owner, facts: { suspended } }: Inventory): void {
  if (suspended) throw refusal(owner.title, suspended);
}

/** Refuses every run that would write to a suspended stack. */
export function suspension({ session, inventory: { owner, facts }, command }: RunContext): Feature {
  const { suspended } = facts;
  if (!suspended) return {};
  // A suspended stack that has nothing to do must not hold up the other stacks of a repository.
  const isPassedOver = (plan: Plan): boolean =>
    session.isReview === true && command === "up" && !hasChanges(plan) && plan.pending.length === 0;
  return {
    check(plan): Issue[] {
      const writesNothing = command === "preview" || session.isRehearsal || isPassedOver(plan);
      return [{ ...refusal(owner.title, suspended).issue, severity: writesNothing ? "warning" : "error" }];
    },
  };
}
