import { groupKind } from "@keelson/data";
import { at, line, listAt, textAt } from "./fields";
import { findProblems, lastChange } from "./problems";
import { judgeReadiness } from "./rules";
import type { Observed, Problem, Surroundings, Verdict } from "./types";

/** How a deployed object is doing. Unlike a wait, which may end well, this tells what is wrong now. */
export interface Assessment {
  state: Verdict["state"];
  message?: string | undefined;
  problems: Problem[];
}

const timeAt = (object: Observed, field: string): number => Date.parse(textAt(object, field) ?? "") || 0;

/** Whether a CronJob has started a run under its present spec, and has had no success since. */
function hasOpenRun(object: Observed): boolean {
  if (groupKind(object) !== "batch/CronJob" || at(object, "spec.suspend") === true) return false;
  const started = timeAt(object, "status.lastScheduleTime");
  return started > timeAt(object, "status.lastSuccessfulTime") && started >= lastChange(object);
}

/** Whether `assess` needs to see what is around an object. */
export const needsSurroundings = (object: Observed, verdict: Verdict): boolean =>
  verdict.state !== "ready" || hasOpenRun(object);

const isFault = ({ severity }: Problem): boolean => severity !== "slow";

function assessRuns(cronJob: Observed, around: Surroundings): Assessment {
  const since = Math.max(lastChange(cronJob), timeAt(cronJob, "status.lastSuccessfulTime"));
  const started = (job: Observed): number => timeAt(job, "metadata.creationTimestamp");
  const newestFirst = (around.jobs ?? [])
    .filter(
      (job) => started(job) >= since && job.metadata.ownerReferences?.some(({ uid }) => uid === cronJob.metadata.uid),
    )
    .sort((a, b) => started(b) - started(a));
  for (const job of newestFirst) {
    const [verdict, problems] = [judgeReadiness(job), findProblems(job, around)];
    if (verdict.state === "ready") return { state: "ready", problems: [] };
    if (verdict.state === "failed" || problems.some(isFault))
      return { state: "failed", message: line(`its Job ${job.metadata.name} is failing`, verdict.message), problems };
  }
  // A CronJob may keep no failed Jobs, and this user may not see them.
  if (newestFirst.length > 0 || listAt(cronJob, "status.active").length > 0) return { state: "ready", problems: [] };
  const message = `its run of ${textAt(cronJob, "status.lastScheduleTime")} has not succeeded`;
  return { state: "failed", message, problems: [] };
}

/** A crash loop is a failure, though a wait would bear it for a while. So is a CronJob's latest run, which nothing waits for. */
export function assess(object: Observed, verdict: Verdict, around: Surroundings): Assessment {
  if (verdict.state === "ready")
    return hasOpenRun(object) ? assessRuns(object, around) : { state: "ready", message: verdict.note, problems: [] };
  const problems = findProblems(object, around);
  return { state: problems.some(isFault) ? "failed" : verdict.state, message: verdict.message, problems };
}
