type Ordering<T> = { order: T[] } | { cycle: T[] };

/**
 * Puts dependencies before their dependents, and otherwise keeps the given order. In a cycle each item needs the next,
 * and the last the first. It keeps its own stack, so that a chain may be of any length.
 */
export function topologicalOrder<T>(items: Iterable<T>, dependencies: (item: T) => Iterable<T>): Ordering<T> {
  const order: T[] = [];
  const finished = new Map<T, boolean>();
  const trail: { item: T; rest: Iterator<T> }[] = [];
  const enter = (item: T): void => {
    finished.set(item, false);
    trail.push({ item, rest: dependencies(item)[Symbol.iterator]() });
  };
  for (const start of items) {
    if (!finished.has(start)) enter(start);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const next = top.rest.next();
      if (next.done) {
        finished.set(top.item, true);
        order.push(top.item);
        trail.pop();
      } else if (!finished.has(next.value)) enter(next.value);
      else if (!finished.get(next.value)) {
        return { cycle: trail.slice(trail.findIndex(({ item }) => item === next.value)).map(({ item }) => item) };
      }
    }
  }
  return { order };
}

/**
 * Orders items as `topologicalOrder` does, and hands each cycle to `breakCycle` with the edge that closes it.
 * `breakCycle` must remove an edge or throw.
 */
export function orderBreakingCycles<T>(
  items: readonly T[],
  dependencies: (item: T) => Iterable<T>,
  breakCycle: (from: T, to: T, cycle: T[]) => void,
): T[] {
  for (;;) {
    const ordering = topologicalOrder(items, dependencies);
    if ("order" in ordering) return ordering.order;
    breakCycle(ordering.cycle.at(-1)!, ordering.cycle[0]!, ordering.cycle);
  }
}

/** The starting items and all that can be reached from them. */
export function reachableFrom<T>(starts: Iterable<T>, next: (item: T) => Iterable<T>): Set<T> {
  const reached = new Set(starts);
  for (const item of reached) for (const other of next(item)) reached.add(other);
  return reached;
}
