import { unfinishedError } from "../features/moves";
import { checkNotSuspended } from "../features/suspension";
import type { Removal } from "../model/actions";
import type { Entry } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import { type Result, summarizeSteps } from "../model/events";
import type { Plan } from "../model/plan";
import { makeStep } from "../model/steps";
import { Applier } from "../pipeline/apply/applier";
import { liveCheckContext } from "../pipeline/check/cluster-reader";
import { WriteChecks } from "../pipeline/check/write-checks";
import { withContexts } from "../pipeline/plan/plan";
import { Planner } from "../pipeline/plan/planner";
import { matchTargets } from "../pipeline/plan/targets";
import { type PartialResult, confirm } from "../pipeline/present";
import { Program } from "../pipeline/resolve/program";
import { deleteOldState } from "../pipeline/run";
import { roles } from "../roles";
import { type HandOver, handOverRemovals, planHandOvers } from "../roles/release/to-helm";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { type HeldLock, locked } from "../state/locked";
import { type Invocation, command } from "./command";
import { reachOtherClusters, readInventory } from "./preparation";
import { checkSameProgram } from "./provenance";

/** The removal that gives an entry's objects up. Nothing is deleted, so the entry's edges don't matter. */
function forgetting(
  entry: Entry,
  session: Session,
  { isShown, note = "forgotten: it stays in the cluster" }: { isShown: boolean; note?: string },
): Removal {
  const connection = session.connections.forCluster(entry.cluster);
  if (!connection)
    session.report.warn("no-provider", entry, "No provider leads to its cluster, so it keeps its ownership labels.");
  const steps = isShown ? [makeStep("delete", entry, { retained: true, note })] : [];
  return withContexts(
    { type: connection ? "forget" : "drop-entry", entry: { ...entry, after: [] }, steps },
    connection,
  );
}

/** Shows the removals, asks for consent, and carries them out. */
async function carryOut(
  removals: readonly Removal[],
  session: Session,
  inventory: Inventory,
  { lock }: HeldLock,
  findings: PartialResult,
): Promise<void> {
  const { report } = session;
  const steps = (findings.steps = report.showSteps(removals.flatMap((removal) => removal.steps)));
  report.emit({ type: "plan", steps, summary: summarizeSteps(steps), stage: 1, pending: [] });
  if (steps.length > 0) await confirm(session, steps);

  const plan: Plan = {
    command: "forget",
    isRollback: false,
    targeted: true,
    actions: [],
    removals,
    pending: [],
    untouched: [],
    outputs: undefined,
    outputChanges: [],
  };
  const planner = new Planner(session, inventory, new Program([]), { command: "forget", roles });
  const context = liveCheckContext(session, planner);
  const applier = new Applier(session, inventory, lock, {
    plan,
    planner,
    checks: new WriteChecks([], plan, context, () => context),
  });
  await applier.prune();
  await applier.finish();
}

/**
 * Notes that a rollback must not take up what has been forgotten. A chart stays unless all of it has gone over to Helm,
 * so that the same command can finish the work.
 */
function noteForgotten(entries: readonly Entry[], handOvers: readonly HandOver[], inventory: Inventory): void {
  for (const { entries: own, release } of handOvers) {
    if (own.some(({ key }) => inventory.entries.has(key))) own.forEach((entry) => inventory.put(entry));
    else inventory.setFacts({ installed: inventory.facts.installed.filter((urn) => urn !== release.chart) });
  }
  const gone = entries.map(({ key }) => key).filter((key) => !inventory.entries.has(key));
  if (gone.length > 0) inventory.setFacts({ forgotten: [...(inventory.facts.forgotten ?? []), ...gone] });
}

/** Drops entries from the inventory, and gives up their objects: to nobody, or to Helm. It deletes nothing. */
export function forget(invocation: Invocation, targets: readonly string[], { toHelm = false } = {}): Promise<Result> {
  return command(invocation, async (session, findings, loaded) => {
    if (targets.length === 0)
      throw new DiagnosticError("unknown-target", "Name what to forget: a URN, or Kind/[namespace/]name.");
    await locked(session, { create: false }, async (heldLock) => {
      const inventory = await readInventory(session);
      if (!inventory.existed) return;
      checkNotSuspended(inventory);
      if (inventory.facts.transfer) throw unfinishedError(inventory.facts.transfer);
      const named = [...matchTargets("forget", targets, [...inventory.entries.values()], { roles })];
      await Promise.all([reachOtherClusters(session, inventory, loaded), checkSameProgram(session, inventory, loaded)]);
      const handOvers = toHelm ? await planHandOvers(named, inventory, session) : [];
      const entries = toHelm ? handOvers.flatMap((one) => one.entries) : named;
      const showsAll = entries.every((entry) => roles(entry).isBookkeeping);
      const forgotten = (entry: Entry, note?: string): Removal =>
        forgetting(entry, session, { isShown: showsAll || !roles(entry).isBookkeeping, note });
      const removals = toHelm
        ? handOvers.flatMap((one) => handOverRemovals(one, forgotten))
        : entries.map((entry) => forgotten(entry));
      try {
        await carryOut(removals, session, inventory, heldLock, findings);
        session.signal.throwIfAborted();
      } finally {
        noteForgotten(entries, handOvers, inventory);
        await inventory.save(heldLock.closing);
      }
      await deleteOldState(session, inventory, heldLock);
    });
    if (findings.steps.length === 0)
      throw new DiagnosticError("no-state", "The stack has no state, so there is nothing to forget.");
  });
}
