import { getHeapStatistics, setFlagsFromString } from "node:v8";

const LARGE = 128 * 2 ** 20;

/**
 * With memory to spare, V8 lets garbage grow to several times what is live, which a small CI runner can't afford. A
 * small heap is left alone, since V8 rejects cached bytecode while a flag is changed.
 */
export function keepHeapSmall(): void {
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE) return;
    clearInterval(timer);
    setFlagsFromString("--heap-growing-percent=20");
    // The bytecode that is cached at exit must match the flags of the next start.
    process.prependListener("exit", () => setFlagsFromString("--heap-growing-percent=0"));
  }, 200).unref();
}
