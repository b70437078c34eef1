import { CRD, NAMESPACE, groupKindOf, isBuiltIn, keyOf, namespaceIdentity } from "../identity";
import { orderBreakingCycles, reachableFrom } from "../resolve/order";
import type { Removal } from "../roles/role";
import { memo } from "../run/memo";
import type { Entry } from "../state/entry";

/** Finalizers that Kubernetes itself sees to. */
const BUILT_IN_FINALIZER = /^(foregroundDeletion|orphan|kubernetes)$|(^|\.)(kubernetes|k8s)\.io\//;

function needsItsOperator(entry: Entry, { doomed }: Removal): boolean {
  if ([NAMESPACE, CRD].includes(groupKindOf(entry))) return false;
  return (
    doomed?.live.metadata.finalizers?.some((finalizer) => !isBuiltIn(entry) || !BUILT_IN_FINALIZER.test(finalizer)) ??
    false
  );
}

/**
 * For each entry, those that must be gone before it: the edges backwards. Objects with an operator's finalizer are
 * `first`, and the rest waits for them, since nothing says which workload that operator is.
 */
export function removalOrder(removals: ReadonlyMap<Entry, Removal>): {
  waitsFor: Map<Entry, Set<Entry>>;
  first: Set<Entry>;
} {
  const byKey = new Map([...removals.keys()].map((entry) => [entry.key, entry]));
  const waitsFor = new Map<Entry, Set<Entry>>();
  const dependentsOf = (entry: Entry): Set<Entry> => memo(waitsFor, entry, () => new Set());
  for (const entry of removals.keys()) {
    dependentsOf(entry);
    // The namespace may have joined the stack after this entry's edges were stored.
    const namespace = entry.namespace ? [keyOf(namespaceIdentity(entry.cluster, entry.namespace))] : [];
    for (const key of [...entry.after, ...(entry.tag === "object" ? namespace : [])]) {
      const needed = byKey.get(key);
      if (needed) dependentsOf(needed).add(entry);
    }
  }
  // Edges that were stored by different runs may contradict each other.
  orderBreakingCycles([...removals.keys()], dependentsOf, (cycle) => dependentsOf(cycle.at(-1)!).delete(cycle[0]!));
  const finalized = [...removals]
    .filter(([entry, removal]) => needsItsOperator(entry, removal))
    .map(([entry]) => entry);
  return { waitsFor, first: reachableFrom(finalized, dependentsOf) };
}
