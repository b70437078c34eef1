/** Aborts on the first SIGINT or SIGTERM, so that the run can save and unlock. A second one exits at once. */
export function interruption(notice: (text: string) => void): AbortSignal {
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
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, onSignal);
  return controller.signal;
}
