import { getPath } from "@keelson/core";
import { isBuiltIn, keyOf } from "../identity";
import { roleOf } from "../roles";
import { groupBy } from "../run/memo";
import { Refusal } from "../run/report";
import { Declared } from "./edges";
import type { Node } from "./node";

/** Takes the namespace from objects of custom kinds that turn out to be cluster-scoped. */
async function settleScopes(nodes: readonly Node[]): Promise<void> {
  const declared = new Declared(nodes);
  const custom = nodes.filter(({ body, identity }) => "kind" in body && identity && !isBuiltIn(identity));
  await Promise.all(
    custom.map(async (node) => {
      const identity = node.identity!;
      const scope = getPath(declared.definitionOf(identity)?.inputs.value, ["spec", "scope"]);
      try {
        const namespaced = scope ? scope !== "Cluster" : (await node.site?.resourceOf(identity))?.namespaced;
        if (namespaced === false) identity.namespace = undefined;
      } catch (error) {
        node.error ??= error;
      }
    }),
  );
}

function clash(node: Node, message: string): void {
  node.error ??= new Refusal(message);
}

/** One object has one owner. Shared declarations give way to an ordinary one, and otherwise to the first. */
function settleClaims(claimants: Node[]): void {
  const isShared = ({ body }: Node): boolean => body.role === "object" && body.shared === true;
  const first = claimants.find((node) => !isShared(node)) ?? claimants[0]!;
  if (isShared(first) && claimants.some((node) => node.policy.deletion.retainOnDelete))
    first.policy.deletion.retainOnDelete = true;
  for (const node of claimants) {
    if (node === first) continue;
    if (node.body.role !== first.body.role)
      clash(node, `It is declared both present and absent: see ${first.describe()}. Remove one of the two.`);
    else if (isShared(node) || node.body.role === "absent") node.mergedInto = first;
    else
      clash(node, `The same thing is declared by ${first.describe()}. Remove one of the two, or give it another name.`);
  }
}

/** An apply takes away what its manager set before, so two resources with one manager would undo each other. */
function checkManagers(nodes: readonly Node[]): void {
  const named = nodes.filter(
    ({ body, key, policy, mergedInto }) =>
      key && policy.fieldManager && !mergedInto && ["object", "patch"].includes(body.role),
  );
  for (const [first, ...others] of groupBy(
    named,
    (node) => `${keyOf(node.identity!)} ${node.policy.fieldManager}`,
  ).values()) {
    for (const other of others) {
      clash(
        other,
        `Its fieldManager is that of ${first!.describe()}, so each would remove the other's fields. Give it its own.`,
      );
    }
  }
}

/** Gives each node its final identity and its inventory key, and finds those that claim the same thing. */
export async function settleIdentities(nodes: readonly Node[]): Promise<void> {
  await settleScopes(nodes);
  for (const node of nodes) {
    if (node.error || !node.identity) continue;
    node.key = roleOf(node).key?.(node);
  }
  const claims = nodes.filter((node) => node.key !== undefined);
  for (const claimants of groupBy(claims, (node) => node.key).values())
    if (claimants.length > 1) settleClaims(claimants);
  checkManagers(nodes);

  // Objects that state their names are told apart by those, so they may share a logical name across namespaces.
  for (const twins of groupBy(nodes, (node) => node.urn).values()) {
    const named = ({ body, inputs }: Node): boolean =>
      body.role === "object" && getPath(inputs.value, ["metadata", "name"]) !== undefined;
    const distinct = new Set(twins.map((node) => node.identity && keyOf(node.identity))).size === twins.length;
    if (twins.length === 1 || (distinct && twins.every(named)) || twins.some((node) => node.mergedInto)) continue;
    for (const twin of twins.slice(1))
      clash(twin, `Its type and logical name are those of ${twins[0]!.describe()}. Give it another logical name.`);
  }
}
