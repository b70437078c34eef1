import { groupKind as toGroupKind, qualifiedTypeIn, shortType } from "@keelson/core";
import { groupBy } from "../../model/collections";
import { type Entry, recordedComponents } from "../../model/entry";
import { DiagnosticError, Skipped, issuesIn, option } from "../../model/errors";
import {
  CRD,
  NAMESPACE,
  formatTitle,
  identityKey,
  isBuiltIn,
  listSome,
  nameSome,
  namespaceIdentity,
} from "../../model/identity";
import {
  type Edge,
  type Node,
  type NodeId,
  NotYet,
  isDeferred,
  isGroupNode,
  isObjectNode,
  isProvider,
  isSkipped,
} from "../../model/nodes";
import type { Postponed } from "../../model/plan";
import type { Program, WaitingCallback } from "../resolve/program";
import { isDeployedBy } from "./targeting";

/** What a stage has to leave for a later one. */
export interface Postponement {
  /** The pending nodes, each with what it waits for. */
  nodes: Map<NodeId, readonly Edge[]>;
  callbacks: WaitingCallback[];
  /** The entries that must not be pruned yet, with what decides whether they will be. */
  held: Map<Entry, readonly Edge[]>;
}

/** Whether a pending node may turn out to be an object of this group and kind, or to declare one. */
const mayDeclareKind = (node: Node, groupKind: string): boolean =>
  isDeferred(node) || ("kind" in node.body && toGroupKind(node.body) === groupKind);

/** What may still come to declare a namespace or a CRD that a node lacks. */
function possibleSources(
  node: Node,
  obstacle: unknown,
  program: Program,
  callbacks: readonly WaitingCallback[],
): Edge[] {
  const issue = issuesIn(obstacle)?.[0];
  if (!issue) return [];
  const isCustom = isObjectNode(node) && !isBuiltIn(node.identity);
  const kind = issue.code === "no-namespace" ? NAMESPACE : issue.code === "not-served" && isCustom ? CRD : undefined;
  if (!kind) return [];
  const mayDeclare = (other: Node): boolean => other.status === "pending" && mayDeclareKind(other, kind);
  const sources = [
    ...program.nodes.filter(mayDeclare).map(({ id }): Edge[] => [{ id, until: "exists" }]),
    ...callbacks.map(({ waitsFor }) => waitsFor),
  ];
  return sources.filter((edges) => !program.reachable(edges).some(({ id }) => id === node.id)).flat();
}

/**
 * The nodes that are pending: by themselves, for lack of what something pending may bring, or because they need one that is.
 * @param obstacles by node, why it has no action
 */
export function findPendingNodes(
  program: Program,
  obstacles: ReadonlyMap<NodeId, unknown>,
  callbacks: readonly WaitingCallback[],
  isIncluded: (node: Node) => boolean,
): Map<NodeId, readonly Edge[]> {
  const pending = new Map<NodeId, readonly Edge[]>();
  for (const node of program.nodes.filter(isIncluded)) {
    const obstacle = obstacles.get(node.id);
    const own = obstacle instanceof NotYet ? obstacle.waitsFor : possibleSources(node, obstacle, program, callbacks);
    const inherited =
      obstacle === undefined || obstacle instanceof Skipped ? node.needs.filter(({ id }) => pending.has(id)) : [];
    if (obstacle instanceof NotYet || own.length + inherited.length > 0) pending.set(node.id, [...own, ...inherited]);
  }
  return pending;
}

/** Whether a callback reads one of the resources that an entry's callback read. */
function readsTheSame({ callbackReads = [] }: Entry, { reads }: WaitingCallback, program: Program): boolean {
  const nodes = reads.flatMap((id) => program.node(id) ?? []);
  return nodes.some(({ urn, aliases }) => [urn, ...aliases].some((one) => callbackReads.includes(one)));
}

/**
 * Finds the entries that must not be pruned yet: those that something pending may declare again, and the Namespaces
 * and CRDs that would take those along.
 */
export function findHeldEntries(
  undeclared: readonly Entry[],
  program: Program,
  { nodes, callbacks }: Omit<Postponement, "held">,
  isReachable: (entry: Entry) => boolean,
): Postponement["held"] {
  const held: Postponement["held"] = new Map();
  const pending = program.nodes.filter(({ id, status }) => nodes.has(id) || status === "pending");
  if (pending.length + callbacks.length === 0) return held;
  const urns = new Set(program.nodes.flatMap(({ urn, aliases }) => [urn, ...aliases]));
  const haveRun = new Set(program.nodes.map(({ callback }) => callback?.reads.join()));
  // A chart or a callback that has been renamed, or reads another resource now, has nothing on record under its new name.
  const mayHaveMovedTo = (entry: Entry, node: Node): boolean =>
    isDeferred(node) &&
    recordedComponents(entry).some(
      (old) => !urns.has(old) && shortType(qualifiedTypeIn(old)) === shortType(qualifiedTypeIn(node.urn)),
    );
  for (const entry of undeclared) {
    const node = pending.find((one) => isDeployedBy(entry, one) || (isProvider(one) && !isReachable(entry)));
    const isUnclaimed = entry.callbackReads !== undefined && !haveRun.has(entry.callbackReads.join());
    const source = node ?? pending.find((one) => mayHaveMovedTo(entry, one));
    const callback =
      callbacks.find((one) => readsTheSame(entry, one, program)) ?? (isUnclaimed ? callbacks[0] : undefined);
    if (source) held.set(entry, [{ id: source.id, until: "exists" }]);
    else if (callback) held.set(entry, callback.waitsFor);
  }
  const byKey = new Map(undeclared.map((entry) => [entry.key, entry]));
  for (const [entry, waitsFor] of held) {
    const namespace = entry.namespace ? [identityKey(namespaceIdentity(entry.cluster, entry.namespace))] : [];
    for (const needed of [...entry.after, ...namespace].flatMap((key) => byKey.get(key) ?? []))
      if ([NAMESPACE, CRD].includes(toGroupKind(needed)) && !held.has(needed)) held.set(needed, waitsFor);
  }
  return held;
}

/** Lists what is pending, as a plan shows it. A pending chart or callback stands for what it deployed earlier. */
export function listPostponed({ nodes, callbacks, held }: Postponement, program: Program): Postponed[] {
  const named = (edges: readonly Edge[]): Postponed["waitsFor"] =>
    [...groupBy(edges, ({ id }) => id)].flatMap(([id, same]) => {
      const node = program.node(id);
      return node
        ? [
            {
              id,
              until: same.some(({ until }) => until === "ready") ? "ready" : "exists",
              urn: node.urn,
              title: node.title,
            } as const,
          ]
        : [];
    });
  const leadsToSkipped = ({ id }: Edge): boolean => {
    const node = program.node(id);
    return node !== undefined && isSkipped(node);
  };
  const holding = new Set(held.values());
  const pending = program.nodes.filter(({ id }) => nodes.has(id));
  const isCovered = (entry: Entry): boolean =>
    callbacks.some((one) => readsTheSame(entry, one, program)) || pending.some((node) => isDeployedBy(entry, node));
  return [
    ...pending
      .filter((node) => !isGroupNode(node) || (isDeferred(node) && node.status === "pending"))
      .map(({ id, urn, title }): Postponed => ({ kind: "node", urn, title, waitsFor: named(nodes.get(id) ?? []) })),
    ...callbacks
      .filter(({ waitsFor }) => holding.has(waitsFor) || !waitsFor.some(leadsToSkipped))
      .map(({ urn, title, waitsFor }): Postponed => ({ kind: "callback", urn, title, waitsFor: named(waitsFor) })),
    ...[...held]
      .filter(([entry]) => !isCovered(entry))
      .map(([entry, edges]): Postponed => ({
        kind: "entry",
        urn: entry.urn,
        title: `The removal of ${formatTitle(entry)}`,
        waitsFor: named(edges),
      })),
  ];
}

/**
 * A whole run prunes only once all callbacks and charts have had their turn. A targeted one never gets to those that wait
 * for what it leaves out, and an object may have moved into one of them.
 */
export function checkTargetedRemovals(
  leaving: readonly Entry[],
  program: Program,
  callbacks: readonly WaitingCallback[],
  isIncluded: (node: Node) => boolean,
): void {
  const leftOut = (edges: readonly Edge[]): Node[] =>
    edges.flatMap(({ id }) => program.node(id) ?? []).filter((node) => !isIncluded(node));
  for (const entry of leaving) {
    const mayBe = (node: Node): boolean => mayDeclareKind(node, toGroupKind(entry));
    const unseen = [
      ...callbacks.filter(({ waitsFor }) => leftOut(waitsFor).length > 0),
      ...program.nodes.flatMap((node) => (node.status === "pending" && !isIncluded(node) && mayBe(node) ? [node] : [])),
    ];
    if (unseen.length === 0) continue;
    const lines = unseen.map(({ title, waitsFor }) => {
      const awaited = waitsFor.flatMap(({ id }) => program.node(id)?.title ?? []);
      return `${title}, which waits for ${nameSome([...new Set(awaited)])}`;
    });
    throw new DiagnosticError(
      "still-pending",
      `${formatTitle(entry)} seems to have left the program, but one of these may declare it:${listSome(lines)}`,
      `\nRun without ${option("targets")}, or deploy what they wait for first.`,
    );
  }
}
