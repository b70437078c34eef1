import pLimit from "p-limit";

/** How many stacks run side by side. Their requests share one limit, so this bounds only their locks, watches and memory. */
const SIDE_BY_SIDE = 50;

/**
 * Works on each item once those that come before it have ended. There must be no cycle.
 * @param before may name items that are not in the list, which are not waited for
 */
export async function inOrder<T>(
  items: readonly T[],
  before: (item: T) => Iterable<T>,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const limit = pLimit(SIDE_BY_SIDE);
  const ends = new Map<T, Promise<void>>();
  const run = async (item: T): Promise<void> => {
    // By the next turn, every item has its promise.
    await Promise.resolve();
    await Promise.all([...before(item)].flatMap((other) => ends.get(other) ?? []));
    await limit(() => work(item));
  };
  for (const item of items) ends.set(item, run(item));
  await Promise.all(ends.values());
}
