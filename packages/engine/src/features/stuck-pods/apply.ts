import type { KubeObject } from "@keelson/cluster";
import { stuckPods } from "@keelson/readiness";
import type { ApplyContext } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import type { ManagedObject } from "../../roles/object/requests/managed-object";
import { untilObserved, updateRevision } from "./revision";

/** Deletes the planned pods that are still in the way. The controller must know the new template first, or it makes the same pod again. */
export async function deleteStuckPods(
  { connection, identity, node }: ManagedObject,
  written: KubeObject,
  planned: ReadonlyMap<string, KubeObject>,
  work: ApplyContext,
): Promise<void> {
  const set = await untilObserved(work, connection, written, node.options.timeouts?.update);
  for (const [id, live] of planned) {
    const pod = { ...identity, apiVersion: "v1", kind: "Pod", name: live.metadata.name };
    const isStuck = (current: KubeObject): boolean => stuckPods(set, [current], updateRevision(set)).length > 0;
    const current = await connection.read(pod);
    const target = current &&
      current.metadata.uid === live.metadata.uid && { connectionKey: node.connectionKey, identity: pod, live: current };
    const isGone =
      !target || current.metadata.deletionTimestamp || (await deleteObject(work, target, { skipAwait: true }, isStuck));
    work.session.report.progress(id, { state: isGone ? "done" : "skipped" });
  }
}
