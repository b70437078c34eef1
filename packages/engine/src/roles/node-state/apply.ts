import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@keelson/cluster";
import { isUnknown, sameData } from "@keelson/core";
import { DiagnosticError, option } from "../../model/errors";
import { NO_PROPERTIES } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import { applyNodeState, parseNodeState } from "./desired-state";
import { type NodeStateEntry, recordSlotHistory } from "./entry";
import type { NodeStateAction } from "./plan";
import { explainNodeRefusal, isOvertaken, noSuchNode, patchNode } from "./requests";

const MAX_ATTEMPTS = 50;

/**
 * Changes a Node without losing anyone's update: `change` is asked again whenever another writer came in between.
 * It returns its argument if there is nothing to do. Resolves to false if there is no such Node.
 */
export function changeNode(
  work: ApplyContext,
  connection: ClusterConnection,
  name: string,
  change: (live: KubeObject) => KubeObject | Promise<KubeObject>,
): Promise<boolean> {
  const { session } = work;
  // The taints are one list, so our own writers would otherwise keep failing each other's tests.
  return work.inTurn(`${connection.id}/Node/${name}`, async () => {
    for (let attempt = 1; ; attempt++) {
      const live = await connection.cluster.get({ resource: KNOWN.nodes, name }, { signal: session.signal });
      if (!live) return false;
      const wanted = await change(live);
      try {
        if (wanted !== live) await work.write((request) => patchNode(connection, [live, wanted], session, request));
        return true;
      } catch (error) {
        if (!isOvertaken(error)) throw explainNodeRefusal(error, session);
        if (attempt === MAX_ATTEMPTS)
          throw new DiagnosticError("conflict", "Another writer keeps changing the same thing.", "Run again.");
        await sleep(Math.random() * 5 * attempt);
      }
    }
  });
}

export async function executeNodeState(
  { node, entry, write }: NodeStateAction,
  work: ApplyContext<NodeStateEntry>,
): Promise<Outcome<NodeStateEntry>> {
  const connection = work.session.connections.get(node.connectionKey);
  const inputs = await work.inputs();
  const desired = parseNodeState(inputs.value);
  if (isUnknown(desired.content))
    throw new DiagnosticError(
      "left-out",
      "Its value comes from a resource that this run leaves out.",
      `Add that one to ${option("targets")}.`,
    );

  let stored = entry.data;
  const change = async (live: KubeObject): Promise<KubeObject> => {
    const history = recordSlotHistory(stored, desired, live);
    // The plan's record no longer fits if the Node has changed since, or the value was unknown then.
    if (history && !sameData(history, stored)) await work.checkpoint({ data: (stored = history) });
    return applyNodeState(live, desired);
  };
  const send = (): Promise<boolean> => changeNode(work, connection, desired.node, change);
  const joins = (): Promise<KubeObject | undefined> =>
    work.waiter.exists(work, connection, { resource: KNOWN.nodes, name: desired.node }, work.session.limits.patience);
  if (write && !(await send()) && !((await joins()) && (await send()))) throw noSuchNode();
  const data = desired.absent ? undefined : stored && { ...stored, written: [desired.content], settled: true };
  return { properties: NO_PROPERTIES, record: inputs, entry: { declared: work.digest(desired), data } };
}
