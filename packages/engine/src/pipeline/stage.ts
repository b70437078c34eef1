import type { Stage } from "./apply/applier";
import { WriteChecks, checkPlan } from "./check/write-checks";
import type { CheckContext } from "./check/context";
import { liveCheckContext } from "./check/cluster-reader";
import { checkMassDeletion, checkMaxDeletes, checkUnfinished } from "../features/guards/deletion-limits";
import { checkDisposable } from "../features/expiry/check";
import { checkGeneratedValues } from "../features/generated-values/check";
import { checkInheritance } from "../features/takeover/check";
import { checkPartialRun } from "../features/partial-runs";
import { PolicyChecks } from "../features/policies/checks";
import { checkNoPulumiCopy } from "../features/takeover/pulumi-copy";
import { checkStateSize } from "../features/guards/state-size";
import { withEffects } from "../features/effects";
import { shownOutputs } from "../manifests/masking";
import { DiagnosticError, issuesIn, option } from "../model/errors";
import { type Step, summarizeSteps } from "../model/events";
import { formatTitle } from "../model/identity";
import { isKeyedNode } from "../model/nodes";
import { type Plan, hasChanges, pendingResources, planSteps } from "../model/plan";
import { type PlanOptions, type ProgramSource, makePlan, planProgram } from "./plan/plan";
import type { Deployed, Planner } from "./plan/planner";
import type { Report } from "../session/report";
import type { Session } from "../session/session";
import { untilStopped } from "../session/stopping";
import type { Inventory } from "../state/inventory";
import type { PartialResult } from "../operations/command";

/** What a run deploys, and how. */
export interface RunSpec extends Omit<PlanOptions, "deployed"> {
  source: ProgramSource;
  /** Resolves to the reason, if there is one, to doubt that the program has declared all that it means to. */
  stillBusy?: (() => Promise<string | undefined>) | undefined;
  lateWarnings?: (() => string[]) | undefined;
  /** Whether Pulumi may have deployed the program. */
  isPulumi?: boolean | undefined;
  /** Whether the stack's objects are deleted on the strength of an expiry, in this run or after it. */
  isDisposable?: boolean | undefined;
}

/** A stage that has been planned and checked. */
export interface PlannedStage extends Stage {
  planner: Planner;
}

/** In going back after a failure, what a check objects to is kept, instead of the run being refused. */
async function keepWhatIsRefused(plan: Plan, context: CheckContext, report: Report): Promise<Plan> {
  const refused = (await checkPlan(plan, context)).flatMap((issue) => {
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
  const objects = [...kept]
    .filter(({ tag }) => tag === "object")
    .map((entry) => ({ identity: entry, uid: entry.uid, declared: false }));
  // Keeping one object may mean keeping the namespace around it, so the checks look again.
  const rest = {
    ...plan,
    removals: plan.removals.filter(({ entry }) => !kept.has(entry)),
    untouched: [...plan.untouched, ...objects],
  };
  return keepWhatIsRefused(rest, context, report);
}

/**
 * Resolves, plans and checks one stage. Its errors are in the report.
 * @param earlier what the stages before it have deployed, and the steps that they have taken
 */
export async function planStage(
  session: Session,
  inventory: Inventory,
  spec: RunSpec,
  earlier?: { deployed: Deployed; steps: readonly Step[] },
): Promise<PlannedStage> {
  const { report, options, signal } = session;
  const planOptions = { ...spec, deployed: earlier?.deployed };
  const planned = await planProgram(session, inventory, spec.source, planOptions);
  const { planner } = planned;
  let plan = await makePlan(planned, planOptions);
  const doubt = await spec.stillBusy?.();
  const unfinished = doubt ? checkUnfinished(plan, doubt) : undefined;
  if (unfinished) report.add(unfinished);
  if (unfinished?.severity === "warning") plan = { ...plan, removals: [] };

  if (!plan.pending.some(({ kind }) => kind === "callback"))
    for (const warning of spec.lateWarnings?.() ?? []) report.warn("settings", undefined, warning);

  const context = liveCheckContext(session, planner);
  if (spec.prunable) plan = await keepWhatIsRefused(plan, context, report);
  const failed = planner.program.nodes
    .filter(isKeyedNode)
    .filter(({ id, body }) => body.role === "object" && issuesIn(planner.obstacles.get(id)) !== undefined)
    .map((node) => ({ node, exists: inventory.entries.has(node.key) }));
  plan = await withEffects(plan, session, context, failed);
  const policies =
    plan.isRollback || plan.command === "destroy"
      ? undefined
      : session.policies && new PolicyChecks(session.policies, planner.program, report);
  const issues = [...(await checkPlan(plan, context)), ...((await policies?.checkPlan(plan, planner)) ?? [])];
  issues.push(...(await checkStateSize(plan, inventory, session)));
  issues.push(...(await checkGeneratedValues(plan, planner, { isUndoing: spec.prunable !== undefined })));
  // Undoing takes back exactly what a run has done, and that has passed this check.
  if (plan.targeted && !spec.prunable) issues.push(...(await checkPartialRun(plan, planner, context)));
  if (spec.isDisposable) issues.push(...checkDisposable(plan, inventory));
  if (spec.isPulumi && !inventory.existed) issues.push(...(await checkNoPulumiCopy(plan, session, context)));
  if (session.inherited && !plan.isRollback)
    issues.push(...checkInheritance(plan, planner.program.nodes, session.inherited));
  signal.throwIfAborted();
  for (const issue of [
    ...issues,
    ...checkMaxDeletes(plan, earlier?.steps ?? [], options.maxDeletes ?? session.usualMaxDeletes),
  ])
    report.add(issue);
  const { program, liveObjects, lateEdges } = planner;
  return {
    plan,
    planner,
    program,
    liveObjects,
    lateEdges,
    checks: new WriteChecks(plan, context, () => liveCheckContext(session, planner), policies),
  };
}

/** Shows a stage's plan, and returns its steps as they are shown. */
export function presentPlan(
  plan: Plan,
  number: number,
  session: Session,
  findings: PartialResult,
  taken: readonly Step[] = [],
): Step[] {
  const { report } = session;
  const steps = report.showSteps(planSteps(plan));
  const pending = report.showPending(pendingResources(plan.pending));
  findings.pending = pending.map(({ urn, waitsFor }) => ({ urn, waitsFor }));
  if (plan.outputs) findings.outputs = shownOutputs(plan.outputs, report);
  const outputChanges = (findings.outputChanges = plan.outputChanges);
  report.emit({ type: "plan", steps, summary: summarizeSteps(steps), stage: number, pending, outputChanges });
  // A warning that follows the plan stands beside the question.
  for (const issue of checkMassDeletion(plan, taken, session)) report.add(issue);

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
