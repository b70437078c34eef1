import { shownOutputs } from "../manifests/masking";
import { isChange } from "../model/actions";
import { DiagnosticError, option } from "../model/errors";
import type { Step } from "../model/events";
import { listSome } from "../model/identity";
import type { Node } from "../model/nodes";
import { type Plan, hasChanges, pendingResources } from "../model/plan";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import type { HeldLock } from "../state/locked";
import { Applier } from "./apply/applier";
import { type PartialResult, checkNoChanges, confirm, presentPlan } from "./present";
import { type History, type RevisionRun, RevisionWriter } from "./record/revision-writer";
import { storeOutputs, writeAhead } from "./record/write-ahead";
import { type PlannedStage, type RunSpec, StagePlanner } from "./stage";

export interface RunDetails extends RunSpec {
  /** Where the run is put on record: as a revision, or somewhere else. */
  history: Pick<RevisionRun, "cause" | "provenance"> | History;
  /** Set if the run gets a revision though it changes nothing. */
  isAlwaysRecorded?: boolean | undefined;
  /** Throws unless a stage may go ahead. @default the option `confirm` is asked */
  consent?: ((stage: PlannedStage, number: number) => Promise<void>) | undefined;
}

/** Deletes the state Secrets that are no longer needed. What this misses, the next run deletes. */
export async function deleteOldState(
  { report, signal }: Session,
  inventory: Inventory,
  { closing }: HeldLock,
): Promise<void> {
  if (signal.aborted) return;
  await inventory.sweep(closing).catch((error: unknown) => {
    if (!signal.aborted)
      report.warn("state-not-saved", undefined, `Old state could not be deleted: ${report.explain(error)}`);
  });
}

/** One run that writes: resolve, plan, check, confirm and apply, again while something is pending; then prune. */
export class Run {
  /** The keys of the entries that it has brought into being. */
  readonly created = new Set<string>();
  /** The latest stage that has gone ahead. */
  stage: PlannedStage | undefined;
  /** Whether one of them had anything to change. */
  hasChanged = false;
  private applier: Applier | undefined;
  private readonly stages: StagePlanner;
  private readonly history: History;
  private readonly failuresBefore: number;
  /** When the run began, moved on by the time that consent has taken. */
  private started = Date.now();

  constructor(
    readonly session: Session,
    readonly inventory: Inventory,
    readonly heldLock: HeldLock,
    readonly findings: PartialResult,
    private readonly details: RunDetails,
  ) {
    this.stages = new StagePlanner(session, inventory, details);
    const { history, extensions } = details;
    const milliseconds = (): number => Date.now() - this.started;
    this.history =
      "cause" in history
        ? new RevisionWriter(inventory, session.owner, extensions.roles, { ...history, milliseconds })
        : history;
    this.failuresBefore = session.report.failures;
  }

  /**
   * Runs all stages, and resolves to whether the run succeeded. Once a stage has gone ahead, the state is stored
   * whatever happens.
   */
  async execute(): Promise<boolean> {
    const { report, signal } = this.session;
    const succeeded = await this.runStages().catch((error: unknown) => {
      if (!this.applier) throw error;
      if (!signal.aborted) report.fail(error);
      return false;
    });
    if (!this.applier || !this.stage) return succeeded;
    await this.applier.finish();
    if (!succeeded && signal.aborted) report.fail(signal.reason);
    await this.noteResults(this.stage, this.applier, succeeded);
    return this.store(this.stage, this.applier, succeeded && !this.hasFailed);
  }

  /** A callback may also have called `log.error`. */
  private get hasFailed(): boolean {
    return this.session.report.failures > this.failuresBefore;
  }

  private async runStages(): Promise<boolean> {
    const { session, inventory, findings } = this;
    for (let number = 1; ; number++) {
      const taken = this.takenSteps();
      const stage = await this.stages.plan(this.applier && { deployed: this.applier, steps: taken });
      const steps = presentPlan(stage, number, session, findings);
      findings.steps = [...taken, ...steps];
      if (this.hasFailed) return false;
      checkNoChanges(stage.plan, session);
      if (this.isStuck(stage.plan)) return this.giveUpOnPending(stage.plan);
      const asked = Date.now();
      // A later stage knows the outputs that were confirmed as unknown, which is no reason to ask again.
      const isNews = number === 1 ? hasChanges(stage.plan) : steps.some(isChange);
      if (this.details.consent) await this.details.consent(stage, number);
      else if (isNews) await confirm(session, steps, this.hasChanged);
      this.started += Date.now() - asked;
      if (stage.plan.command === "destroy" && !inventory.existed)
        return inventory.erase(this.heldLock.closing).then(() => true);

      const applier = await this.begin(stage);
      if (!(await applier.apply(stage)) || this.hasFailed) return false;
      const isLast = await applier.isLastStage();
      if (this.hasFailed) return false;
      if (isLast) {
        findings.pending = [];
        return (await applier.awaitAll()) && applier.prune();
      }
      for (const connection of session.connections.all()) connection.cluster.discovery.invalidate();
    }
  }

  /** The steps that earlier stages have taken. The others are planned anew. */
  private takenSteps(): Step[] {
    const applied = new Set(
      this.applier?.applied.flatMap(({ steps }) => steps.map(({ id }) => this.session.report.shownStep(id))),
    );
    return this.findings.steps.filter((step) => step.outcome !== undefined || applied.has(step));
  }

  /** A stage that has nothing to do, and nothing to wait for, would only be followed by another like it. */
  private isStuck({ actions, pending }: Plan): boolean {
    const { applier } = this;
    if (!applier || pending.length === 0 || actions.some(({ untargeted }) => !untargeted)) return false;
    return pending.every(({ waitsFor }) => waitsFor.every((edge) => applier.hasReached(edge)));
  }

  /** Throws, unless the run may succeed without what is pending. */
  private giveUpOnPending({ pending }: Plan): boolean {
    if (this.session.driver.mayLeavePending(pendingResources(pending))) return true;
    const list = listSome(pendingResources(pending).map(({ title, note }) => `${title} (${note})`));
    const hint = this.session.options.targets
      ? `Add what they wait for to ${option("targets")}.`
      : "Check that the fields which they read are ever set.";
    throw new DiagnosticError(
      "still-pending",
      `These can't be planned, though all that they wait for has been dealt with:${list}`,
      `\n${hint}`,
    );
  }

  private async begin(stage: PlannedStage): Promise<Applier> {
    const { session, inventory } = this;
    const { plan, planner } = stage;
    const created = plan.actions.flatMap((action) => {
      if (!action.entry) return [];
      const hadEntry = inventory.entries.has(action.entry.key);
      return (planner.roles(action.node).isNew?.(action, hadEntry) ?? !hadEntry) ? [action.entry.key] : [];
    });
    const changes = hasChanges(plan);
    if (this.details.loaded) inventory.setFacts({ keepRevisions: session.settings.keepRevisions });
    for (const feature of this.stages.features) await feature.beforeStage?.(plan, planner);
    if (changes || this.details.isAlwaysRecorded) await this.history.begin(this.findings.steps);
    await writeAhead(plan, inventory, session);
    for (const key of created) this.created.add(key);
    this.hasChanged ||= changes;
    this.stage = stage;
    session.report.emit({ type: "apply" });
    return (this.applier ??= new Applier(session, inventory, this.heldLock.lock, stage));
  }

  /** Notes the outputs that the run has led to, and lets the features note the rest. */
  private async noteResults({ plan, planner }: PlannedStage, applier: Applier, succeeded: boolean): Promise<void> {
    const { inventory } = this;
    const { revision, loaded } = this.details;
    // A revision's outputs describe the whole stack, so a targeted rollback keeps today's.
    if (succeeded && revision && !plan.targeted) inventory.setFacts({ outputs: revision.outputs });
    const outputs = succeeded && loaded && (await planner.program.code.outputs(applier.read));
    if (outputs) storeOutputs(inventory, outputs);
    const result = { plan, planner, applied: applier.applied, succeeded };
    for (const feature of this.stages.features) await feature.afterRun?.(result);
  }

  private async store({ plan, planner: { program } }: PlannedStage, applier: Applier, ok: boolean): Promise<boolean> {
    const { inventory, session, findings, heldLock, details } = this;
    const { report, signal } = session;
    try {
      // What has no entry may be left, and only the state can lead the next run to it.
      const mayHaveLeft = !ok && (plan.targeted || plan.removals.some(({ isUnrecorded }) => isUnrecorded));
      const isEmpty = inventory.entries.size === 0 && !mayHaveLeft;
      if (plan.command === "destroy" && isEmpty) {
        for (const feature of this.stages.features) await feature.beforeErase?.(heldLock.closing);
        await inventory.erase(heldLock.closing);
        findings.outputs = {};
        return ok;
      }
      const applied = {
        nodes: program.nodes,
        records: applier.records,
        partial: plan.targeted || plan.isRollback || plan.command === "destroy",
        locate: (node: Node) => report.location(node),
      };
      // Undoing a first `up` leaves nothing that could be returned to.
      if (ok && (details.revision || !plan.isRollback))
        await this.history.complete(applied, findings.steps, heldLock.closing);
      this.history.end();
      await inventory.save(heldLock.closing);
    } catch (error) {
      // What was stored before the first write is enough for the next run.
      if (signal.aborted) report.fail(signal.reason);
      else
        report.error(
          "state-not-saved",
          undefined,
          `The stack's state was not saved: ${report.explain(error)}`,
          "\nNothing is lost: run again.",
        );
      return false;
    }
    if (ok && session.options.message && !this.history.hasBegun)
      report.say("info", "Nothing has changed, so there is no revision to record the message in.");
    await deleteOldState(session, inventory, heldLock);
    findings.outputs = shownOutputs(inventory.facts.outputs, report);
    return ok;
  }
}
