import type { KubeObject } from "@keelson/cluster";
import { getField, sameData } from "@keelson/core";
import { stuckPods } from "@keelson/readiness";
import { unless } from "../../refusals/answers";
import type { Action } from "../../model/actions";
import { toGroupKind } from "../../model/identity";
import { makeStep, withStepIds } from "../../model/steps";
import { KNOWN } from "../../session/connection";
import type { PlannedObject } from "../../roles/object/plan/desired";

/** The revision that a StatefulSet is rolling out, or undefined until its controller has seen this generation. */
export function updateRevision({ metadata, status }: KubeObject): string | undefined {
  const isObserved = Number(getField(status, "observedGeneration")) >= (metadata.generation ?? 0);
  return isObserved ? (getField(status, "updateRevision") as string | undefined) : undefined;
}

/** A StatefulSet waits for a broken pod for ever, even once its template is mended. So the plan deletes that pod. */
export async function withStuckPods(
  action: Action,
  { connection, session, identity, node }: PlannedObject,
): Promise<Action> {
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
