import type { ReadinessRule, WaitUntil } from "@keelson/core";
import { NONE, groupBy, memo } from "../../model/collections";
import { DiagnosticError, type Subject } from "../../model/errors";
import {
  type Edge,
  type KeyedNode,
  NO_PROPERTIES,
  type Node,
  type NodeBody,
  type NodeId,
  type Properties,
  type ResolvedNode,
  type StackOutputs,
  type Strength,
  isKeyedNode,
  roleName,
} from "../../model/nodes";
import { reachableFrom, topologicalOrder } from "../../model/order";
import type { Report } from "../../session/report";
import { DeclaredObjects } from "./declared-objects";

/** Where Outputs get their values in one phase of a run. */
export type Reader = (id: NodeId, until: Strength) => Promise<Properties>;

/** An `apply` callback that can't run yet. Only running the callback can tell what it declares. */
export interface WaitingCallback {
  urn: string;
  title: string;
  /** The resources that it reads, and those of them whose values are incomplete. */
  reads: NodeId[];
  waitsFor: Edge[];
}

/** The parts of a program that are code. All else about it is in its nodes. */
export interface ProgramCode {
  /** A node's arguments in the current phase. */
  inputs(node: ResolvedNode, read: Reader): Promise<Properties>;
  /** Evaluates the stack's outputs. Resolves to undefined if not even their names are known, or after reporting a failure. */
  outputs(read: Reader): Promise<StackOutputs | undefined>;
  /** Runs the callbacks whose inputs are known, and resolves to the others. A failure is reported. */
  runCallbacks(read: Reader): Promise<WaitingCallback[]>;
  /** Whether callbacks have declared resources that the nodes lack. */
  hasGrown(): boolean;
  /** A node's `waitUntil`, functions included. */
  tests(node: ResolvedNode): readonly WaitUntil[] | undefined;

  readonly readinessRules: ReadonlyMap<string, ReadinessRule>;
}

const NO_CODE: ProgramCode = {
  inputs: async ({ inputs }) => inputs,
  outputs: async () => NO_PROPERTIES,
  runCallbacks: async () => [],
  hasGrown: () => false,
  tests: ({ options }) => options.waitUntil,

  readinessRules: new Map(),
};

/** A program, ready to be planned. */
export class Program {
  readonly declared: DeclaredObjects;
  private byRole: Map<string, KeyedNode[]> | undefined;
  private readonly byId: Map<NodeId, Node>;
  private readonly blocked = new Set<NodeId>();

  constructor(
    /** Dependencies come before their dependents. */
    readonly nodes: readonly Node[],
    readonly code: ProgramCode = NO_CODE,
  ) {
    this.byId = new Map(nodes.map((node) => [node.id, node]));
    for (const { id, status, needs } of nodes)
      if (status === "pending" || needs.some((need) => this.blocked.has(need.id))) this.blocked.add(id);
    this.declared = new DeclaredObjects(nodes.filter(isKeyedNode));
  }

  /** The resources of one role that have a key. */
  withRole(role: NodeBody["role"]): readonly KeyedNode[] {
    return (this.byRole ??= groupBy(this.nodes.filter(isKeyedNode), roleName)).get(role) ?? NONE;
  }

  /** Finds a node. Returns undefined for a resource that a callback has declared since the program was resolved. */
  node(id: NodeId | undefined): Node | undefined {
    return id === undefined ? undefined : this.byId.get(id);
  }

  /** Whether a node is pending, or needs one that is. */
  isBlocked(id: NodeId): boolean {
    return this.blocked.has(id);
  }

  /** The node itself, then its parent, and so on. */
  lineage(node: Node): Node[] {
    const parent = this.node(node.parent);
    return parent ? [node, ...this.lineage(parent)] : [node];
  }

  /** All that these edges lead to, directly or not. */
  reachable(edges: readonly Edge[]): Node[] {
    const ids = reachableFrom(
      edges.map(({ id }) => id),
      (id) => this.node(id)?.needs.map((need) => need.id) ?? [],
    );
    return [...ids].flatMap((id) => this.node(id) ?? []);
  }
}

/** Edges that show only when a callback runs, with values that an earlier phase lacked. */
export class LateEdges {
  private readonly edges = new Map<NodeId, Set<NodeId>>();

  /** Adds an edge, and throws if that would close a cycle. */
  add(node: Node, target: NodeId, program: Program, report: Report): void {
    if (this.edges.get(node.id)?.has(target) || node.needs.some(({ id }) => id === target)) return;
    const own = memo(this.edges, node.id, () => new Set()).add(target);
    const ordering = topologicalOrder([node.id], (id) => [
      ...(program.node(id)?.needs ?? []).map((need) => need.id),
      ...(this.edges.get(id) ?? []),
    ]);
    if (!("cycle" in ordering)) return;
    own.delete(target);
    throw cycleError(
      ordering.cycle.flatMap((id) => program.node(id) ?? []),
      report,
    );
  }

  /** A node with its late edges. */
  addedTo<T extends Node>(node: T): T {
    const late = this.edges.get(node.id);
    if (!late?.size) return node;
    return { ...node, needs: [...node.needs, ...Array.from(late, (id): Edge => ({ id, until: "exists" }))] };
  }
}

export function cycleError(cycle: readonly Subject[], report: Report): DiagnosticError {
  const lines = [...cycle, ...cycle.slice(0, 1)].map(
    (node, index) => `\n  ${index ? "needs " : ""}${report.describe(node)}`,
  );
  return new DiagnosticError(
    "cycle",
    `These resources depend on each other in a cycle:${lines.join("")}`,
    "\nRemove a dependsOn, or put a plain value in place of an Output.",
  );
}
