import { DiagnosticError } from "../model/errors";
import type { Result } from "../model/events";
import { hasExpired } from "../features/expiry/stored";
import { chooseExpiry, noteExpiry } from "../features/expiry/record";
import { defaultRollbackTarget, rollbackCause } from "../pipeline/record/revision-writer";
import type { Inventory } from "../state/inventory";
import { locked } from "../state/locked";
import { lastGood } from "../state/revisions";
import { undo } from "./atomic";
import { type Invocation, command } from "./command";
import { checkNothingIsDeployed } from "./lost-state";
import { loadRevision, prepareProgram, prepareProviders, readInventory, revisionSource } from "./preparation";
import { checkSameProgram, programCheckout, revisionCheckout } from "./provenance";
import { finishRecreations } from "../features/volume-growth/resume";
import { Run } from "../pipeline/run";
import { checkAgainstSaved, checkWithinSaved, readSavedPlan, savePlan } from "../features/saved-plans/digests";
import { checkNoChanges, planStage, presentPlan } from "../pipeline/stage";

/** Plans, and writes nothing. */
export function preview(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const { options, report } = session;
    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    const inventory = await readInventory(session);
    const source = prepareProgram(session, inventory, finished);
    const stage = await planStage(session, inventory, {
      command: "preview",
      source,
      stillBusy: finished?.stillBusy,
      lateWarnings: finished?.lateWarnings,
      isPulumi: finished?.isPulumi,
      isDisposable: chooseExpiry(session, inventory) !== undefined,
    });
    if (options.savePlan !== undefined && report.failures === 0) await savePlan(stage, options.savePlan);
    findings.steps = presentPlan(stage.plan, 1, session, findings);
    invocation.onLocations?.(report.locations(stage.program.nodes));
    if (report.failures > 0) return;
    checkNoChanges(stage.plan, session);
    if (saved) await checkAgainstSaved(stage, saved);
  });
}

/** Makes the clusters match the program. */
export function up(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const { options, signal } = session;

    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    await locked(session, { create: true }, async (heldLock) => {
      const inventory = await readInventory(session);
      const expiry = chooseExpiry(session, inventory);
      await finishRecreations(session, inventory, finished);
      const run = new Run(session, inventory, heldLock, findings, {
        command: "up",
        cause: "up",
        checkout: () => programCheckout(finished),
        source: prepareProgram(session, inventory, finished),
        stillBusy: finished?.stillBusy,
        lateWarnings: finished?.lateWarnings,
        isPulumi: finished?.isPulumi,
        isDisposable: expiry !== undefined,
        beforeWrites(plan) {
          inventory.setFacts({ keepRevisions: session.settings.keepRevisions });
          return noteExpiry(expiry, plan, inventory, session);
        },
        // A saved plan has been reviewed already.
        consent:
          saved &&
          (async (stage, number) => (number === 1 ? checkAgainstSaved(stage, saved) : checkWithinSaved(stage, saved))),
      });
      if (!(await run.execute()) && !signal.aborted) await undo(run, finished?.graph);
    });
  });
}

/** Deletes all that the inventory lists, and then the inventory. */
export function destroy(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const prepare = async (): Promise<Inventory | undefined> => {
      const inventory = await readInventory(session);
      // Another run may have extended it while this one waited for the lock.
      if (session.options.expired && !hasExpired(inventory.facts.expiry?.time, session.connections.home.cluster))
        return void session.report.say("info", "It has not expired, so it stays.");
      await Promise.all([
        prepareProviders(session, inventory, finished),
        checkSameProgram(session, inventory, finished),
      ]);
      if (!inventory.existed) await checkNothingIsDeployed(session, inventory);
      return inventory;
    };
    const found = await locked(session, { create: false }, async (heldLock) => {
      const inventory = await prepare();
      if (!inventory) return;
      await finishRecreations(session, inventory, undefined);
      await new Run(session, inventory, heldLock, findings, {
        command: "destroy",
        cause: "destroy",
        checkout: () => revisionCheckout(inventory, lastGood(inventory)?.number),
        source: revisionSource(undefined, session),
        isDisposable: session.options.expired,
      }).execute();
    });
    if (!found && (await prepare())?.existed)
      throw new DiagnosticError("changed-since-plan", "The stack was deployed just now.", "Run again.");
  });
}

const noEarlierRevision = (): DiagnosticError =>
  new DiagnosticError(
    "no-revision",
    "There is no earlier revision to go back to. The command revisions lists what is stored.",
  );

/** Plans and applies a stored revision. */
export function rollback(invocation: Invocation, number?: number): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    const found = await locked(session, { create: false }, async (heldLock) => {
      const inventory = await readInventory(session);
      const wanted = number ?? defaultRollbackTarget(inventory.facts.revisions);
      if (wanted === undefined) throw noEarlierRevision();
      await Promise.all([
        prepareProviders(session, inventory, finished),
        checkSameProgram(session, inventory, finished),
      ]);
      await finishRecreations(session, inventory, undefined);
      const revision = await loadRevision(session, inventory, wanted, finished?.graph);
      session.report.say("info", `Going back to revision ${wanted}.`);
      await new Run(session, inventory, heldLock, findings, {
        command: "up",
        cause: rollbackCause(wanted),
        checkout: () => revisionCheckout(inventory, wanted),
        source: revisionSource(revision, session),
        isRollback: true,
        sparing: revision.unrecorded,
        isDisposable: inventory.facts.expiry !== undefined,
        revision,
      }).execute();
    });
    if (!found) throw noEarlierRevision();
  });
}
