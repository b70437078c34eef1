import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WATCHING } from "../confirm";
import type { Context } from "../context";
import { watchProgramFolder } from "../launch/file-watcher";
import { STANDBY } from "../launch/standby";

/** An editor's save is often several writes, so a run starts once there has been none for this long. */
const SETTLE = 40;

/** Runs `up` again on each save. Each run is a process of its own, so that nothing of the old program lingers. */
export async function watch({ args, script, terminal }: Context, file: string): Promise<void> {
  const command = [
    path.join(__dirname, "bin.js"),
    ...args.filter((arg) => arg !== "--watch"),
    ...(script ? [file] : []),
  ];
  let stopped = false;
  let changed: string | undefined;
  let changedAt = 0;
  let wake = (): void => {};
  let child: ChildProcess | undefined;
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
    [changed, changedAt] = [name, Date.now()];
    takeOver();
    wake();
  });

  const start = (env: Record<string, string>): ChildProcess =>
    spawn(process.execPath, command, {
      stdio: ["inherit", "inherit", "inherit", "ipc"],
      env: { ...process.env, ...env },
    });

  for (child = start({ [WATCHING]: "" }); !stopped;) {
    [changed, isWaiting] = [undefined, false];
    child.on("message", () => {
      isWaiting = true;
      takeOver();
    });
    await once(child, "exit");
    if (stopped) break;
    isWaiting = false;
    // It loads Keelson while the user is still typing.
    child = start({ [WATCHING]: "1", [STANDBY]: "1" });
    if (!changed) {
      terminal.err("\nWatching for changes. Ctrl-C ends.");
      await new Promise<void>((resolve) => (wake = resolve));
    }
    while (Date.now() < changedAt + SETTLE) await sleep(changedAt + SETTLE - Date.now());
    if (stopped) break;
    terminal.err(terminal.clean(`\n${changed} changed.\n`));
    if (child.connected) child.send("go");
    else child = start({ [WATCHING]: "1" });
  }
  await stopWatching();
}
