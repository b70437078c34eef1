import { UNKNOWN } from "@keelson/core";
import { waitProperties } from "../../roles/wait/conditions";
import { completedJob } from "../../roles/object/jobs";
import { declaredProperties, objectProperties, unseenProperties } from "../../manifests/manifest";
import { type Action, makesChanges } from "../../model/actions";
import type { Health } from "../../model/events";
import { NO_PROPERTIES, type ObjectNode, type Properties } from "../../model/nodes";
import { observedProperties } from "../resolve/declared-values";
import type { Session } from "../../session/session";
import { type PlanContext, awaitsChanges } from "./context";
import { readConditions } from "../../roles/wait/plan";

const CONDITIONS_UNMET: Properties = { value: { data: UNKNOWN }, secrets: [] };

export async function observeObject(node: ObjectNode, { connections, report }: Session): Promise<Properties> {
  const live = await connections.get(node.connectionKey).read(node.identity);
  return live ? observedProperties(node, live, report) : unseenProperties(node);
}

/** What Outputs see of a resource in the plan: what its action will make of it, as far as that can be told. */
export async function plannedProperties(action: Action, planning: PlanContext): Promise<Properties> {
  const { session, liveObjects } = planning;
  const connection = session.connections.get(action.node.connectionKey);
  switch (action.type) {
    case "none":
    case "keep-or-make-value":
    case "write-file":
      return action.state;
    case "observe":
      return observeObject(action.node, session);
    case "read":
    case "ensure-absent":
      return unseenProperties(action.node);
    case "create":
    case "replace":
    case "patch-when-created": {
      const { manifest, secrets } = action.desired;
      return action.type === "create" && action.after
        ? objectProperties(action.after, secrets)
        : declaredProperties(manifest, secrets);
    }
    case "update": {
      const { live, after, node, desired } = action;
      const settled =
        !makesChanges(action) && (await liveObjects.judgeReadiness(connection, live, node)).state === "ready";
      const object = settled ? live : { ...after, status: UNKNOWN };
      return (action.steps.every(({ verified }) => verified) ? objectProperties : declaredProperties)(
        object,
        desired.secrets,
      );
    }
    case "keep-completed":
      return completedJob(action.desired).state;
    case "share":
      return objectProperties(action.live, []);
    case "wait": {
      if (await awaitsChanges(planning, action.node)) return CONDITIONS_UNMET;
      // What keeps a condition from being read is reported when it is awaited.
      const readings = await readConditions(session, connection, action.wait.conditions).catch(() => undefined);
      return readings?.every(({ holds }) => holds)
        ? waitProperties(action.wait, readings, session.report.redactor)
        : CONDITIONS_UNMET;
    }
    default:
      return NO_PROPERTIES;
  }
}

/** How the live object of an action is doing. Undefined if the action can't tell. */
export async function liveHealth(action: Action, { session, liveObjects }: PlanContext): Promise<Health | undefined> {
  const { type, node, live, deletes, desired } = action;
  if (type === "keep-completed") return { state: "ready", message: "completed" };
  if (type === "ensure-absent")
    return deletes ? { state: "failed", message: "It is declared absent, but exists." } : { state: "ready" };
  if (type === "set-node-state")
    return live ? { state: "ready" } : { state: "missing", message: "There is no such node." };
  if (type === "create")
    return (
      desired.previous && { state: "missing", message: live ? "It is being deleted." : "It is not in the cluster." }
    );
  return live && desired
    ? liveObjects.assessHealth(session.connections.get(node.connectionKey), live, node)
    : undefined;
}
