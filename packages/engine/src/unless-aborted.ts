/** Stops waiting for the user's code, which may never finish, once the run is aborted. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined, reason?: () => Error): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(reason?.() ?? signal.reason);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
