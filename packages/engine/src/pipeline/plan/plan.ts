import { type Action, type Removal, dropEntry, makesChanges } from "../../model/actions";
import { type Entry, updatedEntry } from "../../model/entry";
import { Skipped, option } from "../../model/errors";
import type { Step } from "../../model/events";
import { type Node, NotYet, isKeyedNode, isSkipped, keyedEdges, nodeKey, ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import type { ChosenRevision } from "../../state/revisions";
import { Listings } from "../live/listings";
import type { Knowledge } from "../resolve/draft";
import type { Program, WaitingCallback } from "../resolve/program";
import type { PlanContext } from "./context";
import { type Postponement, checkTargetedRemovals, findHeldEntries, findPendingNodes, listPostponed } from "./pending";
import { Planner, type PlannerOptions } from "./planner";
import { planRemovals } from "./removals";
import { planOutputs, withOptionChanges } from "./stored-changes";

/** Gives the program as far as it can be resolved with what is known. */
export type ProgramSource = (known?: Knowledge) => Promise<Program>;

export interface PlanOptions extends PlannerOptions {
  /** Limits pruning to these keys. */
  prunable?: ReadonlySet<string> | undefined;
  /** Keys that are not pruned, though the program lacks them. */
  sparing?: readonly string[] | undefined;
  /** The revision that is being returned to. */
  revision?: ChosenRevision | undefined;
}

/** A planner that has been asked about every node, and the callbacks that can't run yet. */
export interface PlannedProgram {
  planner: Planner;
  callbacks: WaitingCallback[];
}

const countResolved = ({ nodes }: Program): number => nodes.filter(({ status }) => status !== "pending").length;

/**
 * Resolves and plans in rounds: what the plan knows, such as the address of a Service that exists, lets more of the
 * program be resolved. A program that is whole from the start takes one round.
 */
export async function planProgram(
  session: Session,
  inventory: PlanContext["inventory"],
  source: ProgramSource,
  options: PlannerOptions,
): Promise<PlannedProgram> {
  const listings = new Listings(session, inventory.entries);
  // The server makes its lists while this process resolves the program.
  if (!options.deployed && !session.options.targets) listings.startAll();
  let program = await source();
  for (let earlier: Planner | undefined; ;) {
    const planner: Planner = new Planner(session, inventory, program, { ...options, listings }, earlier);
    await planner.planAll();
    const callbacks = await program.code.runCallbacks(planner.read);
    const grown = program.code.hasGrown();
    if (!grown && countResolved(program) === program.nodes.length) return { planner, callbacks };
    const next = await source(planner);
    if (!grown && next.nodes.length === program.nodes.length && countResolved(next) === countResolved(program)) {
      // The same nodes are pending, but it is clearer now what for.
      for (const node of next.nodes)
        if (node.status === "pending") planner.obstacles.set(node.id, new NotYet(node.waitsFor));
      return { planner, callbacks };
    }
    [program, earlier] = [next, planner];
  }
}

export function reportObstacles(
  { obstacles, targeting, session: { report, leftOut } }: Planner,
  nodes: readonly Node[],
): void {
  for (const node of nodes) {
    const error = obstacles.get(node.id);
    if (error === undefined || error instanceof NotYet || error instanceof Skipped) continue;
    if (targeting.includes(node)) report.fail(error, node);
    else
      report.warn(
        "left-out",
        node,
        `${leftOut?.has(nodeKey(node) ?? "") ? "Held" : `Left out by ${option("targets")}`}: ${report.explain(error)}`,
      );
  }
}

/** A step names another cluster by its context. */
export function withContexts<T extends { steps: readonly Step[] }>(
  item: T,
  connection: ClusterConnection | undefined,
): T {
  if (!item.steps.some(({ cluster }) => cluster !== undefined)) return item;
  return { ...item, steps: item.steps.map((step) => ({ ...step, cluster: connection?.context ?? step.cluster })) };
}

/** The actions of this stage, with the edges that the whole program gives them. */
function collectActions(planner: Planner, pending: Postponement["nodes"]): Action[] {
  const nodes = planner.program.nodes.map((node) => planner.lateEdges.addedTo(node));
  const edges = keyedEdges(nodes);
  let planned: Set<string | undefined> | undefined;
  // An edge to something without an entry can't be stored, and would pass for a change in every run.
  const hasEntry = (key: string): boolean =>
    planner.inventory.entries.has(key) ||
    (planned ??= new Set(nodes.map(({ id }) => planner.plannedAction(id)?.entry?.key))).has(key);
  return nodes.flatMap(({ id, needs }) => {
    const action = pending.has(id) || planner.isDeployed(id) ? undefined : planner.plannedAction(id);
    if (!action) return [];
    const entry =
      action.entry && updatedEntry(action.entry, { after: [...(edges.get(id)?.keys() ?? [])].filter(hasEntry) });
    return [
      withContexts(
        entry === action.entry && needs === action.node.needs
          ? action
          : { ...action, entry, node: { ...action.node, needs } },
        planner.session.connections.get(action.node.connectionKey),
      ),
    ];
  });
}

/** An entry under another key may be the very object that the program declares, as when a kind's scope wasn't known. */
function spareDeclared(removals: readonly Removal[], planner: Planner): Removal[] {
  if (removals.length === 0) return [];
  const actions = planner.program.nodes.flatMap(({ id }) => planner.plannedAction(id) ?? []);
  const declared = new Set(
    actions.flatMap(({ entry, live }) => (entry && ownsObject(entry) && live ? [live.metadata.uid] : [])),
  );
  return removals.map((removal) =>
    removal.deletes && declared.has(removal.deletes.live.metadata.uid) ? dropEntry(removal.entry) : removal,
  );
}

function listUntouched(
  { program, inventory }: Planner,
  actions: readonly Action[],
  removals: readonly Removal[],
  undeclared: readonly Entry[],
): Plan["untouched"] {
  const touched = new Set([...actions, ...removals].map(({ entry }) => entry?.key));
  const declared = program.nodes.filter(isKeyedNode).filter(ownsObject);
  const others = undeclared.filter(ownsObject);
  return [
    ...declared
      .filter(({ key }) => !touched.has(key))
      .map(({ identity, key }) => ({ identity, uid: inventory.entries.get(key)?.uid, declared: true })),
    ...others
      .filter(({ key }) => !touched.has(key))
      .map((entry) => ({ identity: entry, uid: entry.uid, declared: false })),
  ];
}

/** Plans one stage against the live clusters. It writes nothing, and reports every error that it finds. */
export async function makePlan(
  { planner, callbacks }: PlannedProgram,
  { prunable, sparing = [], deployed, revision }: PlanOptions,
): Promise<Plan> {
  const { session, inventory, program, targeting, command, isRollback } = planner;
  // The first stage has seen every target name something.
  if (!deployed && targeting.unmatched[0]) throw targeting.unmatched[0];
  const nodes = findPendingNodes(program, planner.obstacles, callbacks, (node) => targeting.includes(node));
  reportObstacles(
    planner,
    program.nodes.filter(({ id }) => !nodes.has(id)),
  );

  const entries = [...inventory.entries.values()];
  const declared = new Set(program.nodes.map(nodeKey));
  const withoutNode = entries.filter(({ key }) => !declared.has(key));
  for (const key of sparing) declared.add(key);
  // A resource that failed to resolve, or whose cluster doesn't answer, may well declare what seems to have left.
  const undeclared = program.nodes.some((node) => node.status === "failed" || isSkipped(node))
    ? []
    : withoutNode.filter(({ key }) => !declared.has(key));
  const mayGo = (entry: Entry): boolean => targeting.includes(entry) && (prunable?.has(entry.key) ?? true);
  const held = findHeldEntries(
    undeclared,
    program,
    { nodes, callbacks },
    ({ cluster }) => session.connections.forCluster(cluster) !== undefined,
  );
  const leaving = undeclared.filter((entry) => mayGo(entry) && !held.has(entry));
  if (targeting.isPartial) checkTargetedRemovals(leaving, program, callbacks, (node) => targeting.includes(node));
  const planned = await planRemovals(
    planner,
    leaving,
    entries.filter((entry) => declared.has(entry.key) || held.has(entry)),
  );
  const removals = spareDeclared(planned, planner).map((removal) =>
    withContexts(removal, session.connections.forCluster(removal.entry.cluster)),
  );
  const actions = collectActions(planner, nodes).map((action) =>
    withOptionChanges(action, inventory.entries.get(action.node.key ?? "")),
  );
  // A revision's outputs describe the whole stack, so a targeted rollback keeps today's.
  const restored = targeting.isPartial ? undefined : revision?.outputs;
  const outputs = isRollback || command === "destroy" ? restored : await program.code.outputs(planner.read);
  const mayChange = deployed !== undefined || nodes.size > 0 || actions.some(makesChanges);

  session.signal.throwIfAborted();

  const included = new Map([...held].filter(([entry]) => mayGo(entry)));
  // Under `--target`, a callback counts only for an object that it has deployed and that is a target.
  const awaited = !targeting.takesNewResources
    ? callbacks.filter(({ waitsFor }) => [...included.values()].includes(waitsFor))
    : callbacks;
  return {
    command,
    isRollback,
    targeted: targeting.isPartial,
    actions,
    removals,
    pending: listPostponed({ nodes, callbacks: awaited, held: included }, program),
    untouched: listUntouched(planner, actions, removals, withoutNode),
    outputs,
    outputChanges: outputs ? planOutputs(outputs, mayChange, planner) : [],
  };
}
