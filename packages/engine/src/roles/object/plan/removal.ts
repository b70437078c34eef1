import { isFinishedJob } from "../jobs";
import { type Node, isObjectNode } from "../../../model/nodes";
import type { KubeObject } from "@keelson/cluster";
import { isKeptByHand } from "../../hooks/hook-objects";
import type { Removal } from "../../../model/actions";
import type { Entry } from "../../../model/entry";
import type { Step } from "../../../model/events";
import { formatTitle, isPermanent } from "../../../model/identity";
import { type Owner, describeOwner } from "../../../model/owner";
import { makeStep } from "../../../model/steps";
import type { ClusterConnection } from "../../../session/connection";
import type { Report } from "../../../session/report";
import type { PlanContext } from "../../../pipeline/plan/context";

function reasonToKeep(entry: Entry, live: KubeObject, owner: Owner): string | undefined {
  if (entry.deletion.retainOnDelete) return "retained: it stays in the cluster";
  if (isKeptByHand(entry, live)) return "it stays in the cluster, as helm.sh/resource-policy says";
  if (entry.borrowed) return "it stays in the cluster, since it was there before the stack";
  return isPermanent(entry, owner)
    ? "it stays in the cluster, since the cluster or the stack's state needs it"
    : undefined;
}

export function warnLeftAlone(entry: Entry, live: KubeObject, report: Report): void {
  report.warn(
    "not-owned",
    undefined,
    `${formatTitle(entry)} is no longer this stack's object, so it is not deleted. It belongs to ${describeOwner(live)}.`,
  );
}

export const dropEntry = (entry: Entry, steps: Step[] = []): Removal => ({ type: "drop-entry", entry, steps });

export function retainObject(entry: Entry, live: KubeObject, note: string): Removal {
  return {
    type: "release",
    entry,
    steps: [makeStep("delete", entry, { retained: true, note })],
    live,
    basis: live.metadata.uid,
  };
}

/** Plans what becomes of an object that has left the program. `recreated` has the stack's labels, but is not the one on record. */
export async function planObjectRemoval(
  entry: Entry,
  connection: ClusterConnection,
  { session, liveObjects, program }: PlanContext,
): Promise<Removal | "recreated"> {
  const { owner, report } = session;
  const live = await liveObjects.read(connection, entry, entry);
  if (!live) return dropEntry(entry);
  if (!owner.labels(live)) {
    if (entry.uid) warnLeftAlone(entry, live, report);
    return dropEntry(entry);
  }
  const note = reasonToKeep(entry, live, owner);
  if (note) return retainObject(entry, live, note);
  // An entry without a UID was recorded just before its object was created, so the labels alone must tell.
  if (entry.uid !== undefined && entry.uid !== live.metadata.uid && !session.options.adopt) return "recreated";
  const deletes = { connectionKey: connection.key, identity: entry, live };
  // A Job may have its version in its name.
  const succeeds = (node: Node): boolean => node.urn === entry.urn && isObjectNode(node) && node.options.rerun === true;
  const rerun = (isFinishedJob(live) && program.nodes.some(succeeds)) || undefined;
  return { type: "delete", entry, steps: [makeStep("delete", entry, { rerun })], deletes, basis: live.metadata.uid };
}
