import type { KubeObject } from "@keelson/cluster";
import { copyToRecreate } from "../../../features/volume-growth/interrupted";
import { isFinishedJob } from "../../../manifests/jobs";
import { dropEntry } from "../../../model/actions";
import { option } from "../../../model/errors";
import { formatTitle, isPermanent } from "../../../model/identity";
import { type Node, isObjectNode } from "../../../model/nodes";
import { type Owner, describeOwner } from "../../../model/owner";
import { makeStep } from "../../../model/steps";
import { EntryStays, type PlanContext } from "../../../pipeline/plan/context";
import type { ClusterConnection } from "../../../session/connection";
import type { Report } from "../../../session/report";
import { isKeptByHand } from "../../hooks/hook-objects";
import type { ObjectEntry } from "../entry";
import type { ObjectRemoval } from "../types";

function reasonToKeep(entry: ObjectEntry, live: KubeObject, owner: Owner): string | undefined {
  if (entry.deletion.retainOnDelete) return "retained: it stays in the cluster";
  if (isKeptByHand(entry, live)) return "it stays in the cluster, as helm.sh/resource-policy says";
  if (entry.borrowed) return "it stays in the cluster, since it was there before the stack";
  return isPermanent(entry, owner)
    ? "it stays in the cluster, since the cluster or the stack's state needs it"
    : undefined;
}

export function warnLeftAlone(entry: ObjectEntry, live: KubeObject, report: Report): void {
  report.warn(
    "not-owned",
    undefined,
    `${formatTitle(entry)} is no longer this stack's object, so it is not deleted. It belongs to ${describeOwner(live)}.`,
  );
}

export function retainObject(entry: ObjectEntry, live: KubeObject, note: string): ObjectRemoval {
  return {
    type: "retain",
    entry,
    steps: [makeStep("delete", entry, { retained: true, note })],
    live,
    basis: live.metadata.uid,
  };
}

const hasOtherUid = (): EntryStays =>
  new EntryStays(
    "recreated",
    "These objects have the stack's ownership labels, but other UIDs than those on record, as after a restore from a backup. " +
      "They are not deleted, and stay in the inventory",
    `To delete them, pass ${option("adopt")}. To leave them in the cluster, drop them with the command forget.`,
  );

/** Plans what becomes of an object that has left the program. */
export async function planObjectRemoval(
  entry: ObjectEntry,
  connection: ClusterConnection,
  { session, liveObjects, program }: PlanContext,
): Promise<ObjectRemoval> {
  const { owner, report } = session;
  const found = await liveObjects.read(connection, entry, entry);
  const live = (await copyToRecreate(entry, found, connection)) ?? found;
  if (!live) return dropEntry(entry);
  if (!owner.labels(live)) {
    if (entry.uid) warnLeftAlone(entry, live, report);
    return dropEntry(entry);
  }
  const note = reasonToKeep(entry, live, owner);
  if (note) return retainObject(entry, live, note);
  // An entry without a UID was recorded just before its object was created, so the labels alone must tell.
  const isOther = entry.uid !== undefined && entry.uid !== live.metadata.uid && !entry.recreating;
  if (isOther && !session.options.adopt) throw hasOtherUid();
  const deletes = { connectionKey: connection.key, identity: entry, live };
  // A Job may have its version in its name.
  const succeeds = (node: Node): boolean => node.urn === entry.urn && isObjectNode(node) && node.options.rerun === true;
  const rerun = (isFinishedJob(live) && program.nodes.some(succeeds)) || undefined;
  return { type: "delete", entry, steps: [makeStep("delete", entry, { rerun })], deletes, basis: live.metadata.uid };
}
