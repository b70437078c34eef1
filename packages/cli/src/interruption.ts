/** Aborts on the first SIGINT or SIGTERM, so that the run can save and unlock. A second one exits at once. */
export function interruption(notice: (text: string) => void): { signal: AbortSignal; stopListening(): void } {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    // A Ctrl-C reaches us from the terminal, and again at once from an `npx` that passes it on.
    if (controller.signal.aborted && Date.now() - firstAt > 20) process.exit(1);
    if (controller.signal.aborted) return;
    firstAt = Date.now();
    controller.abort();
    notice("Stopping: saving the state and unlocking. Interrupt again to exit at once.");
  };
  const names = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const name of names) process.on(name, onSignal);
  return {
    signal: controller.signal,
    // Once a signal has come, a late copy of it must not cut the last messages short.
    stopListening: () => names.forEach((name) => controller.signal.aborted || process.off(name, onSignal)),
  };
}
