import { Limiter } from "../src/transport/limiter";

function room(limiter: Limiter) {
  let count = 0;
  while (!limiter.acquire(undefined)) count++;
  return count;
}

function after(outcomes: boolean[]) {
  const limiter = new Limiter(8);
  for (const overloaded of outcomes) {
    limiter.acquire(undefined);
    limiter.release(overloaded);
  }
  return limiter;
}

test("a burst of 429s halves the limit once, and successes restore it", () => {
  jest.useFakeTimers();
  expect(room(after([]))).toBe(8);
  expect(room(after([true, true, true]))).toBe(4);
  expect(room(after([true, ...Array(100).fill(false)]))).toBe(8);
  jest.useRealTimers();
});

test("ten thousand waiters on one signal are admitted in order", async () => {
  const [limiter, { signal }, order] = [new Limiter(3), new AbortController(), [] as number[]];
  const numbers = Array.from({ length: 10_000 }, (_, i) => i);
  await Promise.all(
    numbers.map(async (i) => {
      await limiter.acquire(signal);
      order.push(i);
      limiter.release(false);
    }),
  );
  expect(order).toEqual(numbers);
});
