import type { RequestOptions } from "@keelson/cluster";
import type { Body } from "@keelson/core";
import type { Summary } from "../events";
import { type Identity, listSome } from "../identity";
import { keyedEdges } from "../plan/entries";
import type { Plan } from "../plan/plan";
import { Node, type Policy, type Program, type State, type Strength } from "../resolve/node";
import { orderOf } from "../resolve/order";
import type { Performed } from "../roles/role";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import type { Inventory } from "./inventory";

const KEPT = 10;

/** A resource with its final, plain inputs: enough to plan it again without the program. */
interface StoredNode {
  urn: string;
  key: string;
  body: Body;
  identity: Identity;
  inputs: State;
  policy: Policy;
  component?: string[] | undefined;
  deletedWith?: string | undefined;
  /** By key. */
  needs: [string, Strength][];
}

export interface Revision {
  nodes: StoredNode[];
  outputs: State;
  installed: string[];
}

const nameOf = ({ owner }: Session, number: number): string => `${owner.stateName}-r${number}`;

export function lastGood(inventory: Inventory): Inventory["facts"]["revisions"][number] | undefined {
  return inventory.facts.revisions.findLast(({ ok }) => ok);
}

export async function readRevision(session: Session, inventory: Inventory, number: number): Promise<Revision> {
  const { revisions } = inventory.facts;
  const row = revisions.find((revision) => revision.number === number);
  if (!row?.ok) {
    const good = revisions.filter(({ ok }) => ok).map((revision) => `${revision.number} (${revision.time})`);
    throw new Refusal(
      `Revision ${number} ${row ? "failed, so it can't be returned to" : "is not stored"}. ${good.length ? `These can be:${listSome(good, KEPT + 1)}` : "None is."}`,
    );
  }
  const found = await inventory.store.read<Revision>(nameOf(session, number), { signal: session.signal });
  if (!found)
    throw new Refusal(
      `The Secret ${nameOf(session, number)}, which held revision ${number}, has been deleted. Choose another revision.`,
    );
  return found.document;
}

/** A stored revision as a program. A resource whose cluster no provider leads to carries an error. */
export function programOf(revision: Revision | undefined, { sites, report }: Session): Program {
  const nodes = new Map<string | undefined, Node>();
  for (const { urn, key, body, identity, inputs, policy, component } of revision?.nodes ?? []) {
    const node = Object.assign(new Node(urn, urn, body), {
      key,
      identity,
      inputs,
      policy,
      component,
      site: sites.get(identity.cluster),
    });
    if (!node.site) node.error = new Refusal("It is in another cluster, so this needs the program, for its Provider.");
    report.redactor.addSecretsOf(inputs);
    nodes.set(key, node);
  }
  for (const { key, needs, deletedWith } of revision?.nodes ?? []) {
    const node = nodes.get(key)!;
    for (const [need, strength] of needs) if (nodes.has(need)) node.need(nodes.get(need)!, strength);
    node.deletedWith = nodes.get(deletedWith);
  }
  // A targeted run joins resources of two programs, whose edges may contradict each other.
  for (;;) {
    const ordering = orderOf(nodes.values(), (node) => node.needs.keys());
    if ("cycle" in ordering) ordering.cycle.at(-1)!.needs.delete(ordering.cycle[0]!);
    else
      return {
        nodes: ordering.order,
        outputs: undefined,
        callbacks: [],
        readinessRules: new Map(),
        nodeOf: noDeclarations,
      };
  }
}

function noDeclarations(): never {
  throw new Error("A revision has no declarations.");
}

/** The stack as a successful run left it. What that run didn't touch comes from the revision before. */
async function revisionOf({ planner }: Plan, performed: ReadonlyMap<Node, Performed>): Promise<Revision> {
  const { session, inventory, program } = planner;
  const edges = keyedEdges(program.nodes);
  const nodes = [...performed].flatMap(([node, { record }]): StoredNode[] => {
    const { urn, key, body, identity, policy, component, deletedWith } = node;
    if (!record || !key || !identity) return [];
    // Functions can't be stored: a generated value is in the record, and a predicate gives way to the kind's own rule.
    const tests = policy.waitUntil?.filter((test) => typeof test !== "function");
    const plain = body.role === "object" ? { ...body, generated: undefined } : body;
    const needs = [...edges.get(node)!].map(([need, strength]): [string, Strength] => [need.key!, strength]);
    const stored = { ...policy, waitUntil: tests?.length ? tests : undefined, adopt: undefined, imported: undefined };
    return [
      {
        urn,
        key,
        body: plain,
        identity,
        inputs: record,
        policy: stored,
        component,
        deletedWith: deletedWith?.key,
        needs,
      },
    ];
  });
  const recorded = new Set(nodes.map(({ key }) => key));
  const untouched = (key: string): boolean => inventory.entries.has(key) && !recorded.has(key);
  const before = [...inventory.entries.keys()].some(untouched) && lastGood(inventory);
  const earlier = before ? await inventory.store.read<Revision>(nameOf(session, before.number), {}) : undefined;
  return {
    nodes: [...nodes, ...(earlier?.document.nodes.filter(({ key }) => untouched(key)) ?? [])],
    outputs: inventory.facts.outputs,
    installed: [...inventory.installed],
  };
}

/**
 * Adds a revision to the inventory in memory, if the run changed something or finished the work of one that failed.
 * @param performed undefined if the run failed
 * @returns whether it did
 */
export async function addRevision(
  plan: Plan,
  performed: ReadonlyMap<Node, Performed> | undefined,
  { cause, summary }: { cause: string; summary: Summary },
  options: RequestOptions,
): Promise<boolean> {
  const { session, inventory } = plan.planner;
  const { revisions } = inventory.facts;
  const changed = plan.steps.some(({ op, outcome }) => op !== "same" && outcome !== "skipped");
  const digest =
    performed &&
    inventory.digest([...inventory.entries.values()].map(({ key, declared }) => `${key} ${declared}`).sort());
  const current = performed
    ? revisions.at(-1)?.digest === digest || inventory.entries.size + revisions.length === 0
    : true;
  if (!changed && current) return false;

  const number = (revisions.at(-1)?.number ?? 0) + 1;
  if (performed)
    await inventory.store.overwrite(nameOf(session, number), "revision", await revisionOf(plan, performed), options);
  revisions.push({ number, time: new Date().toISOString(), ok: performed !== undefined, cause, summary, digest });
  // However many runs fail, the last good revision stays.
  const good = lastGood(inventory);
  inventory.facts.revisions = revisions.filter(
    (revision, index) => index >= revisions.length - KEPT || revision === good,
  );
  return true;
}

export function storedRevisionNames(session: Session, inventory: Inventory): string[] {
  return inventory.facts.revisions.map(({ number }) => nameOf(session, number));
}
