import type { Role } from "../../pipeline/role";
import { changeNode, executeNodeState } from "./apply";
import { describeSlot, parseNodeState } from "./desired-state";
import { type NodeStateEntry, nodeStateEntrySchema } from "./entry";
import { planNodeState, planNodeStateRemoval, restoredNode } from "./plan";

/** One label, annotation, taint or cordon on a Node. The stack never owns the Node. */
export const nodeStateRole: Role<NodeStateEntry> = {
  nameArgument: "node",
  entrySchema: nodeStateEntrySchema,
  decidingValues: ({ node, key, prefix, effect }) => [node, key, prefix, effect],
  resolve: ({ placement: { cluster } }, inputs) => ({
    identity: { cluster, apiVersion: "v1", kind: "Node", name: parseNodeState(inputs).node },
  }),
  key: ({ inputs }, { cluster, name }) => `node-state:${cluster}/${name}/${describeSlot(parseNodeState(inputs.value))}`,
  plan: planNodeState,
  health: ({ live }) => (live ? { state: "ready" } : { state: "missing", message: "There is no such node." }),
  apply: executeNodeState,
  planRemoval: planNodeStateRemoval,
  remove: ({ entry }, connection, work) =>
    changeNode(work, connection, entry.name, (live) => restoredNode(entry, live, work.session.report)),
};
