import { type ObjectBody, groupKind as toGroupKind } from "@keelson/core";
import { withGeneratorsStated } from "../../features/generated-values/secret-values";
import { joinShared, sharedOutcome } from "../../features/shared-objects/apply";
import { planShared, planSharedRemoval } from "../../features/shared-objects/plan";
import { executeRecreation } from "../../features/volume-growth/interrupted";
import type { NoAction } from "../../model/actions";
import { JOB, identityKey } from "../../model/identity";
import type { KeyedNode } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { PlanContext } from "../../pipeline/plan/context";
import type { Role } from "../../pipeline/role";
import { completedOutcome, executeCreate, executeReplace } from "./apply/create";
import { disown } from "./apply/disown";
import { reassignObject } from "./apply/reassign";
import { removeObject } from "./apply/removal";
import { executeUpdate } from "./apply/update";
import { type ObjectEntry, objectEntrySchema } from "./entry";
import { manifestProperties, namingArguments, resolveManifest } from "./naming";
import { toPlannedObject } from "./plan/desired";
import { planObject } from "./plan/object";
import { objectHealth, plannedObjectProperties } from "./plan/properties";
import { planObjectRemoval } from "./plan/removal";
import { settleOwner } from "./twins";
import type { ObjectAction } from "./types";

async function plan(node: KeyedNode & { body: ObjectBody }, planning: PlanContext): Promise<ObjectAction> {
  // A rollback runs no Job again.
  if (planning.isRollback && toGroupKind(node.body) === JOB) return { type: "observe", node, steps: [] };
  if (node.body.shared) return planShared(node, planning, node.body.claims === true);
  return planObject(await toPlannedObject(node, planning, await planning.inputs(node)));
}

async function apply(
  action: Exclude<ObjectAction, NoAction>,
  work: ApplyContext<ObjectEntry>,
): Promise<Outcome<ObjectEntry>> {
  switch (action.type) {
    case "create":
      return executeCreate(action, work);
    case "update":
      return executeUpdate(action, work);
    case "replace":
      return executeReplace(action, work);
    case "keep-completed":
      return completedOutcome(action.desired);
    case "share":
      return action.write ? joinShared(action.node, work, action.takeOver) : sharedOutcome(action.node, action.live);
    case "recreate":
      return executeRecreation(action, work);
  }
}

/** A whole Kubernetes object that the stack owns. */
export const objectRole: Role<ObjectEntry> = {
  arguments: "manifest",
  entrySchema: objectEntrySchema,
  decidingValues: namingArguments,
  resolve: resolveManifest,
  key: (_draft, identity) => identityKey(identity),
  settleTwins: settleOwner,
  declaredProperties: manifestProperties,
  plan,
  plannedProperties: plannedObjectProperties,
  health: objectHealth,
  // An object may have an entry without existing, from a run that never got to it.
  isNew: ({ type, steps }) => steps[0]?.op === "create" && type !== "recreate",
  apply,
  planRemoval: (entry, ...rest) => (entry.shared ? planSharedRemoval : planObjectRemoval)(entry, ...rest),
  remove: removeObject,
  forget: (...target) => disown(...target, { forGood: true }),
  reassign: reassignObject,
  revision: { body: withGeneratorsStated },
};
