const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

/** This is a function of its own, since a closure inside `onAbort` would keep the first request and its answer in memory. */
function listenTo(signal: AbortSignal): Set<() => void> {
  const listeners = new Set<() => void>();
  listenersOf.set(signal, listeners);
  signal.addEventListener("abort", () => listeners.forEach((each) => each()), { once: true });
  return listeners;
}

/**
 * Calls the listener when the signal aborts, and returns the function that unsubscribes. Thousands of requests share
 * one signal, and adding a listener to it directly takes time in proportion to those already there.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  const listeners = listenersOf.get(signal) ?? listenTo(signal);
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Waits, or rejects with the signal's reason. */
export function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const timer = setTimeout(() => {
      unsubscribe();
      resolve();
    }, milliseconds);
    const unsubscribe = onAbort(signal, () => {
      clearTimeout(timer);
      reject(signal.reason);
    });
  });
}

/** Stops waiting for the promise when the signal aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    promise.finally(onAbort(signal, () => reject(signal?.reason))).then(resolve, reject);
  });
}
