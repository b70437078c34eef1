import { formatTitle } from "../../model/identity";
import type { Edge, Node, NodeId } from "../../model/nodes";
import { orderBreakingCycles } from "../../model/order";
import type { Session } from "../../session/session";
import type { Revision } from "../../state/revisions";
import { Program } from "./program";

/** The id of a node that is in no program, such as a hook's. */
export const NO_NODE: NodeId = -1;

/** A stored revision as a program. A resource whose cluster no provider leads to has failed. */
export function revisionProgram(revision: Revision | undefined, { connections, report }: Session): Program {
  const stored = new Map(
    (revision?.nodes ?? []).map((node, index) => [
      node.key,
      { ...node, id: NO_NODE - 1 - index, needs: new Map(node.needs) },
    ]),
  );
  type Item = NonNullable<ReturnType<typeof stored.get>>;
  const needed = ({ needs }: Item): Item[] => [...needs.keys()].flatMap((key) => stored.get(key) ?? []);
  // A targeted run joins resources of two programs, whose edges may contradict each other. Those that do are dropped.
  const ordered = orderBreakingCycles([...stored.values()], needed, (from, to) => from.needs.delete(to.key));
  const nodes = ordered.map((item): Node => {
    const needs = needed(item).map(({ id, key }): Edge => ({ id, until: item.needs.get(key) ?? "exists" }));
    const { policy: options, ...rest } = item;
    const node = { ...rest, options, title: formatTitle(item.identity), aliases: [], needs };
    const connectionKey = connections.forCluster(item.identity.cluster)?.key;
    report.redactor.addSecrets(item.inputs);
    if (connectionKey)
      return { ...node, status: "resolved", connectionKey, deletedWith: stored.get(item.deletedWith ?? "")?.key };
    const message = "It is in another cluster, so this needs the program, for its Provider.";
    return { ...node, status: "failed", issues: [{ severity: "error", code: "no-provider", message }] };
  });
  return new Program(nodes);
}
