import { groupKind as toGroupKind } from "@keelson/core";
import type { Removal } from "../../model/actions";
import { memo } from "../../model/collections";
import { CRD, NAMESPACE, identityKey, isBuiltIn, namespaceIdentity } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import { orderBreakingCycles, reachableFrom } from "../../model/order";

/** Finalizers that Kubernetes itself sees to. */
const BUILT_IN_FINALIZER = /^(foregroundDeletion|orphan|kubernetes)$|(^|\.)(kubernetes|k8s)\.io\//;

function needsItsOperator({ entry, deletes }: Removal): boolean {
  if ([NAMESPACE, CRD].includes(toGroupKind(entry))) return false;
  return (
    deletes?.live.metadata.finalizers?.some((finalizer) => !isBuiltIn(entry) || !BUILT_IN_FINALIZER.test(finalizer)) ??
    false
  );
}

/**
 * For each removal, those that must be gone before it: the edges backwards. Objects with an operator's finalizer are
 * `first`, and the rest waits for them, since nothing says which workload that operator is.
 */
export function removalOrder(removals: readonly Removal[]): {
  waitsFor: (removal: Removal) => Set<Removal>;
  first: Set<Removal>;
} {
  const byKey = new Map(removals.map((removal) => [removal.entry.key, removal]));
  const dependents = new Map<Removal, Set<Removal>>();
  const waitsFor = (removal: Removal): Set<Removal> => memo(dependents, removal, () => new Set());
  for (const removal of removals) {
    const { entry } = removal;
    const earlier = removal.follows && byKey.get(removal.follows);
    if (earlier) waitsFor(removal).add(earlier);
    // The namespace may have joined the stack after this entry's edges were stored.
    const namespace = entry.namespace ? [identityKey(namespaceIdentity(entry.cluster, entry.namespace))] : [];
    for (const key of [...entry.after, ...(ownsObject(entry) ? namespace : [])]) {
      const needed = byKey.get(key);
      if (needed) waitsFor(needed).add(removal);
    }
  }
  // Edges that were stored by different runs may contradict each other.
  orderBreakingCycles(removals, waitsFor, (from, to) => waitsFor(from).delete(to));
  return { waitsFor, first: reachableFrom(removals.filter(needsItsOperator), waitsFor) };
}
