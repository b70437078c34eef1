import { type LoadedProgram, programCheckout } from "@keelson/program";
import { hasExpired, storedExpiry } from "../features/expiry/stored";
import { aroundHolds } from "../features/holds";
import { changesReconcile } from "../features/reconcile/setting";
import { checkAgainstSaved, checkWithinSaved, savePlan } from "../features/saved-plans";
import { readSavedPlan } from "../features/saved-plans/file";
import { checkNotSuspended } from "../features/suspension";
import { DiagnosticError } from "../model/errors";
import type { Result } from "../model/events";
import { checkNoChanges, presentPlan } from "../pipeline/present";
import { Run } from "../pipeline/run";
import { StagePlanner } from "../pipeline/stage";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { locked } from "../state/locked";
import { defaultRollbackTarget, lastGood, rollbackCause } from "../state/revisions";
import { undo } from "./atomic";
import { type Invocation, command } from "./command";
import { extensions } from "./extensions";
import { checkNothingIsDeployed } from "./lost-state";
import { loadRevision, prepareProgram, reachOtherClusters, readInventory, revisionSource } from "./preparation";
import { checkSameProgram, findProvenance, gateOverride, isJustRenamed, revisionCheckout } from "./provenance";

/** Plans, and writes nothing. */
export function preview(invocation: Invocation): Promise<Result> {
  return command(invocation, async (opened, findings, loaded) => {
    const { options, report } = opened;
    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    const inventory = await readInventory(opened);
    const session = aroundHolds(opened, inventory);
    const source = prepareProgram(session, inventory, loaded);
    const stage = await new StagePlanner(session, inventory, { command: "preview", extensions, source, loaded }).plan();
    if (options.savePlan !== undefined && report.failures === 0) await savePlan(stage, options.savePlan);
    findings.steps = presentPlan(stage, 1, session, findings);
    invocation.onLocations?.(report.locations(stage.planner.program.nodes));
    if (report.failures > 0) return;
    checkNoChanges(stage.plan, session);
    if (saved) await checkAgainstSaved(stage, saved);
  });
}

/** Makes the clusters match the program. */
export function up(invocation: Invocation): Promise<Result> {
  return command(invocation, async (opened, findings, loaded) => {
    const { options, signal } = opened;
    const saved = options.plan === undefined ? undefined : await readSavedPlan(options.plan);
    await locked(opened, { create: true }, async (heldLock) => {
      const inventory = await readInventory(opened);
      const session = aroundHolds(opened, inventory);
      const spec = { command: "up", extensions, source: prepareProgram(session, inventory, loaded), loaded } as const;
      if (inventory.facts.suspended && invocation.isOneOfMany) {
        const stage = await new StagePlanner({ ...session, isReview: true }, inventory, spec).plan();
        return void (findings.steps = presentPlan(stage, 1, session, findings));
      }
      const run = new Run(session, inventory, heldLock, findings, {
        ...spec,
        history: {
          cause: "up",
          provenance: () => findProvenance(session, inventory, programCheckout(loaded!)),
        },
        // The next run goes by the checkout of the latest revision, and the controller by its manifests. A reason must be on record.
        isAlwaysRecorded:
          options.moved ||
          isJustRenamed(inventory) ||
          changesReconcile(session, inventory) ||
          gateOverride(session) !== undefined,
        sparing: session.upstream?.data.sparing,
        // A saved plan has been reviewed already.
        consent:
          saved &&
          (async (stage, number) => (number === 1 ? checkAgainstSaved(stage, saved) : checkWithinSaved(stage, saved))),
      });
      if (!(await run.execute()) && !signal.aborted) await undo(run, loaded?.graph);
    });
  });
}

/** Reads the inventory of a stack that is to be destroyed. Resolves to undefined if the stack is to stay after all. */
export async function prepareDestroy(
  session: Session,
  loaded: LoadedProgram | undefined,
): Promise<Inventory | undefined> {
  const inventory = await readInventory(session);
  // Another run may have extended the expiry while this one waited for the lock.
  if (session.options.expired && !hasExpired(storedExpiry(inventory)?.time, session.connections.home.cluster))
    return void session.report.say("info", "It has not expired, so it stays.");
  await Promise.all([reachOtherClusters(session, inventory, loaded), checkSameProgram(session, inventory, loaded)]);
  if (!inventory.existed) await checkNothingIsDeployed(session, inventory);
  return inventory;
}

/**
 * Deletes all that the inventory lists, and then the inventory.
 * @param check may refuse the stack, once it is locked
 */
export function destroy(invocation: Invocation, check?: (inventory: Inventory) => void): Promise<Result> {
  return command(invocation, async (session, findings, loaded) => {
    const prepare = (): Promise<Inventory | undefined> => prepareDestroy(session, loaded);
    const found = await locked(session, { create: false }, async (heldLock) => {
      const inventory = await prepare();
      if (!inventory) return;
      check?.(inventory);

      await new Run(session, inventory, heldLock, findings, {
        command: "destroy",
        history: {
          cause: "destroy",
          provenance: () =>
            findProvenance(session, inventory, revisionCheckout(inventory, lastGood(inventory)?.number)),
        },
        extensions,
        source: revisionSource(undefined, session),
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
  return command(invocation, async (opened, findings, loaded) => {
    const found = await locked(opened, { create: false }, async (heldLock) => {
      const inventory = await readInventory(opened);
      checkNotSuspended(inventory);
      const session = aroundHolds(opened, inventory);
      const wanted = number ?? defaultRollbackTarget(inventory.facts.revisions);
      if (wanted === undefined) throw noEarlierRevision();
      await Promise.all([reachOtherClusters(session, inventory, loaded), checkSameProgram(session, inventory, loaded)]);

      const revision = await loadRevision(session, inventory, wanted, loaded?.graph);
      session.report.say("info", `Going back to revision ${wanted}.`);
      await new Run(session, inventory, heldLock, findings, {
        command: "up",
        history: {
          cause: rollbackCause(wanted),
          provenance: () => findProvenance(session, inventory, revisionCheckout(inventory, wanted)),
        },
        extensions,
        source: revisionSource(revision, session),
        isRollback: true,
        sparing: revision.unrecorded,

        revision,
      }).execute();
    });
    if (!found) throw noEarlierRevision();
  });
}
