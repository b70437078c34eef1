import type { KubeObject } from "@keelson/cluster";
import { answered, unless } from "../../refusals/answers";
import { diffObjects } from "../../manifests/diff";
import { ownedFields } from "../../manifests/field-sets";
import { mergeLocally, strip } from "../object/fields/local-merge";
import { staleAccountFields } from "../object/fields/service-account";
import type { Action, Removal } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { identityKey } from "../../model/identity";
import { isKeyedNode } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import type { ClusterConnection } from "../../session/connection";
import { type PlanContext, awaitsChanges } from "../../pipeline/plan/context";
import type { PlannedObject } from "../object/plan/desired";
import { checkAgainstSchema } from "../object/requests/refusals";
import { dropEntry } from "../object/plan/removal";
import { planUpdate } from "../object/plan/update";

export const nothingToPatch = (): DiagnosticError =>
  new DiagnosticError(
    "not-found",
    "There is no such object to patch.",
    "Check its name and namespace, or name what creates it in dependsOn.",
  );

/** Some fields of someone else's object. The object is never created, and never deleted. */
export async function planPatch(managed: PlannedObject): Promise<Action> {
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

/** Whether a patch of the program, renamed from this one or not, now has its manager and so its fields. */
async function isCarriedOn(entry: Entry, planning: PlanContext): Promise<boolean> {
  for (const node of planning.program.nodes.filter(isKeyedNode)) {
    if (node.body.role !== "patch" || identityKey(node.identity) !== identityKey(entry)) continue;
    const successor = (await planning.action(node.id)).entry ?? planning.inventory.entries.get(node.key);
    if (successor?.manager === entry.manager) return true;
  }
  return false;
}

/** Whether the patched object is the stack's own, and this run deletes it. */
function isDeletedToo(entry: Entry, { inventory, program, session }: PlanContext): boolean {
  const owner = inventory.entries.get(identityKey(entry));
  return (
    !!owner &&
    !owner.deletion.retainOnDelete &&
    !owner.borrowed &&
    !program.declared.object(entry) &&
    !session.options.targets
  );
}

export async function planPatchRemoval(
  entry: Entry,
  connection: ClusterConnection,
  planning: PlanContext,
): Promise<Removal> {
  const { report, signal } = planning.session;
  const { manager } = entry;
  const [address, live] = [await connection.findAddress(entry), await connection.read(entry)];
  if (!manager || !address || !live || !ownedFields(live, manager) || (await isCarriedOn(entry, planning)))
    return dropEntry(entry);
  if (entry.deletion.retainOnDelete)
    return dropEntry(entry, [makeStep("delete", entry, { retained: true, note: "patch: its fields are kept" })]);

  const { name, namespace, uid } = live.metadata;
  const empty = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name, namespace, uid } };
  const result = await connection.cluster
    .apply(address, empty, { fieldManager: manager, dryRun: true, signal })
    .catch((error: unknown): "moot" | undefined => {
      if (!answered(error, 422)) return unless(403)(error);
      if (isDeletedToo(entry, planning)) return "moot";
      throw new DiagnosticError(
        "invalid",
        `The object isn't valid without the patch's fields: ${report.clean(error.message)}.`,
        "Keep them with retainOnDelete, or with the command forget.",
      );
    });
  if (result === "moot") return dropEntry(entry);
  const isOurs = (candidate: string): boolean => candidate === manager;
  const account = staleAccountFields(live, empty, isOurs, { ownsObject: false });
  const after = strip(result ?? mergeLocally(live, empty, isOurs), account, undefined) as KubeObject;
  const details = {
    ...diffObjects(live, after, entry.secrets ?? [], report),
    verified: result !== undefined,
    note: "patch removed",
  };
  return { type: "remove-patch", entry, manager, empty, steps: [makeStep("update", entry, details)], basis: uid };
}
