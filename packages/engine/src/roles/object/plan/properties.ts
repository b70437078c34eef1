import { UNKNOWN } from "@keelson/core";
import { declaredProperties, objectProperties } from "../../../manifests/properties";
import { type Action, makesChanges } from "../../../model/actions";
import type { Health } from "../../../model/events";
import type { Properties } from "../../../model/nodes";
import type { PlanContext } from "../../../pipeline/plan/context";
import { isUpdate } from "../types";

/** What Outputs read of an object that is to be created, updated or replaced. */
export async function plannedObjectProperties(
  action: Action,
  { session, liveObjects }: PlanContext,
): Promise<Properties> {
  const { manifest, secrets } = action.desired!;
  if (!isUpdate(action))
    return action.after ? objectProperties(action.after, secrets) : declaredProperties(manifest, secrets);
  const { live, after, node } = action;
  const connection = session.connections.get(node.connectionKey);
  const isSettled =
    !makesChanges(action) && (await liveObjects.judgeReadiness(connection, live, node)).state === "ready";
  const object = isSettled ? live : { ...after, status: UNKNOWN };
  return (action.steps.every(({ verified }) => verified) ? objectProperties : declaredProperties)(object, secrets);
}

export async function objectHealth(
  { type, node, live, desired }: Action,
  { session, liveObjects }: PlanContext,
): Promise<Health | undefined> {
  if (type === "keep-completed") return { state: "ready", message: "completed" };
  if (type === "create")
    return (
      desired?.previous && { state: "missing", message: live ? "It is being deleted." : "It is not in the cluster." }
    );
  return live && desired
    ? liveObjects.assessHealth(session.connections.get(node.connectionKey), live, node)
    : undefined;
}
