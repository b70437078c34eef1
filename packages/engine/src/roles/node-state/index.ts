import type { KubeObject } from "@keelson/cluster";
import { getPath, isUnknown, sameData } from "@keelson/core";
import type { Step } from "../../events";
import { HOME } from "../../identity";
import { diffOf } from "../../plan/diff";
import { stepOf } from "../../plan/steps";
import type { Node } from "../../resolve/node";
import { Refusal } from "../../run/report";
import { KNOWN } from "../../run/site";
import type { Entry } from "../../state/entry";
import { checkpoint } from "../checkpoint";
import { NO_STATE } from "../inert";
import type { Performed, Planning, Role, Work } from "../role";
import { memoryIn, remember } from "./memory";
import { planRemoval, statesOn } from "./removal";
import { pathOf, secretPathOf } from "./slots";
import { type Wish, covers, granted, isWide, subjectOf, wishOf } from "./wish";
import { changeNode, plannedNode, rehearse } from "./writing";

const missing = (): Refusal =>
  new Refusal("There is no such node. Check its name, or name what brings it in dependsOn.");

/** An absence that covers a present state would undo it on every run. */
function checkOverlap(node: Node, wish: Wish, planning: Planning): void {
  for (const other of isWide(wish) ? statesOn(planning, node.identity!) : []) {
    const theirs = wishOf(other.inputs.value);
    if (!theirs.absent && covers(wish, theirs))
      throw new Refusal(
        `Its ${subjectOf(theirs)} is declared both present and absent: see ${other.describe()}. Remove one of the two.`,
      );
  }
}

/** The manager who last wrote the thing, if that is on record. */
function authorOf(live: KubeObject, wish: Wish, ours: string): string | true {
  const path = isWide(wish) && wish.aspect !== "taint" ? undefined : pathOf(wish).map((step) => `f:${step}`);
  const author = live.metadata.managedFields?.find(
    ({ manager, fieldsV1 }) => path && manager !== ours && getPath(fieldsV1, path),
  );
  return author?.manager ?? true;
}

async function perform(node: Node, entry: Entry, planning: Planning, work: Work, due: boolean): Promise<Performed> {
  const site = node.site!;
  const inputs = await work.inputs();
  const wish = wishOf(inputs.value);
  if (isUnknown(wish.content))
    throw new Refusal("Its value comes from a resource that this run leaves out. Add that one to --target.");

  const change = async (live: KubeObject): Promise<KubeObject> => {
    const memory = remember(memoryIn(entry), wish, live);
    // The plan's record no longer fits if the Node has changed since, or the value was unknown then.
    if (memory && !sameData(memory, entry.data)) {
      entry.data = memory;
      await checkpoint(work);
    }
    return granted(live, wish);
  };
  const write = (): Promise<boolean> => changeNode(planning, work, { site, name: wish.node }, change);
  const joins = (): Promise<KubeObject | undefined> =>
    work.waiter.exists(work, site, { resource: KNOWN.nodes, name: wish.node }, work.session.limits.patience);
  if (due && !(await write()) && !((await joins()) && (await write()))) throw missing();

  entry.declared = work.inventory.digest(wish);
  entry.data = wish.absent ? undefined : { ...memoryIn(entry), written: [wish.content], settled: true };
  return { state: () => NO_STATE, record: inputs };
}

/** One thing on a Node, which the stack never owns. */
export const nodeStateRole: Role = {
  prepare(node) {
    const name = wishOf(node.inputs.value).node;
    node.identity = { cluster: node.site?.id ?? HOME, apiVersion: "v1", kind: "Node", name };
  },
  key: ({ identity, inputs }) => `node-state:${identity!.cluster}/${identity!.name}/${subjectOf(wishOf(inputs.value))}`,

  async plan(node, planning) {
    const { session, inventory } = planning;
    const inputs = await planning.inputsOf(node);
    const wish = wishOf(inputs.value);
    checkOverlap(node, wish, planning);
    const live = await plannedNode(planning, node.site!, wish.node);
    if (!live && !(await planning.awaitsChanges(node))) throw missing();

    const entry = planning.entryOf(node);
    if (live && !wish.absent) entry.data = remember(memoryIn(entry), wish, live);
    if (!wish.absent && inputs.secrets.some(([field]) => field === "value" || field === undefined))
      entry.secrets = [secretPathOf(wish)];

    const before = live ?? { apiVersion: "v1", kind: "Node", metadata: { name: wish.node } };
    const after = granted(before, wish);
    const due = !live || after !== before;
    const known = !isUnknown(wish.content);
    const { patch, changes } = diffOf(before, after, entry.secrets ?? [], session);
    const drifted = live && known && entry.declared === inventory.digest(wish);
    const step: Step = stepOf(due ? "update" : "same", node, {
      patch,
      changes: drifted
        ? changes?.map((change) => ({ ...change, drift: authorOf(live, wish, session.owner.manager) }))
        : changes,
      verified: !due || (live !== undefined && known && (await rehearse(planning, node.site!, live, after))),
      note: `${subjectOf(wish)}${wish.absent ? ": declared absent" : ""}`,
    });
    return {
      steps: [step],
      entry,
      inputs: inputs.value,
      basis: [live?.metadata.uid, changes?.map(({ path, before: old }) => [path, old])],
      state: () => NO_STATE,
      health: async () => ({ state: live ? "ready" : "missing", ...(!live && { message: "There is no such node." }) }),
      perform: (work) => perform(node, entry, planning, work, due),
    };
  },

  planRemoval,
};
