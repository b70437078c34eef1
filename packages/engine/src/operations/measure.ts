import type { LoadedProgram } from "@keelson/program";
import { certificateStep, findExpiring } from "../features/certificates";
import { currentHolds } from "../features/holds";
import type { Entry } from "../model/entry";
import type { Health, Step } from "../model/events";
import type { Hold } from "../model/holds";
import { type Node, NotYet, nodeKey, ownsObject } from "../model/nodes";
import { makeStep } from "../model/steps";
import { findHeldEntries, findPendingNodes } from "../pipeline/plan/pending";
import {
  type PlannedProgram,
  type ProgramSource,
  planProgram,
  reportObstacles,
  withContexts,
} from "../pipeline/plan/plan";
import type { Planner } from "../pipeline/plan/planner";
import { unless } from "../refusals/answers";
import { roles } from "../roles";
import { objectEntry } from "../roles/object/entry";
import { flatMapInBatches } from "../session/pacing";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { listCertificates } from "../state/inventory-format";
import { secretsIn } from "../state/masking";
import { lastGood } from "../state/revisions";
import { loadRevision, prepareProgram, prepareProviders, revisionSource } from "./preparation";

/** What is to be planned for `status`. */
export interface Comparison extends PlannedProgram {
  /** Whether the stack is compared with its program, and not with a revision. */
  isProgram: boolean;
}

/** Plans a program or a revision so that each difference is shown, whoever has made it. */
export const planDrift = (session: Session, inventory: Inventory, source: ProgramSource): Promise<PlannedProgram> =>
  planProgram({ ...session, takesBackDrift: true }, inventory, source, { command: "preview", roles });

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
): Promise<Comparison> {
  const { report } = session;
  const standIns = loaded?.graph.standIns ?? [];
  const plan = (source: ProgramSource): Promise<PlannedProgram> => planDrift(session, inventory, source);
  const planned =
    loaded && !byRevision && standIns.length === 0 && (await plan(prepareProgram(session, inventory, loaded)));
  if (planned && standIns.length === 0) return { ...planned, isProgram: true };
  if (loaded && !byRevision) {
    const names = [...new Set(standIns.map(({ name }) => name))].join(", ");
    report.say("info", `Drift is measured against the last good revision, since this user lacks: ${names}.\n`);
  }
  // Without the program, its secret settings are known only by their digests.
  report.redactor.recognize = (text) => secretsIn(text, inventory);
  await prepareProviders(session, inventory, loaded);
  return { ...(await plan(await lastGoodSource(session, inventory))), isProgram: false };
}

const FORBIDDEN = "forbidden";
const orForbidden = (error: unknown): typeof FORBIDDEN => unless(403)(error) ?? FORBIDDEN;

/** The health of an object that has no action to tell it. */
async function entryHealth({ session, liveObjects }: Planner, entry: Entry, node: Node | undefined): Promise<Health> {
  const connection = session.connections.forCluster(entry.cluster);
  if (!connection) return { state: "unknown", message: "No provider leads to its cluster." };
  const live = await liveObjects.read(connection, entry, entry).catch(orForbidden);
  if (live === FORBIDDEN) return { state: "unknown", message: "This user may not read it." };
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
      const live = connection && (await liveObjects.read(connection, entry, entry).catch(unless(403)));
      if (live) report.redactor.addSecrets({ value: live, secrets: entry.secrets ?? [] });
    }),
  );
  report.redactor.addSecrets(inventory.facts.outputs);
}

/** Why an entry has no action that would show its drift. */
function whyUnchecked(
  node: Node | undefined,
  { planner: { obstacles, inventory, session }, isProgram }: Comparison,
): string {
  if (!node && !isProgram)
    return inventory.facts.revisions.some(({ ok }) => ok) ? "The last good revision doesn't have it." : NO_REVISION;
  const obstacle = node && obstacles.get(node.id);
  const cause = obstacle === undefined || obstacle instanceof NotYet ? "" : session.report.explain(obstacle);
  return cause || "It is made from something that can't be planned now.";
}

export const NO_REVISION = "No run has succeeded yet, so there is no good revision to compare with.";

/** The steps of `status`, with the end of its hold on each that has one. */
export function withHolds(steps: Step[], holds: readonly Hold[]): Step[] {
  const ends = new Map(holds.flatMap(({ ids, until }) => ids.map((id) => [id, until])));
  return ends.size === 0
    ? steps
    : steps.map((step) => (ends.has(step.id) ? { ...step, heldUntil: ends.get(step.id)! } : step));
}

/** Each deployed object's health and drift, and the certificates that are expiring. */
export async function measure(inventory: Inventory, comparison: Comparison): Promise<Step[]> {
  const { planner, callbacks, isProgram } = comparison;
  const { session } = planner;
  const { connections } = session;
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
    const hasLeft =
      isProgram && !node && !held.has(entry) && !program.nodes.some(isUnresolved) && connection !== undefined;
    const details = {
      health: await entryHealth(planner, entry, node),
      verified: false,
      note: hasLeft ? "no longer declared" : undefined,
      unchecked: hasLeft ? undefined : whyUnchecked(node, comparison),
    };
    return withContexts({ steps: [makeStep("same", entry, details)] }, connection).steps;
  };
  const entries = [...inventory.entries.values()];
  const certificates = listCertificates(
    entries.filter((entry) => targeting.includes(entry)),
    roles,
  );
  return [
    ...withHolds(await flatMapInBatches(entries, entrySteps), currentHolds(inventory, session)),
    ...findExpiring(certificates, session).map((one) => certificateStep(one, session)),
  ];
}

/** Measures a stack against its program or, without one, against its last good revision. */
export async function statusSteps(
  session: Session,
  inventory: Inventory,
  loaded?: LoadedProgram,
  byRevision = false,
): Promise<Step[]> {
  return measure(inventory, await planForStatus(session, inventory, loaded, byRevision));
}
