import type { Reconcile } from "@keelson/program";
import { hasExpired, storedExpiry } from "../features/expiry/stored";
import { withLiveGenerated } from "../features/generated-values/rollback";
import { currentHolds, describeHold } from "../features/holds";
import { type Limit, findLimit } from "../features/reconcile/limits";
import { forRepair, isRepairedRole, repairHistory, repairedPart } from "../features/reconcile/repair";
import { accountName } from "../features/reconcile/setting";
import { describeSuspension } from "../features/suspension";
import type { Certificate } from "../model/certificates";
import { type Conditions, countConditions, hasDrifted } from "../model/drift";
import { type Entry, isSameWhenStored } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import type { Result, Step } from "../model/events";
import { HOME, type ObjectName } from "../model/identity";
import { isKeyedNode } from "../model/nodes";
import type { Planner } from "../pipeline/plan/planner";
import { Run } from "../pipeline/run";
import { answered } from "../refusals/answers";
import { roles } from "../roles";
import { objectEntry } from "../roles/object/entry";
import { KNOWN } from "../session/connection";
import { type Session, leavingOut } from "../session/session";
import { NewerFormatError } from "../state/document-store";
import type { Inventory } from "../state/inventory";
import { listCertificates } from "../state/inventory-format";
import { activeHolder } from "../state/lock";
import { locked } from "../state/locked";
import { secretsIn } from "../state/masking";
import { type ChosenRevision, lastGood, readRevision } from "../state/revisions";
import { type Invocation, command } from "./command";
import { destroy } from "./deploy";
import { extensions } from "./extensions";
import { measure, planDrift } from "./measure";
import { readDeployed, revisionSource } from "./preparation";

// What the controller does to one stack. It looks without the lock. It writes under the lock, and only if the stack's
// state is still the one that it has looked at.

/** An object whose changes may be drift. */
export interface WatchedObject extends ObjectName {
  key: string;
  /** Whether the object carries the ownership label. */
  isLabelled: boolean;
}

/** An object that has drifted, or that can't be compared. */
export interface Finding {
  key: string;
  /** The object's step, with its secrets masked. */
  step: Step;
  /** The UID that is on record for the object. */
  uid: string | undefined;
  /** Why the object is not to be repaired. */
  limit: Limit | undefined;
}

/** Why a whole stack is left alone. */
export interface Skip {
  reason: "locked" | "suspended" | "failed-run" | "newer-format" | "forbidden" | "error";
  message: string;
}

/** What a stack's state and objects have shown. */
export interface Observation {
  /** The `resourceVersion` of the inventory. */
  version: string;
  conditions: Conditions;
  findings: Finding[];
  /** How many objects are held. */
  held: number;
  heldAndDrifted: number;
  certificates: Certificate[];
  /** The keys of the objects that have a readiness test of their own. */
  tested: string[];
  isExpired: boolean;
  /** Whether the last run was a destruction that has not succeeded. */
  isBeingDestroyed: boolean;
  /** The milliseconds until a hold, a certificate or the stack itself ends. */
  nextEnd: number | undefined;
}

export interface Inspection {
  skip?: Skip | undefined;
  /** Absent if the stack is locked, or can't be read. */
  seen?: Observation | undefined;
}

/** Why a stack is left alone whose state can't be read. */
export const skipFor = (error: unknown, message: string): Skip => ({
  reason: answered(error, 403) ? "forbidden" : error instanceof NewerFormatError ? "newer-format" : "error",
  message,
});

async function findHolder({ connections, owner, signal }: Session): Promise<Skip | undefined> {
  const address = { resource: KNOWN.leases, namespace: owner.stateNamespace, name: owner.stateName };
  const active = activeHolder(await connections.home.cluster.get(address, { signal }));
  return active && { reason: "locked", message: `It is locked by ${active.holder}.` };
}

/** Half way through a run, all that it has changed would pass for drift, and the run itself for one that has failed. */
async function findRunSince(inventory: Inventory, session: Session): Promise<Skip | undefined> {
  const { connections, owner, signal } = session;
  const holder = await findHolder(session);
  const address = { resource: KNOWN.secrets, namespace: owner.stateNamespace, name: owner.stateName };
  const head = holder ? undefined : await connections.home.cluster.get(address, { signal, metadataOnly: true });
  if (head?.metadata.resourceVersion === inventory.resourceVersion) return undefined;
  return holder ?? { reason: "locked", message: "A run has just changed it." };
}

function findSkip(
  { owner, facts: { suspended, revisions, transfer } }: Inventory,
  seen: Observation,
): Skip | undefined {
  const last = revisions.at(-1);
  if (suspended) return { reason: "suspended", message: describeSuspension(owner.title, suspended) };
  if (transfer)
    return { reason: "failed-run", message: `A move from ${transfer.from} to ${transfer.to} has not ended.` };
  // The destruction of an expired stack is taken up again.
  if (!last || last.ok || (seen.isExpired && seen.isBeingDestroyed)) return undefined;
  const message = `Its last run (revision ${last.number}, ${last.cause}) has not succeeded, so it is not known what it should be. Run up or rollback.`;
  return { reason: "failed-run", message };
}

function toWatched(entry: Entry): WatchedObject {
  const { key, apiVersion, kind, namespace, name } = entry;
  const own = objectEntry(entry);
  return { key, apiVersion, kind, namespace, name, isLabelled: own !== undefined && !own.shared };
}

async function loadRepaired(session: Session, inventory: Inventory): Promise<ChosenRevision | undefined> {
  const good = lastGood(inventory);
  session.report.redactor.recognize = (text) => secretsIn(text, inventory);
  if (!good) return undefined;
  const revision = repairedPart(await readRevision(session, inventory, good.number), inventory);
  return { ...revision, ...(await withLiveGenerated(revision, session, inventory, undefined)) };
}

async function listFindings(steps: readonly Step[], planner: Planner): Promise<Finding[]> {
  const { session, inventory, program } = planner;
  const nodes = new Map(program.nodes.filter(isKeyedNode).map((node) => [node.key, node]));
  const holds = new Map(currentHolds(inventory, session).flatMap((hold) => hold.ids.map((id) => [id, hold])));
  const whyNot = async (id: string, unchecked = "It can't be planned."): Promise<Limit | undefined> => {
    const [hold, action] = [holds.get(id), nodes.has(id) ? planner.plannedAction(nodes.get(id)!.id) : undefined];
    if (hold) return { reason: "held", message: `It is held ${describeHold(hold)}.` };
    if (!action) return { reason: "unchecked", message: unchecked, mayPass: nodes.has(id) };
    return findLimit(action, planner).catch((error: unknown) => ({
      reason: "unchecked",
      message: session.report.explain(error),
      mayPass: true,
    }));
  };
  // What is in another cluster is out of the controller's reach, and is no news.
  const notable = steps.filter((step) => step.cluster === undefined && (hasDrifted(step) || step.unchecked));
  const shown = session.report.showSteps(notable);
  return Promise.all(
    notable.map(async (step, index) => {
      const limit = await whyNot(step.id, shown[index]!.unchecked);
      return {
        key: step.id,
        uid: inventory.entries.get(step.id)?.uid,
        step: shown[index]!,
        limit: limit && { ...limit, message: session.report.shownName(limit.message) },
      };
    }),
  );
}

async function observe(session: Session, inventory: Inventory): Promise<Observation> {
  const { cluster } = session.connections.home;
  const last = inventory.facts.revisions.at(-1);
  const revision = await loadRepaired(session, inventory);
  const planned = await planDrift(session, inventory, revisionSource(revision, session));
  const steps = await measure(inventory, { ...planned, isProgram: false });
  const [holds, expires] = [currentHolds(inventory, session), storedExpiry(inventory)?.time];
  const certificates = listCertificates(inventory.entries.values(), roles).map((one) => ({
    ...one,
    name: session.report.shownName(one.name),
  }));
  const ends = [
    ...holds.map(({ until }) => until),
    ...certificates.map((one) => one.ends),
    ...(expires ? [expires] : []),
  ];
  return {
    version: inventory.resourceVersion!,
    conditions: countConditions(steps),
    findings: await listFindings(steps, planned.planner),
    held: holds.flatMap(({ ids }) => ids).length,
    heldAndDrifted: steps.filter((step) => step.heldUntil && hasDrifted(step)).length,
    certificates,
    tested: revision?.nodes.filter(({ policy }) => policy.waitUntil).map(({ key }) => key) ?? [],
    isExpired: hasExpired(expires, cluster),
    isBeingDestroyed: last?.cause === "destroy" && !last.ok,
    nextEnd: ends
      .map((time) => Date.parse(time) - cluster.now())
      .filter((left) => left > 0)
      .sort((a, b) => a - b)[0],
  };
}

/**
 * Measures a stack against its last good revision. It takes no lock, and writes nothing.
 * @param expected the setting in the stack's summary, by which the invocation's account was chosen
 * @param watch told of the stack's objects before any of them is read, so that no later change is missed
 */
export async function inspect(
  invocation: Invocation,
  expected: Reconcile,
  watch: (objects: WatchedObject[]) => Promise<void>,
): Promise<Inspection> {
  const found: Inspection = {};
  let cause: unknown;
  const look = async (session: Session): Promise<void> => {
    const [holder, read] = await Promise.allSettled([findHolder(session), readDeployed(session)]);
    if (holder.status === "fulfilled" && holder.value) return void (found.skip = holder.value);
    if (read.status === "rejected") throw read.reason;
    const inventory = read.value;
    // More people may write the summary than the inventory, so only the inventory can opt a stack in.
    if (!isSameWhenStored(inventory.facts.reconcile, expected))
      throw new DiagnosticError(
        "damaged-state",
        "Its summary and its inventory differ in reconcile.",
        "Run up, which writes both.",
      );
    if (holder.status === "rejected") throw holder.reason;
    await watch(
      [...inventory.entries.values()]
        .filter(({ tag, cluster }) => isRepairedRole(tag) && cluster === HOME)
        .map(toWatched),
    );
    const seen = await observe(session, inventory);
    const skip = findSkip(inventory, seen);
    const run = skip || seen.findings.length > 0 ? await findRunSince(inventory, session) : undefined;
    Object.assign(found, run ? { skip: run } : { skip, seen });
  };
  const { errors } = await command(invocation, (session) =>
    look(session).catch((error: unknown) => {
      cause = error;
      throw error;
    }),
  );
  return (found.skip ?? found.seen) ? found : { skip: skipFor(cause, errors.at(-1) ?? "") };
}

function checkUnchanged(inventory: Inventory, version: string): void {
  if (inventory.resourceVersion !== version)
    throw new DiagnosticError("changed-since-plan", "The stack's state has changed since it was looked at.");
}

export interface RepairResult extends Result {
  /** The objects that were written, with their UIDs. */
  repaired: Omit<Finding, "limit">[];
  /** The `resourceVersion` of the inventory afterwards. */
  version: string;
}

/**
 * Puts objects back as the last good revision has them, by an ordinary run that leaves all else out.
 * @param version that of the inspection which has chosen them
 */
export async function repair(invocation: Invocation, keys: readonly string[], version: string): Promise<RepairResult> {
  const outcome: Pick<RepairResult, "repaired" | "version"> = { repaired: [], version };
  const result = await command(invocation, async (opened, findings) => {
    await locked(opened, { create: false }, async (heldLock) => {
      const inventory = await readDeployed(opened);
      checkUnchanged(inventory, version);
      const chosen = new Set(keys);
      const others = new Set([...inventory.entries.keys()].filter((key) => !chosen.has(key)));
      const session = { ...leavingOut(opened, others), takesBackDrift: true };
      const revision = (await loadRepaired(session, inventory))!;
      const user = accountName(session.owner.stateNamespace, inventory.facts.reconcile!);
      await new Run(session, inventory, heldLock, findings, {
        command: "up",
        history: repairHistory(inventory, { revision: revision.row.number, user }),
        extensions: forRepair(extensions),
        source: revisionSource(revision, session),
        isRollback: true,
        prunable: new Set(),
        revision,
      }).execute();
      outcome.version = inventory.resourceVersion!;
      outcome.repaired = keys.flatMap((key) => {
        const step = session.report.shownStep(key);
        return step?.outcome === "done" && step.op !== "same"
          ? [{ key, step, uid: inventory.entries.get(key)?.uid }]
          : [];
      });
    });
  });
  return { ...result, ...outcome };
}

/** Destroys a stack that an inspection has found to have expired, as `destroy --expired` does. */
export const destroyExpired = (invocation: Invocation, version: string): Promise<Result> =>
  destroy({ ...invocation, options: { ...invocation.options, expired: true } }, (inventory) =>
    checkUnchanged(inventory, version),
  );

/**
 * Waits for the lock of the invocation's name, and then does `work` until the lock is lost or the run is stopped.
 * @param work given a check that resolves only while the lock is certainly held
 */
export const whileLeading = (
  invocation: Invocation,
  work: (held: () => Promise<void>, signal: AbortSignal) => Promise<void>,
): Promise<Result> =>
  command(invocation, async (session) => {
    await locked(session, { create: true }, ({ lock }) => work(() => lock.held(), session.signal));
  });
