import { shownOutputs } from "../manifests/masking";
import { DiagnosticError, option } from "../model/errors";
import { type Result, type Step, summarizeSteps } from "../model/events";
import { type Plan, hasChanges, pendingResources, planSteps } from "../model/plan";
import type { Session } from "../session/session";
import { untilStopped } from "../session/stopping";
import type { PlannedStage } from "./stage";

/** What a command has found so far. It is in the result even if the command then fails. */
export type PartialResult = Omit<Result, "ok" | "name" | "stack" | "summary" | "warnings" | "errors" | "diagnostics">;

/** Shows a stage's plan, and returns its steps as they are shown. */
export function presentPlan(
  { plan, closingIssues }: PlannedStage,
  number: number,
  session: Session,
  findings: PartialResult,
): Step[] {
  const { report } = session;
  const steps = report.showSteps(planSteps(plan));
  const pending = report.showPending(pendingResources(plan.pending));
  findings.pending = pending.map(({ urn, waitsFor }) => ({ urn, waitsFor }));
  if (plan.outputs) findings.outputs = shownOutputs(plan.outputs, report);
  const outputChanges = (findings.outputChanges = plan.outputChanges);
  report.emit({ type: "plan", steps, summary: summarizeSteps(steps), stage: number, pending, outputChanges });
  for (const issue of closingIssues) report.add(issue);
  return steps;
}

/** What is pending counts as a change. */
export function checkNoChanges(plan: Plan, { options }: Session): void {
  if (options.expectNoChanges && (plan.pending.length > 0 || hasChanges(plan)))
    throw new DiagnosticError("changes-found", `Changes were found, and ${option("expectNoChanges")} allows none.`);
}

/** @param changed whether an earlier stage has changed something */
export async function confirm({ options, signal }: Session, steps: Step[], changed = false): Promise<void> {
  if (!options.confirm) return;
  const agreed = await untilStopped(Promise.resolve(options.confirm(steps)), signal, 0);
  signal.throwIfAborted();
  if (!agreed)
    throw new DiagnosticError(
      "cancelled",
      changed ? "Cancelled. What the earlier stages did stays." : "Cancelled. Nothing was changed.",
    );
}
