import type { KubeObject } from "@keelson/cluster";
import { HOME, type Identity, NAMESPACE, groupKindOf } from "../identity";
import { podPathOf } from "../resolve/pod-references";
import type { Doomed, Work } from "../roles/role";
import { answered } from "../run/answers";
import type { Owner } from "../run/owner";
import type { DeletionPolicy } from "../state/entry";

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** Whether it is a namespace that the cluster or the stack's own state needs. */
export function isPermanent(identity: Identity, owner: Owner): boolean {
  if (groupKindOf(identity) !== NAMESPACE) return false;
  return (
    SYSTEM_NAMESPACES.includes(identity.name) || (identity.cluster === HOME && identity.name === owner.stateNamespace)
  );
}

/** A workload is gone only once its pods are. One without any is spared the garbage collector's round. */
function propagationFor(live: KubeObject): "Foreground" | "Background" {
  const idle =
    (live.spec as { replicas?: number } | undefined)?.replicas === 0 &&
    !(live.status as { replicas?: number } | undefined)?.replicas;
  return podPathOf(live)?.length && !idle ? "Foreground" : "Background";
}

const CAREFUL_ATTEMPTS = 5;

/**
 * Deletes the very object that was planned for, and waits until it is gone. Returns false, having done nothing, if
 * `mayDelete` no longer holds: the version precondition makes that check and the deletion one step.
 */
export async function deleteObject(
  work: Work,
  { site, identity, live, recheck }: Doomed,
  policy: DeletionPolicy,
  mayDelete: (current: KubeObject) => boolean,
  { mustWait = false } = {},
): Promise<boolean> {
  const address = await site.addressOf(identity);
  if (!address) return true;
  await recheck?.();
  const wait = mustWait || !(policy.skipAwait || work.session.options.skipAwait);
  const { uid } = live.metadata;
  const { gracePeriodSeconds, propagationPolicy = wait ? propagationFor(live) : "Background" } = policy;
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
        (request) => site.cluster.delete(address, { ...request, preconditions, propagationPolicy, gracePeriodSeconds }),
        policy.timeout,
      );
      if (left && wait) await work.waiter.gone(work, site, address, left, policy.timeout);
      break;
    } catch (error) {
      if (!answered(error, 409) || attempt > 2 * CAREFUL_ATTEMPTS) throw error;
      current = await site.read(identity);
    }
  }
  return true;
}
