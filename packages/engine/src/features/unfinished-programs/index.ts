import type { Issue } from "../../model/errors";
import { formatTitle, listSome } from "../../model/identity";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";

/** What a program that may not have finished seems to have dropped, it may be about to declare. */
export function checkUnfinished({ removals }: Plan, cause: string): Issue {
  const pruned = removals.flatMap(({ steps }) => steps).map(formatTitle);
  if (pruned.length === 0)
    return {
      severity: "warning",
      code: "unfinished",
      message: `${cause} The plan deletes nothing, so the run goes on with what is declared so far.`,
    };
  const message = `${cause}\nIt may not have declared everything, so nothing was changed. These would be pruned:${listSome(pruned)}`;
  return { severity: "error", code: "unfinished", message };
}

/** Prunes nothing for a program that is still at work, and passes on the warnings that hold once it has ended. */
export function unfinishedPrograms({ session: { report }, loaded }: RunContext): Feature {
  return {
    async revise(plan) {
      const cause = await loaded?.stillBusy?.();
      const issue = cause ? checkUnfinished(plan, cause) : undefined;
      if (issue) report.add(issue);
      if (!plan.pending.some(({ kind }) => kind === "callback"))
        for (const warning of loaded?.lateWarnings?.() ?? []) report.warn("settings", undefined, warning);
      return issue?.severity === "warning" ? { ...plan, removals: [] } : plan;
    },
  };
}
