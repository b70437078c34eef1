import { setImmediate as nextTurn } from "node:timers/promises";

/**
 * Starts work on each item, a batch at a time, and resolves to the errors, once all has ended. Started at once, the steps of a
 * large stack would all be half done together, and their memory could not be reused. Nothing waits for a batch to end,
 * so an item may depend on a later one.
 * @param hasRoom resolves once what has been started so far is no longer queueing
 */
export async function startInBatches<T>(
  items: readonly T[],
  start: (item: T) => Promise<unknown>,
  hasRoom?: () => Promise<unknown>,
  size = 100,
): Promise<unknown[]> {
  const failures: unknown[] = [];
  const fail = (error: unknown): void => void failures.push(error);
  const batches: Promise<unknown>[] = [];
  let room: Promise<unknown> | undefined;
  for (let first = 0; first < items.length; first += size) {
    if (first > 0) {
      await nextTurn();
      // The loop stays a batch ahead, so that the queue never runs dry.
      const earlier = room;
      room = hasRoom?.();
      await earlier;
    }
    batches.push(
      Promise.all(items.slice(first, first + size).map((item) => start(item).then(undefined, fail))).then(() => {}),
    );
  }
  await Promise.all(batches);
  return failures;
}

/** Like `flatMap`, for work that is started in batches. Once all has ended, it rejects with the first error, if there is one. */
export async function flatMapInBatches<T, R>(
  items: readonly T[],
  work: (item: T) => Promise<readonly R[]>,
): Promise<R[]> {
  const results = new Array<readonly R[]>(items.length);
  const failures = await startInBatches(
    [...items.keys()],
    async (index) => (results[index] = await work(items[index]!)),
  );
  if (failures.length > 0) throw failures[0];
  return results.flat();
}
