import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/**
 * `changed` is for a stack in which something has just happened, and `routine` for a first look or a retry. `large`
 * stacks take turns, since each needs much memory.
 */
export type Lane = "changed" | "routine" | "large";

/** After this many milliseconds, work goes on without its place in the queue. */
const TURN = { changed: 500, routine: 2_000, large: 30_000 };

/** Decides when each stack is looked at. A stack that hangs, say on a webhook, holds the others up only for its turn. */
export class Queue {
  private readonly lanes = { changed: pLimit(8), routine: pLimit(4), large: pLimit(1) };

  /** @param work must not reject */
  add(lane: Lane, work: () => Promise<void>): void {
    void this.lanes[lane](async () => {
      const ended = new AbortController();
      await Promise.race([work(), sleep(TURN[lane], undefined, { signal: ended.signal, ref: false })]);
      ended.abort();
    });
  }
}
