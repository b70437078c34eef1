import type { KubeObject } from "@keelson/cluster";
import { deleteDisposableClaim } from "../../../features/expiry/claims";
import { dependentStacks } from "../../../features/shared-objects/annotations";
import { recreateForRemoval } from "../../../features/volume-growth/interrupted";
import type { DeletionTarget } from "../../../model/actions";
import type { ApplyContext } from "../../../pipeline/apply/context";
import { deleteObject } from "../../../pipeline/apply/delete";
import type { ClusterConnection } from "../../../session/connection";
import { isKeptByHand } from "../../hooks/hook-objects";
import type { ObjectEntry } from "../entry";
import { warnLeftAlone } from "../plan/removal";
import type { ObjectRemoval } from "../types";
import { disown } from "./disown";

async function deleteOwnObject(
  entry: ObjectEntry,
  deletes: DeletionTarget,
  connection: ClusterConnection,
  work: ApplyContext<ObjectEntry>,
): Promise<void> {
  const { owner, report } = work.session;
  const mayDelete = (current: KubeObject): boolean => {
    if (entry.shared) return owner.labels(current) && dependentStacks(current).length === 0;
    if (!owner.labels(current)) warnLeftAlone(entry, current, report);
    else if (isKeptByHand(entry, current))
      report.warn(
        "kept",
        entry,
        "It is not deleted, since it has been given helm.sh/resource-policy: keep since the plan.",
      );
    return owner.labels(current) && !isKeptByHand(entry, current);
  };
  // Another stack may have come to need a shared object since the plan.
  if (!(await deleteObject(work, deletes, entry.deletion, mayDelete)))
    await work.write((request) => disown(entry, connection, owner, request));
}

export async function removeObject(
  removal: ObjectRemoval,
  connection: ClusterConnection,
  work: ApplyContext<ObjectEntry>,
): Promise<void> {
  const { entry } = removal;
  if (removal.type === "delete-claim") return deleteDisposableClaim(removal.deletes, work);
  const recreated = await recreateForRemoval(removal, connection, work);
  if (removal.type === "delete")
    return deleteOwnObject(
      entry,
      recreated ? { ...removal.deletes, live: recreated } : removal.deletes,
      connection,
      work,
    );
  await work.write((request) => disown(entry, connection, work.session.owner, request));
}
