import type { LoadedProgram } from "@keelson/program";
import { warnOfStaleOutputs } from "../features/contracts/stale";
import { shownOutputs } from "../manifests/masking";
import type { Entry } from "../model/entry";
import type { Health, Result, Step } from "../model/events";
import { formatTitle } from "../model/identity";
import { type Node, nodeKey, ownsObject } from "../model/nodes";
import { makeStep } from "../model/steps";
import { promotedConfig } from "../model/versions";
import { findHeldEntries, findPendingNodes } from "../pipeline/plan/pending";
import {
  type PlannedProgram,
  type ProgramSource,
  planProgram,
  reportObstacles,
  withContexts,
} from "../pipeline/plan/plan";
import type { Planner } from "../pipeline/plan/planner";
import { roles } from "../roles";
import { objectEntry } from "../roles/object/entry";
import { flatMapInBatches } from "../session/pacing";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
import { secretsIn } from "../state/masking";
import { lastGood } from "../state/revisions";
import { type Invocation, command } from "./command";
import { loadRevision, prepareProgram, prepareProviders, revisionSource } from "./preparation";
import { readDeployedOrSummary, summaryOutputs, summarySteps } from "./without-secrets";

export async function lastGoodSource(session: Session, inventory: Inventory): Promise<ProgramSource> {
  const good = lastGood(inventory);
  return revisionSource(good && (await loadRevision(session, inventory, good.number, undefined)), session);
}

/**
 * Plans the program or, if that has stand-ins for some secrets, the last good revision. A source may turn out to
 * need a stand-in only once it is planned.
 */
async function planForStatus(
  session: Session,
  inventory: Inventory,
  loaded: LoadedProgram | undefined,
  byRevision: boolean,
): Promise<PlannedProgram> {
  const { report } = session;
  const standIns = loaded?.graph.standIns ?? [];
  const plan = (source: ProgramSource): Promise<PlannedProgram> =>
    planProgram(session, inventory, source, { command: "preview", roles });
  const planned =
    loaded && !byRevision && standIns.length === 0 && (await plan(prepareProgram(session, inventory, loaded)));
  if (planned && standIns.length === 0) return planned;
  if (loaded && !byRevision) {
    const names = [...new Set(standIns.map(({ name }) => name))].join(", ");
    report.say("info", `Drift is measured against the last good revision, since this user lacks: ${names}.\n`);
  }
  // Without the program, its secret settings are known only by their digests.
  report.redactor.recognize = (text) => secretsIn(text, inventory);
  await prepareProviders(session, inventory, loaded);
  return plan(await lastGoodSource(session, inventory));
}

/** The health of an object that has no action to tell it. */
async function entryHealth({ session, liveObjects }: Planner, entry: Entry, node: Node | undefined): Promise<Health> {
  const connection = session.connections.forCluster(entry.cluster);
  if (!connection) return { state: "missing", message: "No provider leads to its cluster." };
  const live = await liveObjects.read(connection, entry, entry);
  if (live) return liveObjects.assessHealth(connection, live, node?.status === "resolved" ? node : undefined);
  if (objectEntry(entry)?.completed) return { state: "ready", message: "completed" };
  return { state: "missing", message: "It is not in the cluster." };
}

/** A run that failed has left no revision, so the secrets that it deployed are known from their objects alone. */
async function learnSecrets({ session: { connections, report }, inventory, liveObjects }: Planner): Promise<void> {
  await Promise.all(
    [...inventory.entries.values()].map(async (entry) => {
      const connection =
        entry.secrets && ["object", "patch"].includes(entry.tag) ? connections.forCluster(entry.cluster) : undefined;
      const live = connection && (await liveObjects.read(connection, entry, entry));
      if (live) report.redactor.addSecrets({ value: live, secrets: entry.secrets ?? [] });
    }),
  );
  report.redactor.addSecrets(inventory.facts.outputs);
}

/** Each deployed object's health and drift. Drift is measured against the program or, without one, the last good revision. */
export async function statusSteps(
  session: Session,
  inventory: Inventory,
  loaded?: LoadedProgram,
  byRevision = false,
): Promise<Step[]> {
  const { connections } = session;
  const { planner, callbacks } = await planForStatus(session, inventory, loaded, byRevision);
  const { program, targeting } = planner;
  if (targeting.unmatched[0]) throw targeting.unmatched[0];
  await learnSecrets(planner);

  const nodes = new Map(program.nodes.map((node) => [nodeKey(node), node]));
  const pending = findPendingNodes(program, planner.obstacles, callbacks, (node) => targeting.includes(node));
  const held = findHeldEntries([...inventory.entries.values()], program, { nodes: pending, callbacks }, () => true);
  // A failed node without a key may well declare what seems to have left.
  const isUnresolved = (node: Node): boolean => node.status === "failed" && node.key === undefined;
  const isDeployed = (node: Node): boolean => targeting.includes(node) && inventory.entries.has(nodeKey(node) ?? "");
  reportObstacles(
    planner,
    program.nodes.filter((node) => !pending.has(node.id) && (isUnresolved(node) || isDeployed(node))),
  );

  const entrySteps = async (entry: Entry): Promise<readonly Step[]> => {
    const node = nodes.get(entry.key);
    const connection = connections.forCluster(entry.cluster);
    if (!targeting.includes(entry) && !(node && targeting.includes(node))) return [];
    const action = node && planner.plannedAction(node.id);
    const [step] = action?.steps ?? [];
    const health = action && step && (await planner.health(action));
    if (step && health) return withContexts({ steps: [{ ...step, health }] }, connection).steps;
    if (!ownsObject(entry)) return [];
    const hasLeft = !node && !held.has(entry) && !program.nodes.some(isUnresolved) && connection !== undefined;
    const details = {
      health: await entryHealth(planner, entry, node),
      verified: false,
      note: hasLeft ? "no longer declared" : undefined,
    };
    return withContexts({ steps: [makeStep("same", entry, details)] }, connection).steps;
  };
  return flatMapInBatches([...inventory.entries.values()], entrySteps);
}

/** @param byRevision set to use only the providers of a program that may be ahead of the stack */
export function status(invocation: Invocation, { byRevision = false } = {}): Promise<Result> {
  return command(invocation, async (session, findings, loaded) => {
    const { report } = session;
    const state = await readDeployedOrSummary(session);
    const isWhole = state instanceof Inventory;
    const steps = await (isWhole ? statusSteps(session, state, loaded, byRevision) : summarySteps(state, session));
    findings.steps = report.showSteps(steps);
    findings.outputs = isWhole ? shownOutputs(state.facts.outputs, report) : summaryOutputs(state, session);
    const { running } = isWhole ? state.facts : state;
    if (running) findings.running = { ...running, config: promotedConfig(running) };
    await warnOfStaleOutputs((isWhole ? state.facts.contract : state)?.reads ?? [], session);
    for (const step of steps) {
      if (step.health?.state !== "ready" && step.health?.state !== "unknown")
        report.error("not-ready", undefined, `${formatTitle(step)} is not healthy: ${step.health?.message}`);
    }
  });
}
