import type { KubeObject } from "@keelson/cluster";
import type { Action } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { ObjectNode } from "../../model/nodes";
import { observedProperties } from "../../pipeline/resolve/declared-values";
import type { Session } from "../../session/session";
import { type PlanContext, awaitsChanges, noAction } from "../../pipeline/plan/context";

export async function readExisting(
  { connectionKey, identity }: ObjectNode,
  { connections }: Session,
): Promise<KubeObject> {
  const live = await connections.get(connectionKey).read(identity);
  if (live) return live;
  throw new DiagnosticError(
    "not-found",
    "It doesn't exist, so get() can't read it.",
    "Check the id, or name what creates it in dependsOn.",
  );
}

export function isReadAwaited({ options: policy }: ObjectNode, { options }: Session): boolean {
  return policy.waitUntil !== undefined && !policy.skipAwait && !options.skipAwait;
}

/** `Kind.get()`: someone's object, which is never changed. */
export async function planRead(node: ObjectNode, planning: PlanContext): Promise<Action> {
  const { session, liveObjects } = planning;
  if (!(await awaitsChanges(planning, node))) {
    const live = await readExisting(node, session);
    const settled =
      !isReadAwaited(node, session) ||
      (await liveObjects.judgeReadiness(session.connections.get(node.connectionKey), live, node)).state === "ready";
    if (settled) return noAction(node, observedProperties(node, live, session.report));
  }
  return { type: "read", node, steps: [] };
}
