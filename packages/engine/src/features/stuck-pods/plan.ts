import { getField, groupKind as toGroupKind, sameData } from "@keelson/core";
import { stuckPods } from "@keelson/readiness";
import { makeStep, withStepIds } from "../../model/steps";
import { unless } from "../../refusals/answers";
import type { PlannedObject } from "../../roles/object/plan/desired";
import type { ObjectAction } from "../../roles/object/types";
import { KNOWN } from "../../session/connection";
import { updateRevision } from "./revision";

/** A StatefulSet waits for a broken pod for ever, even once its template is mended. So the plan deletes that pod. */
export async function withStuckPods(
  action: ObjectAction,
  { connection, session, identity, node }: PlannedObject,
): Promise<ObjectAction> {
  if (action.type !== "update" || toGroupKind(identity) !== "apps/StatefulSet") return action;
  const { live, after } = action;
  if ((getField(live.status, "readyReplicas") ?? 0) === (getField(live.status, "replicas") ?? 0)) return action;
  const selection = { resource: KNOWN.pods, namespace: identity.namespace, labelSelector: "controller-revision-hash" };
  const pods = (await connection.cluster.list(selection, { signal: session.signal }).catch(unless(403))) ?? [];
  const isSameTemplate = sameData(getField(live.spec, "template"), getField(after.spec, "template"));
  const stuck = stuckPods(
    { ...after, metadata: live.metadata },
    pods,
    isSameTemplate ? updateRevision(live) : undefined,
  );
  if (stuck.length === 0) return action;
  const note = "it never became ready, and would hold the rollout up";
  const steps = withStepIds(
    node.key,
    stuck.map(({ metadata: { name } }) =>
      makeStep("delete", node, { apiVersion: "v1", kind: "Pod", name, rerun: true, note }),
    ),
  );
  return {
    ...action,
    steps: [...action.steps, ...steps],
    stuckPods: new Map(steps.map(({ id }, at) => [id, stuck[at]!])),
  };
}
