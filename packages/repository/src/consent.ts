import { type Change, type Result, type Step, isDestructive } from "@keelson/engine";

const overlaps = ({ path: a }: Change, { path: b }: Change): boolean => a.startsWith(b) || b.startsWith(a);

/** Whether a step does no more than one that has been reviewed. Values may differ, since some were unknown then. */
function isWithin(step: Step, reviewed: Step): boolean {
  if (isDestructive(step)) return isDestructive(reviewed) && step.op === reviewed.op;
  if (step.op !== "update" || reviewed.op !== "update") return reviewed.op !== "same";
  return (
    !reviewed.verified ||
    (step.changes ?? []).every(
      (change) => change.regenerated ?? reviewed.changes?.some((other) => overlaps(change, other)),
    )
  );
}

/** The steps of a stack's real run that its review has not shown. What was pending there may be created and updated. */
export function beyondReview(
  steps: readonly Step[],
  review: Pick<Result, "steps" | "pending">,
  { mayFillPending }: { mayFillPending: boolean },
): Step[] {
  const reviewed = new Map(review.steps.map((step) => [step.id, step]));
  return steps.filter((step) => {
    if (step.op === "same") return false;
    const earlier = reviewed.get(step.id);
    return earlier ? !isWithin(step, earlier) : isDestructive(step) || !mayFillPending || review.pending.length === 0;
  });
}
