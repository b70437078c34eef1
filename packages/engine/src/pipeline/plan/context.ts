import { type Action, makesChanges } from "../../model/actions";
import type { DiagnosticCode } from "../../model/codes";
import { NONE } from "../../model/collections";
import { type Entry, makeEntry, updatedEntry } from "../../model/entry";
import {
  type Edge,
  type KeyedNode,
  type Node,
  type NodeId,
  type Properties,
  type ResolvedNode,
  roleName,
} from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import type { LiveObjects } from "../live/live-objects";
import type { Program } from "../resolve/program";

/** What the planner of one resource can ask. */
export interface PlanContext {
  readonly session: Session;
  readonly inventory: Pick<Inventory, "entries" | "facts" | "digest" | "digestFor" | "existed" | "store">;
  readonly program: Program;
  readonly liveObjects: LiveObjects;
  readonly command: Plan["command"];
  /** A rollback, in which no Job runs. */
  readonly isRollback: boolean;
  inputs(node: ResolvedNode): Promise<Properties>;
  /** Rejects with `Skipped` if the node can't be planned, and with `NotYet` if it is pending. */
  action(id: NodeId): Promise<Action>;
  /** What Outputs see of a node in this plan. */
  state(id: NodeId): Promise<Properties>;
  /** What a run without `--target` would do to a node. Resolves to undefined if that can't be planned. */
  untargetedAction(id: NodeId): Promise<Action | undefined>;
  /** Whether `--replace` names a node. */
  isReplaced(node: Node): boolean;
  /** Whether `--target` leaves a node as it is. */
  isLeftOut(id: NodeId): boolean;
  /** Whether an earlier stage has deployed it. */
  isDeployed(id: NodeId): boolean;
}

/** Whether this stage is yet to change a node. */
export async function willChange(planning: PlanContext, id: NodeId): Promise<boolean> {
  return !planning.isDeployed(id) && makesChanges(await planning.action(id));
}

/** The nodes that these edges lead to, directly or not, and that this stage is yet to change. */
export async function changingNodes(planning: PlanContext, edges: readonly Edge[]): Promise<Node[]> {
  const nodes = planning.program.reachable(edges);
  const changes = await Promise.all(nodes.map(({ id }) => willChange(planning, id)));
  return nodes.filter((_, index) => changes[index]);
}

/** Whether something that the node needs is created or changed first, so that the server can't judge it yet. */
export async function awaitsChanges(
  planning: PlanContext,
  node: ResolvedNode,
  { beyondNamespace = false } = {},
): Promise<boolean> {
  if (planning.session.upstream?.bearsOn(node, { beyondNamespace })) return true;
  const namespace = beyondNamespace && node.identity ? planning.program.declared.namespace(node.identity) : undefined;
  for (const { id } of planning.program.reachable(node.needs)) {
    if (id !== namespace?.id && (await willChange(planning, id))) return true;
  }
  return false;
}

/** What the planner of a removal can ask. */
export interface RemovalContext extends PlanContext {
  /** The entries that the plan keeps. */
  readonly staying: readonly Entry[];
}

/** Thrown for an entry that has left the program and can't be removed. Entries with the same `reason` are listed together. */
export class EntryStays extends Error {
  constructor(
    readonly code: DiagnosticCode,
    readonly reason: string,
    readonly hint: string,
  ) {
    super(reason);
  }
}

/**
 * A node's entry as it is to be stored: the earlier one, if any, with today's URN and options.
 * @param own the fields of the role that follow from the declaration
 */
export function entryFor<E extends Entry>(
  { inventory }: Pick<PlanContext, "inventory">,
  node: KeyedNode,
  own?: NoInfer<Partial<E>>,
): E {
  const previous = inventory.entries.get(node.key);
  // A node from a stored revision doesn't know some things, and keeps what is on record.
  const isDeclared = node.id >= 0;
  const { cluster, apiVersion, kind, namespace, name } = node.identity;
  const { deletion } = node.options;
  const declared: Partial<Entry> = Object.assign(
    {
      tag: roleName(node),
      key: node.key,
      urn: node.urn,
      cluster,
      apiVersion,
      kind,
      namespace,
      name,
      component: node.component,
      deletion:
        node.deletedWith || deletion.deletedWith
          ? Object.assign({}, deletion, { deletedWith: node.deletedWith })
          : deletion,
      namespaceImported: isDeclared ? node.namespaceImported || undefined : previous?.namespaceImported,
      callbackReads: isDeclared ? node.callback?.reads : previous?.callbackReads,
    },
    own,
  );
  return (previous ? updatedEntry(previous, declared) : makeEntry<Entry>({ after: NONE }, declared)) as E;
}
