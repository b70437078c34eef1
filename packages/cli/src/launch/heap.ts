import { setFlagsFromString } from "node:v8";

/**
 * With memory to spare, V8 lets garbage grow to several times what is live, which a small CI runner can't afford. A
 * short run is left alone: it never grows that far, and a changed flag makes V8 reject the bytecode that it has cached.
 */
export function keepHeapSmall(): void {
  setTimeout(() => setFlagsFromString("--heap-growing-percent=15"), 1_000).unref();
}
