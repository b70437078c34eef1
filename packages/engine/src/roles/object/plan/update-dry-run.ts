import type { KubeObject } from "@keelson/cluster";
import { getPath, sameData } from "@keelson/core";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { isAppliedBy, ownedFields, union } from "../../../manifests/field-sets";
import { pathBeside } from "../../../manifests/ignored";
import { answered, unless } from "../../../refusals/answers";
import { immutableFieldsIn } from "../../../refusals/immutability";
import { withoutInvented } from "../fields/assigned";
import { withoutRefusedNulls } from "../fields/empty-values";
import { type Handover, REPLICAS, handedOver, managedFieldsAfter } from "../fields/handover";
import { mergeLocally, strip, withAtomicListsDeclared } from "../fields/local-merge";
import { withKnownValues } from "../fields/unknowns";
import { applyResolvingConflicts } from "../requests/conflicts";
import { type UpdateRequest, emptyingBefore } from "../requests/update-request";
import type { PlannedObject } from "./desired";
import { dryRunOptions } from "./dry-run";

export interface DryRunResult {
  result: KubeObject;
  verified: boolean;
}

/** What the update would make of the live object, as far as that can be told without the server. */
export function estimate({ body, handover, applyTarget }: UpdateRequest, live: KubeObject): KubeObject {
  return mergeLocally(
    handedOver(live, applyTarget.manager, handover),
    body,
    (manager) => manager === applyTarget.manager,
  );
}

/** The object without the structs that the body sets to null and that have lost all their members, as the server leaves it. */
function withoutCleared(object: KubeObject, body: KubeObject): KubeObject {
  return pathsWhere(body, (leaf) => leaf === null).reduce((rest, path) => {
    const there = pathBeside(body, path, rest);
    return there && sameData(getPath(rest, there), {}) ? withValue(rest, there, undefined) : rest;
  }, object);
}

/**
 * Asks the server what an update would give. A dry run can't make the handover first, so the removals that follow
 * from one are made here, and the server is asked to default and validate the outcome as a whole.
 */
export async function dryRunUpdate(
  managed: PlannedObject,
  update: UpdateRequest,
  live: KubeObject,
): Promise<DryRunResult> {
  const { applyTarget, handover } = update;
  const { cluster, address, manager } = applyTarget;
  const options = dryRunOptions(managed);
  let body = withKnownValues(update.body, live);
  if (handover.giveUpReplicas) body = withValue(body, REPLICAS, getPath(live, REPLICAS));
  const asWhole = async (object: KubeObject): Promise<DryRunResult> => {
    const result = await cluster.put(address, object, { ...options, fieldManager: manager }).catch(unless(403));
    return { result: result ?? object, verified: result !== undefined };
  };
  const asEstimated = (after: Handover): Promise<DryRunResult> =>
    asWhole(withAtomicListsDeclared(estimate({ ...update, body, handover: after }, live), body));

  // An apply alone would not show what these remove.
  const empties = emptyingBefore(update, live).length > 0 || handover.edits !== undefined;
  let result: KubeObject;
  try {
    result = await applyResolvingConflicts(applyTarget, body, options);
  } catch (error) {
    const accepted = withoutRefusedNulls(error, update.body);
    if (accepted) return dryRunUpdate(managed, { ...update, body: accepted }, live);
    const remedy = update.remedyFor(error);
    const fixable =
      remedy ||
      (empties && answered(error, 422)) ||
      (handover.from && answered(error, 422) && immutableFieldsIn(error).length === 0);
    if (!fixable) throw error;
    return asEstimated({ ...handover, ...remedy });
  }
  if (empties) return asEstimated(handover);
  const after = handover.from && managedFieldsAfter(result, manager, { from: handover.from });
  if (!after) return { result, verified: true };
  const kept = union([
    ownedFields(result, manager),
    ...after.filter((entry) => !isAppliedBy(entry, manager)).map(({ fieldsV1 }) => fieldsV1),
  ]);
  const leaving = after.find((entry) => isAppliedBy(entry, manager))?.fieldsV1;
  return asWhole(withoutCleared(strip(withoutInvented(result, body, live), leaving, kept) as KubeObject, body));
}
