import { formatTitle } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext, StageContext } from "../../pipeline/feature";

/** Keeps the objects whose removal a check refuses, so that the rest of a failed run can still be undone. */
async function keepWhatIsRefused(plan: Plan, context: StageContext): Promise<Plan> {
  if (plan.removals.length === 0) return plan;
  const { report } = context.planner.session;
  const refused = (await context.check(plan)).flatMap((issue) => {
    const removal = issue.severity === "error" && plan.removals.find(({ entry }) => entry === issue.about);
    return removal ? [{ issue, entry: removal.entry }] : [];
  });
  if (refused.length === 0) return plan;
  for (const { issue, entry } of refused)
    report.warn(
      issue.code,
      undefined,
      `${formatTitle(entry)} was created by the failed run, and is kept. ${issue.message}`,
      issue.hint,
    );
  const kept = new Set(refused.map(({ entry }) => entry));
  const objects = [...kept].filter(ownsObject).map((entry) => ({ identity: entry, uid: entry.uid, declared: false }));
  // Keeping one object may mean keeping the namespace around it, so the checks look again.
  const rest = {
    ...plan,
    removals: plan.removals.filter(({ entry }) => !kept.has(entry)),
    untouched: [...plan.untouched, ...objects],
  };
  return keepWhatIsRefused(rest, context);
}

export const keepRefused = ({ isUndo }: RunContext): Feature => (isUndo ? { revise: keepWhatIsRefused } : {});
