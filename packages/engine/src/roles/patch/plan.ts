import { diffObjects } from "../../manifests/diff";
import type { Action } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { makeStep } from "../../model/steps";
import { awaitsChanges } from "../../pipeline/plan/context";
import type { ObjectEntry } from "../object/entry";
import type { PlannedObject } from "../object/plan/desired";
import { planUpdate } from "../object/plan/update";
import { checkAgainstSchema } from "../object/requests/refusals";
import type { DesiredObject, ObjectAction } from "../object/types";

/** Patches an object that an earlier step has yet to create. */
export interface PatchWhenCreated extends Action<ObjectEntry> {
  readonly type: "patch-when-created";
  readonly desired: DesiredObject;
}

type PatchAction = ObjectAction | PatchWhenCreated;

export const nothingToPatch = (): DiagnosticError =>
  new DiagnosticError(
    "not-found",
    "There is no such object to patch.",
    "Check its name and namespace, or name what creates it in dependsOn.",
  );

/** Plans a patch. The patched object is never created, and never deleted. */
export async function planPatch(managed: PlannedObject): Promise<PatchAction> {
  const { node, desired, connection, identity, manifest, secrets, entry, planning } = managed;
  const live = await connection.read(identity);
  if (live) return planUpdate(managed, live, "patch");
  if (!(await awaitsChanges(planning, node))) throw nothingToPatch();

  await checkAgainstSchema(managed);
  const { apiVersion, kind, namespace, name } = identity;
  const difference = diffObjects(
    { apiVersion, kind, metadata: { name, namespace } },
    manifest,
    secrets,
    planning.session.report,
  );
  const steps = [makeStep("update", node, { ...difference, verified: false, note: "patch" })];
  return { type: "patch-when-created", node, desired, steps, entry, inputs: managed.inputs.value };
}
