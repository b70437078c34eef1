import { type Declaration, getPath, isGroup, lineageOf } from "@keelson/core";
import { CRD, type Identity, groupKindOf, keyOf, namespaceIdentity } from "../identity";
import { groupBy, memo } from "../run/memo";
import { Refusal } from "../run/report";
import type { Node } from "./node";
import { orderBreakingCycles, orderOf, reachableFrom } from "./order";
import { podReferencesOf } from "./pod-references";

const WEBHOOKS = ["Mutating", "Validating"].map((kind) => `admissionregistration.k8s.io/${kind}WebhookConfiguration`);

export function cycleError(cycle: readonly Node[]): Refusal {
  const lines = [...cycle, cycle[0]!].map((node, index) => `\n  ${index ? "needs " : ""}${node.describe()}`);
  return new Refusal(
    `These resources depend on each other in a cycle:${lines.join("")}\nRemove a dependsOn, or put a plain value in place of an Output.`,
  );
}

/** Adds an edge that showed only when a callback ran, with values that an earlier phase lacked. */
export function checkLateEdge(node: Node, target: Node): void {
  if (node.needs.has(target)) return;
  node.need(target, "exists");
  const ordering = orderOf([node], (other) => other.needs.keys());
  if (!("cycle" in ordering)) return;
  node.needs.delete(target);
  throw cycleError(ordering.cycle);
}

/** Finds the nodes that own objects, and those that define kinds. */
export class Declared {
  private readonly objects = new Map<string, Node>();
  private readonly definitions = new Map<string, Node>();

  constructor(nodes: readonly Node[]) {
    for (const node of nodes) {
      if (node.body.role !== "object" || !node.identity || node.mergedInto) continue;
      this.objects.set(keyOf(node.identity), node);
      if (groupKindOf(node.identity) !== CRD) continue;
      const [group, kind] = [["group"], ["names", "kind"]].map((path) => getPath(node.inputs.value.spec, path));
      if (typeof group === "string" && typeof kind === "string")
        this.definitions.set(`${node.identity.cluster}/${group}/${kind}`, node);
    }
  }

  object(identity: Identity): Node | undefined {
    return this.objects.get(keyOf(identity));
  }

  namespaceOf({ cluster, namespace }: Identity): Node | undefined {
    return namespace === undefined ? undefined : this.object(namespaceIdentity(cluster, namespace));
  }

  definitionOf(identity: Identity): Node | undefined {
    return this.definitions.get(`${identity.cluster}/${groupKindOf(identity)}`);
  }
}

/** In the program's own order, where the objects of a file or a chart stand in its place. */
function comesBefore(first: Declaration, second: Declaration): boolean {
  const placeOf = (declaration: Declaration): number =>
    (lineageOf(declaration).findLast(({ body }) => body.role === "deferred") ?? declaration).index;
  return (placeOf(first) - placeOf(second) || first.index - second.index) < 0;
}

/** Turns each edge to a component into edges to its descendants, and gives children their ancestors' edges. */
function flatten(nodes: readonly Node[]): void {
  const byDeclaration = new Map(nodes.map((node) => [node.declaration!, node]));
  const members = new Map<Node, Node[]>();
  const membersOf = (group: Node): Node[] =>
    memo(members, group, () =>
      [...reachableFrom([group.declaration!], ({ children }) => children)]
        .flatMap((declaration) => byDeclaration.get(declaration) ?? [])
        .filter((node) => !isGroup(node.body)),
    );

  for (const node of nodes) {
    const declaration = node.declaration!;
    const direct = [...node.needs];
    node.needs.clear();
    for (const [target, strength] of direct) {
      // Depending on one's own component means depending on the siblings that came before.
      const own = isGroup(target.body) && lineageOf(declaration).includes(target.declaration!);
      for (const member of isGroup(target.body) ? membersOf(target) : [target]) {
        if (!own || comesBefore(member.declaration!, declaration)) node.need(member.mergedInto ?? member, strength);
      }
    }
    const parent = declaration.parent && byDeclaration.get(declaration.parent);
    if (parent && isGroup(parent.body)) for (const [target, strength] of parent.needs) node.need(target, strength);
    else if (parent) node.need(parent.mergedInto ?? parent, "exists");
  }
}

function addStructuralEdges(node: Node, declared: Declared): void {
  const { identity, body } = node;
  if (!identity || body.role === "absent") return;
  const namespace = declared.namespaceOf(identity);
  const definition = declared.definitionOf(identity);
  const owner = body.role === "object" ? undefined : declared.object(identity);
  if (namespace) node.need(namespace, "exists");
  if (definition) node.need(definition, "ready");
  if (owner) node.need(owner, "exists");
}

/**
 * A webhook whose server is not up yet would refuse the very objects that bring it up, so it comes last.
 * Returns whether there is one.
 */
function putWebhooksLast(nodes: readonly Node[]): boolean {
  const objects = nodes.filter((node) => node.body.role === "object" && node.identity && !node.mergedInto);
  const webhooks = objects.filter((node) => WEBHOOKS.includes(groupKindOf(node.identity!)));
  if (webhooks.length === 0) return false;
  const dependents = groupBy(
    nodes.flatMap((node) => [...node.needs.keys()].map((need) => ({ need, node }))),
    ({ need }) => need,
  );
  const later = reachableFrom(webhooks, (need) => dependents.get(need)?.map(({ node }) => node) ?? []);
  for (const webhook of webhooks) {
    for (const other of objects)
      if (!later.has(other) && other.identity!.cluster === webhook.identity!.cluster) webhook.need(other, "exists");
  }
  return true;
}

/** By node, the edges that only spare a pod a false start. They give way where they would close a cycle. */
type OptionalEdges = Map<Node, Set<Node>>;

function addPodEdges(node: Node, declared: Declared, optional: OptionalEdges): void {
  if (node.body.role !== "object" || !node.identity) return;
  const { cluster, namespace } = node.identity;
  for (const { apiVersion, kind, name, clusterScoped } of podReferencesOf(node.identity, node.inputs.value)) {
    const target = declared.object({
      cluster,
      apiVersion,
      kind,
      name,
      namespace: clusterScoped ? undefined : namespace,
    });
    if (!target || node.needs.has(target)) continue;
    node.need(target, "exists");
    memo(optional, node, () => new Set()).add(target);
  }
}

function inApplyOrder(nodes: readonly Node[], optional: OptionalEdges): Node[] {
  const dropOptionalEdge = (cycle: Node[]): void => {
    const next = (index: number): Node => cycle[(index + 1) % cycle.length]!;
    const weak = cycle.findIndex((node, index) => optional.get(node)?.has(next(index)));
    if (weak < 0) throw cycleError(cycle);
    cycle[weak]!.needs.delete(next(weak));
  };
  return orderBreakingCycles(nodes, (node) => node.needs.keys(), dropOptionalEdge);
}

/** Completes the edges of a program's nodes, which come in the order of declaration, and returns them in apply order. */
export function link(nodes: readonly Node[]): Node[] {
  flatten(nodes);
  const declared = new Declared(nodes);
  const optional: OptionalEdges = new Map();
  for (const node of nodes) {
    addStructuralEdges(node, declared);
    addPodEdges(node, declared, optional);
  }
  // Cycles are broken first, so that the webhooks are placed by the edges that remain.
  const order = inApplyOrder(nodes, optional);
  const hasWebhooks = putWebhooksLast(nodes);
  return (hasWebhooks ? inApplyOrder(nodes, optional) : order).filter((node) => !node.mergedInto);
}
