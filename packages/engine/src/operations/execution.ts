import { Applier } from "../apply/applier";
import { warnOfIdleServices } from "../apply/selectors";
import { type Step, summaryOf } from "../events";
import { HOME } from "../identity";
import { evaluateOutputs, shownOutputs, storableOutputs } from "../plan/outputs";
import type { Plan } from "../plan/plan";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import type { Hold } from "../state/locked";
import { type Revision, addRevision, storedRevisionNames } from "../state/revisions";
import type { Findings } from "./command";

export const CHANGES_FOUND = "Changes were found, and --expect-no-changes allows none.";

export function hasChanges(steps: readonly Step[]): boolean {
  return steps.some(({ op }) => op !== "same");
}

/** Shows a plan. Resolves to whether it is free of errors. */
export function present(plan: Plan, findings: Findings, errorsBefore = 0): boolean {
  const { report, options } = plan.planner.session;
  findings.steps = plan.steps;
  if (plan.outputs) findings.outputs = shownOutputs(plan.outputs, report);
  report.emit({ type: "plan", steps: plan.steps, summary: summaryOf(plan.steps) });
  if (report.errors.length > errorsBefore) return false;
  if (options.expectNoChanges && hasChanges(plan.steps)) throw new Refusal(CHANGES_FOUND);
  return true;
}

export async function confirm({ options, signal }: Session, steps: Step[]): Promise<void> {
  if (!options.confirm || !hasChanges(steps)) return;
  const agreed = await options.confirm(steps);
  signal.throwIfAborted();
  if (!agreed) throw new Refusal("Cancelled. Nothing was changed.");
}

/** Records every object before it is created, so that no crash can leave one that the stack doesn't know. */
async function writeAhead({ planner, nodes }: Plan, { lock }: Hold): Promise<void> {
  const { inventory, session } = planner;
  inventory.beginChanges();
  if (planner.command !== "destroy" && !planner.goingBack)
    inventory.facts.defaultNamespace = session.sites.home.namespace;
  for (const [{ site }, { entry }] of nodes) {
    if (entry) inventory.entries.set(entry.key, entry);
    if (entry && site && site.id !== HOME) inventory.facts.contexts[site.id] = site.cluster.target.context;
  }
  await lock.held();
  await inventory.save({ signal: session.signal });
}

/** A chart counts as installed once a run has deployed all of it. */
function recordInstalled({ planner }: Plan): void {
  const { inventory, program, selection } = planner;
  if (!selection) inventory.installed.clear();
  for (const node of program.nodes)
    if (node.body.role === "deferred" && (selection?.has(node) ?? true)) inventory.installed.add(node.urn);
}

export interface Execution {
  /** For the list of revisions. */
  cause: string;
  /** The revision that is being returned to. */
  revision?: Revision | undefined;
}

/** Applies a plan and stores what came of it, whatever that was. Resolves to whether it succeeded. */
export async function execute(
  plan: Plan,
  hold: Hold,
  findings: Findings,
  { cause, revision }: Execution,
): Promise<boolean> {
  const { session, inventory, program, command, goingBack, selection } = plan.planner;
  const { report, signal } = session;
  const errorsBefore = report.errors.length;
  await writeAhead(plan, hold);
  report.emit({ type: "apply" });
  const applier = new Applier(plan, hold.lock);
  const applied = await applier.run();

  if (applied && command === "up" && !goingBack) {
    const [outputs] = await Promise.all([evaluateOutputs(program, applier.reader(), report), warnOfIdleServices(plan)]);
    if (outputs) inventory.facts.outputs = storableOutputs(outputs, inventory.facts.outputs);
    recordInstalled(plan);
  } else if (applied && revision) {
    inventory.facts.outputs = revision.outputs;
    inventory.installed.clear();
    for (const urn of revision.installed) inventory.installed.add(urn);
  }
  if (!applied && signal.aborted) report.fail(signal.reason);
  const ok = applied && report.errors.length === errorsBefore;

  try {
    await hold.lock.held();
    if (command === "destroy" && inventory.entries.size === 0 && (ok || !selection)) {
      await inventory.erase(hold.closing);
      findings.outputs = {};
      return ok;
    }
    const added =
      command !== "destroy" &&
      (await addRevision(
        plan,
        ok && (revision || !goingBack) ? applier.performed : undefined,
        { cause, summary: summaryOf(plan.steps) },
        hold.closing,
      ));
    await inventory.save(hold.closing);
    if (added && !signal.aborted) await inventory.sweep(storedRevisionNames(session, inventory), hold.closing);
  } catch (error) {
    if (error !== signal.reason)
      report.say("error", `The stack's state was not saved: ${report.explain(error)}\nNothing is lost: run again.`);
    return false;
  }
  findings.outputs = shownOutputs(inventory.facts.outputs, report);
  return ok;
}
