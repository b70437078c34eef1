import { onAbort } from "./abort";

interface Waiter {
  /** Lets the waiter in. It is undefined once the waiter has given up. */
  admit: (() => void) | undefined;
  next?: Waiter;
}

/** The least time between two reductions of the limit. Requests that are rejected together should shrink it once. */
const SHRINK_INTERVAL = 500;

/** Admits requests in order, up to a limit that halves when the server is overloaded and then creeps back. */
export class Limiter {
  private limit: number;
  private active = 0;
  private shrunkAt = -Infinity;
  private first: Waiter | undefined;
  private last: Waiter | undefined;

  constructor(private readonly ceiling: number) {
    this.limit = ceiling;
  }

  /** Takes a place, which `release` must give back. */
  acquire(signal: AbortSignal | undefined): Promise<void> | undefined {
    if (!this.first && this.hasRoom()) {
      this.active++;
      return undefined;
    }
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        admit: () => {
          unsubscribe();
          resolve();
        },
      };
      const unsubscribe = onAbort(signal, () => {
        waiter.admit = undefined;
        reject(signal?.reason);
      });
      if (this.first) this.last!.next = waiter;
      else this.first = waiter;
      this.last = waiter;
    });
  }

  release(overloaded: boolean): void {
    this.active--;
    if (!overloaded) {
      this.limit = Math.min(this.ceiling, this.limit + 1 / this.limit);
    } else if (Date.now() - this.shrunkAt >= SHRINK_INTERVAL) {
      this.limit = Math.max(1, this.limit / 2);
      this.shrunkAt = Date.now();
    }
    while (this.first && this.hasRoom()) {
      const { admit, next } = this.first;
      this.first = next;
      if (admit) this.active++;
      admit?.();
    }
  }

  private hasRoom(): boolean {
    return this.active + 1 <= this.limit;
  }
}
