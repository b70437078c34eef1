import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { deleteStuckPods } from "../../../features/stuck-pods/apply";
import { growVolumes } from "../../../features/volume-growth/apply";
import { withValue } from "../../../manifests/edits";
import { removesItself } from "../../../manifests/jobs";
import { DiagnosticError, DiagnosticErrors } from "../../../model/errors";
import { describeOwner, owningStack } from "../../../model/owner";
import type { ApplyContext, Outcome } from "../../../pipeline/apply/context";
import { answered } from "../../../refusals/answers";
import { immutableFieldsIn } from "../../../refusals/immutability";
import type { ObjectEntry } from "../entry";
import { withoutRefusedNulls } from "../fields/empty-values";
import { managedFieldsAfter } from "../fields/handover";
import { estimate } from "../plan/update-dry-run";
import { applyResolvingConflicts } from "../requests/conflicts";
import type { ManagedObject } from "../requests/managed-object";
import { explainRefusal } from "../requests/refusals";
import { type UpdateRequest, emptyingBefore, prepareUpdate } from "../requests/update-request";
import type { Ownership, UpdateAction } from "../types";
import { type Written, awaitAddress, finalize, objectOutcome, whileProvisional } from "./outcome";

async function send(update: UpdateRequest, live: KubeObject, request: RequestOptions): Promise<KubeObject> {
  const { handover, applyTarget } = update;
  let { body } = update;
  const managedFields = managedFieldsAfter(live, applyTarget.manager, handover);
  const emptying = emptyingBefore(update, live);
  if (managedFields || emptying.length > 0) {
    const patch = [
      { op: "replace", path: "/metadata/resourceVersion", value: live.metadata.resourceVersion },
      ...(managedFields ? [{ op: "add", path: "/metadata/managedFields", value: managedFields }] : []),
      ...emptying,
    ];
    const { resourceVersion } = (
      await applyTarget.cluster.patch(applyTarget.address, patch, { ...request, fieldManager: applyTarget.manager })
    ).metadata;
    if (body.metadata.resourceVersion) body = withValue(body, ["metadata", "resourceVersion"], resourceVersion);
  }
  return applyResolvingConflicts(applyTarget, body, request);
}

const MAX_ATTEMPTS = 20;

/** Updates the object that was planned for, and no other. It never does more than that: not a create, not a replacement. */
export async function updateObject(
  managed: ManagedObject,
  work: ApplyContext<ObjectEntry>,
  planned: KubeObject,
  ownership: Ownership,
): Promise<Written> {
  const { connection, identity, node, manager } = managed;
  const address = await awaitAddress(managed, work);
  let { manifest } = managed;
  let live = planned;
  let refusal: unknown;
  for (let attempt = 1; ; attempt++) {
    const update = await prepareUpdate(managed, address, manifest, live, ownership);
    Object.assign(update.handover, update.remedyFor(refusal));
    await work.checks.beforeUpdate(node, live, () => estimate(update, live));
    try {
      const result = await work.write((request) => send(update, live, request), node.options.timeouts?.update);
      // An object without a record of its managers gets one only in the first apply.
      if (!update.handover.from || !managedFieldsAfter(result, manager, update.handover) || attempt > 3)
        return {
          object: result,
          entry: { yielded: update.yielded || undefined },
          isChanged: result.metadata.generation !== planned.metadata.generation,
        };
      live = result;
    } catch (error) {
      // Any of these errors may only mean that the object is no longer what the plan saw.
      if (
        !(
          error instanceof DiagnosticErrors ||
          answered(error, 409, 422, 404) ||
          withoutRefusedNulls(error, manifest)
        ) ||
        attempt === MAX_ATTEMPTS
      )
        throw await explainRefusal(managed, manifest, error);
      const current = await connection.read(identity);
      if (!current || current.metadata.uid !== planned.metadata.uid)
        throw new DiagnosticError("changed-since-plan", "It was deleted after the plan was made.", "Run again.");
      if (
        ownership !== "patch" &&
        owningStack(current) !== owningStack(planned) &&
        !work.session.owner.labels(current)
      ) {
        throw new DiagnosticError(
          "changed-since-plan",
          `It was taken over by ${describeOwner(current)} after the plan was made.`,
        );
      }
      live = current;
      const accepted = withoutRefusedNulls(error, manifest);
      manifest = accepted ?? manifest;
      if (answered(error, 409) || accepted) continue;
      if (!refusal && update.remedyFor(error)) refusal = error;
      else if (immutableFieldsIn(error).length > 0 && ownership !== "patch") {
        throw new DiagnosticError(
          "replacement-refused",
          `${immutableFieldsIn(error).join(", ")} cannot change, so it would have to be replaced, which the plan didn't say. It is untouched.`,
          `Run again to see the new plan.`,
        );
      } else throw await explainRefusal(managed, manifest, error);
    }
  }
}

export async function executeUpdate(
  action: UpdateAction,
  work: ApplyContext<ObjectEntry>,
): Promise<Outcome<ObjectEntry>> {
  const { live, ownership, write, desired } = action;
  const managed = await finalize(desired, work);
  const isSame = !write && managed.digest === desired.digest;
  if (!isSame && removesItself(managed.manifest))
    await work.waiter.watchAhead(managed.connection, await awaitAddress(managed, work));
  const current = action.growth ? await growVolumes(managed, live, action.growth, work) : live;
  const written = isSame
    ? { object: live }
    : await whileProvisional(action, work, () => updateObject(managed, work, current, ownership));
  if (action.stuckPods) await deleteStuckPods(managed, written.object, action.stuckPods, work);
  return objectOutcome(managed, work, written, isSame ? "same" : "update");
}
