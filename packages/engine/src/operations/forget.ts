import { disown } from "../roles/object/apply/disown";
import type { Entry } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import { type Result, type Step, summarizeSteps } from "../model/events";
import { isBookkeeping } from "../roles/release/entry";
import { makeStep } from "../model/steps";
import { withContexts } from "../pipeline/plan/plan";
import { matchTargets } from "../pipeline/plan/targets";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { locked } from "../state/locked";
import { forgetEntry } from "../pipeline/record/write-ahead";
import { type Invocation, type PartialResult, command } from "./command";
import { prepareProviders, readInventory } from "./preparation";
import { checkSameProgram } from "./provenance";
import { deleteOldState } from "../pipeline/run";
import { confirm } from "../pipeline/stage";
import { type HandOver, giveToHelm, isInManifest, planHandOvers, writeRecords } from "../roles/release/to-helm";

function forgettingSteps(entries: readonly Entry[], toHelm: boolean, { connections }: Session): Step[] {
  const shown = entries.every(isBookkeeping) ? entries : entries.filter((entry) => !isBookkeeping(entry));
  return shown.flatMap((entry) => {
    const note = toHelm && isInManifest(entry) ? "handed to Helm" : "forgotten: it stays in the cluster";
    const steps = [makeStep("delete", entry, { retained: true, note })];
    return withContexts({ steps }, connections.forCluster(entry.cluster)).steps;
  });
}

async function present(steps: readonly Step[], session: Session, findings: PartialResult): Promise<void> {
  const { report } = session;
  findings.steps = report.showSteps(steps);
  report.emit({ type: "plan", steps: findings.steps, summary: summarizeSteps(steps), stage: 1, pending: [] });
  if (steps.length > 0) await confirm(session, findings.steps);
}

/** Resolves to the entries for which `release` has succeeded. */
async function releaseEach(
  entries: readonly Entry[],
  { report }: Session,
  release: (entry: Entry) => Promise<void>,
): Promise<Entry[]> {
  const released = entries.map(async (entry) => {
    try {
      await release(entry);
      report.progress(entry.key, { state: "done" });
      return [entry];
    } catch (error) {
      report.progress(entry.key, { state: "failed" });
      report.fail(error, entry);
      return [];
    }
  });
  return (await Promise.all(released)).flat();
}

async function dropEntries(entries: readonly Entry[], inventory: Inventory, session: Session): Promise<void> {
  const { connections, owner, report, signal } = session;
  const released = await releaseEach(entries, session, async (entry) => {
    const connection = connections.forCluster(entry.cluster);
    if (connection) await disown(entry, connection, owner, { signal }, { forGood: true });
    else report.warn("no-provider", entry, "No provider leads to its cluster, so it keeps its ownership labels.");
  });
  for (const { key } of released) forgetEntry(inventory, key);
}

/** The chart stays in the inventory unless all of it has gone over, so that the same command can finish the work. */
async function handOver(planned: HandOver, inventory: Inventory, session: Session): Promise<void> {
  const { entries, release } = planned;
  await writeRecords(planned, session);
  const released = await releaseEach(entries, session, (entry) => giveToHelm(entry, planned, session));
  if (released.length < entries.length) return;
  for (const { key } of entries) forgetEntry(inventory, key);
  inventory.setFacts({ installed: inventory.facts.installed.filter((urn) => urn !== release.chart) });
}

/** Drops entries from the inventory, and gives up their objects: to nobody, or to Helm. It deletes nothing. */
export function forget(invocation: Invocation, targets: readonly string[], { toHelm = false } = {}): Promise<Result> {
  return command(invocation, async (session, findings, finished) => {
    if (targets.length === 0)
      throw new DiagnosticError("unknown-target", "Name what to forget: a URN, or Kind/[namespace/]name.");
    await locked(session, { create: false }, async (heldLock) => {
      const inventory = await readInventory(session);
      if (!inventory.existed) return;
      const named = [...matchTargets("forget", targets, [...inventory.entries.values()])];
      await Promise.all([
        prepareProviders(session, inventory, finished),
        checkSameProgram(session, inventory, finished),
      ]);
      const handOvers = toHelm ? await planHandOvers(named, inventory, session) : [];
      const entries = toHelm ? handOvers.flatMap((one) => one.entries) : named;
      await present(
        [...handOvers.flatMap(({ steps }) => steps), ...forgettingSteps(entries, toHelm, session)],
        session,
        findings,
      );

      try {
        if (!toHelm) await dropEntries(entries, inventory, session);
        for (const planned of handOvers) await handOver(planned, inventory, session);
      } finally {
        await inventory.save(heldLock.closing);
      }
      await deleteOldState(session, inventory, heldLock);
    });
    if (findings.steps.length === 0)
      throw new DiagnosticError("no-state", "The stack has no state, so there is nothing to forget.");
  });
}
