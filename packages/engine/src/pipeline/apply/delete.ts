import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import type { DeletionTarget } from "../../model/actions";
import type { DeletionOptions } from "../../model/entry";
import { CRD, NAMESPACE } from "../../model/identity";
import { answered } from "../../refusals/answers";
import type { ApplyContext } from "./context";

/** A workload is gone only once its pods are. One without any is spared the garbage collector's round. */
function propagationFor(live: KubeObject): "Foreground" | "Background" {
  const idle =
    (live.spec as { replicas?: number } | undefined)?.replicas === 0 &&
    !(live.status as { replicas?: number } | undefined)?.replicas;
  return podTemplatePath(live)?.length && !idle ? "Foreground" : "Background";
}

const CAREFUL_ATTEMPTS = 5;

/**
 * Deletes the very object that was planned for, and waits until it is gone. Returns false, having done nothing, if
 * `mayDelete` no longer holds: the version precondition makes that check and the deletion one step.
 */
export async function deleteObject(
  work: ApplyContext,
  target: DeletionTarget,
  options: DeletionOptions,
  mayDelete: (current: KubeObject) => boolean,
  { mustWait = false } = {},
): Promise<boolean> {
  const { identity, live } = target;
  const connection = work.session.connections.get(target.connectionKey);
  const address = await connection.findAddress(identity);
  if (!address) return true;
  // A namespace may by now hold objects of a kind that is new.
  if ([NAMESPACE, CRD].includes(toGroupKind(identity)) && !work.session.options.allowDataLoss)
    connection.cluster.discovery.invalidate();
  await work.checks.beforeDelete(target);
  const wait = mustWait || !(options.skipAwait || work.session.options.skipAwait);
  const { uid } = live.metadata;
  const { gracePeriodSeconds, propagationPolicy = wait ? propagationFor(live) : "Background" } = options;
  let current: KubeObject | undefined = live;
  for (let attempt = 1; current && current.metadata.uid === uid; attempt++) {
    if (!mayDelete(current)) return false;
    // An object that a controller writes to without pause would otherwise never be caught.
    const preconditions = {
      uid,
      resourceVersion: attempt <= CAREFUL_ATTEMPTS ? current.metadata.resourceVersion : undefined,
    };
    try {
      const left = await work.write(
        (request) =>
          connection.cluster.delete(address, { ...request, preconditions, propagationPolicy, gracePeriodSeconds }),
        options.timeout,
      );
      if (left && wait) await work.waiter.gone(work, connection, address, left, options.timeout);
      break;
    } catch (error) {
      if (!answered(error, 409) || attempt > 2 * CAREFUL_ATTEMPTS) throw error;
      current = await connection.read(identity);
    }
  }
  return true;
}
