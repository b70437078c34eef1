import { opened } from "@keelson/core";
import type { Action } from "../../model/actions";
import { type ResolvedNode, isKeyedNode, isObjectNode } from "../../model/nodes";
import { valueData } from "../../roles/value/entry";
import { declaredValues, readStackOutputs } from "../resolve/declared-values";
import { planFile } from "../../roles/file";
import { planHookPhase } from "../../roles/hooks/plan";
import { planOnDelete } from "../../roles/on-delete/plan";
import { planNodeState } from "../../roles/node-state/plan";
import { planAbsent } from "../../roles/absent";
import { toPlannedObject } from "../../roles/object/plan/desired";
import { planObject } from "../../roles/object/plan/object";
import { planPatch } from "../../roles/patch/plan";
import { planRead } from "../../roles/read";
import { planShared } from "../../features/shared-objects/plan";
import { type PlanContext, noAction } from "./context";
import { planHelmRecords } from "../../roles/helm-records/plan";
import { planRelease } from "../../roles/release/plan";
import { planValue } from "../../roles/value/plan";
import { planWait } from "../../roles/wait/plan";

/** Decides what to do for one resource. It writes nothing. */
export async function planAction(node: ResolvedNode, planning: PlanContext): Promise<Action> {
  const { body } = node;
  const { session } = planning;
  if (body.role === "wait") return planWait(node, planning);
  if (body.role === "stack-reference")
    return noAction(
      node,
      await readStackOutputs(node.inputs.value, session.connections.get(node.connectionKey), session),
    );
  if (body.role === "read" && isObjectNode(node)) return planRead(node, planning);
  if (body.role === "skipped")
    return noAction(node, await declaredValues(node, { session, report: session.report }, false));
  if (!isKeyedNode(node)) return noAction(node);
  switch (body.role) {
    case "object":
      if (body.shared) return planShared(node, planning, body.claims === true);
      return planObject(await toPlannedObject(node, planning, await planning.inputs(node)));
    case "patch":
      return planPatch(await toPlannedObject(node, planning, await planning.inputs(node)));
    case "absent":
      return planAbsent(node, planning);
    case "node-state":
      return planNodeState(node, planning);
    case "hooks":
      return planHookPhase(node, planning);
    case "on-delete":
      return planOnDelete(node, planning);
    case "value":
      return planValue(node, planning);
    case "file":
      return planFile(node, body.path, planning);
    case "release":
      return planRelease(node, body, planning);
    case "helm-records":
      return planHelmRecords(node, planning);
    default:
      return noAction(node);
  }
}

/** Leaves a resource as it is. */
export function holdAction(node: ResolvedNode, { inventory }: PlanContext): Action {
  const value = valueData(inventory.entries.get(node.key ?? ""));
  if (value) return noAction(node, value.state);
  if ("kind" in node.body && node.body.role !== "file" && isObjectNode(node))
    return { type: "observe", node, steps: [] };
  return noAction(node, { value: opened({}), secrets: [] });
}
