import type { KubeObject } from "@keelson/cluster";
import { titleOf } from "../../identity";
import { diffOf } from "../../plan/diff";
import { stepOf } from "../../plan/steps";
import type { Node } from "../../resolve/node";
import type { Site } from "../../run/site";
import type { Entry } from "../../state/entry";
import type { Planning, Removal } from "../role";
import { isUntouched, memoryIn } from "./memory";
import { withContent } from "./slots";
import { covers, subjectOf, wishOf } from "./wish";
import { changeNode, plannedNode, rehearse } from "./writing";

/** The program's states on one Node. */
export function statesOn({ program }: Planning, { cluster, name }: Pick<Entry, "cluster" | "name">): Node[] {
  return program.nodes.filter(
    ({ body, identity }) => body.role === "node-state" && identity?.cluster === cluster && identity.name === name,
  );
}

/** Nothing is to be written. The protect guard looks only at removals that perform something. */
function dropped({ deletion }: Entry): Removal {
  return deletion.protect ? { steps: [], perform: async () => {} } : { steps: [] };
}

/** Puts back what was there before a state, unless someone has changed the thing since. */
export async function planRemoval(entry: Entry, site: Site, planning: Planning): Promise<Removal> {
  const { session } = planning;
  const memory = memoryIn(entry);
  const live = memory && (await plannedNode(planning, site, entry.name));
  if (!memory || !live) return dropped(entry);
  const { slot, earlier } = memory;
  const subject = subjectOf(slot);
  if (entry.deletion.retainOnDelete)
    return { steps: [stepOf("delete", entry, { retained: true, note: `${subject}: it is kept` })] };
  // An absence that has taken its place would only remove the restored value again.
  if (statesOn(planning, entry).some(({ inputs }) => covers(wishOf(inputs.value), slot))) return dropped(entry);

  const restored = (node: KubeObject): KubeObject => {
    if (isUntouched(memory, node)) return withContent(node, slot, earlier);
    if (memory.settled && memory.nodeUid === node.metadata.uid && withContent(node, slot, earlier) !== node)
      session.report.warn(`${titleOf(entry)}: someone else has changed its ${subject}, so that is left as it is.`);
    return node;
  };
  const after = restored(live);
  if (after === live) return dropped(entry);
  if (entry.secrets) session.report.redactor.add([earlier, ...memory.written]);
  const difference = diffOf(live, after, entry.secrets ?? [], session);
  const verified = await rehearse(planning, site, live, after);
  return {
    steps: [stepOf("update", entry, { ...difference, verified, note: `${subject}: back to what it was` })],
    basis: [live.metadata.uid, memory.written, earlier],
    perform: async (work) => void (await changeNode(planning, work, { site, name: entry.name }, restored)),
  };
}
