import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WATCHING } from "../confirm";
import type { Context } from "../context";
import { watchProgramFolder } from "../launch/file-watcher";

/** An editor's save is often several writes. */
const SETTLE = 150;

/** Runs `up` again on each save. Each run is a process of its own, so that nothing of the old program lingers. */
export async function watch({ args, script, terminal }: Context, file: string): Promise<void> {
  const command = [
    path.join(__dirname, "bin.js"),
    ...args.filter((arg) => arg !== "--watch"),
    ...(script ? [file] : []),
  ];
  let stopped = false;
  let changed: string | undefined;
  let wake = (): void => {};
  let child: ReturnType<typeof spawn> | undefined;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      stopped = true;
      // A terminal sends its Ctrl-C to the child itself.
      if (signal === "SIGTERM" || !process.stdin.isTTY) child?.kill(signal);
      wake();
    });
  }
  let isWaiting = false;
  // An interrupted run saves its state and unlocks, and the next one goes on from there.
  const takeOver = (): void => void (isWaiting && changed && !child?.killed && child?.kill("SIGINT"));
  const stopWatching = await watchProgramFolder(file, (name) => {
    changed = name;
    takeOver();
    wake();
  });

  for (let first = true; !stopped; first = false) {
    [changed, isWaiting] = [undefined, false];
    child = spawn(process.execPath, command, {
      stdio: ["inherit", "inherit", "inherit", "ipc"],
      env: { ...process.env, [WATCHING]: first ? "" : "1" },
    });
    child.on("message", () => {
      isWaiting = true;
      takeOver();
    });
    await once(child, "exit");
    if (!stopped && !changed) {
      terminal.err("\nWatching for changes. Ctrl-C ends.");
      await new Promise<void>((resolve) => (wake = resolve));
    }
    await sleep(SETTLE);
    if (!stopped) terminal.err(terminal.clean(`\n${changed} changed.\n`));
  }
  await stopWatching();
}
