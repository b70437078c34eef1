import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError } from "@keelson/core";
import { type RunListener, Runner } from "@keelson/runner";
import type { Context } from "../context";
import { interruption } from "../interruption";
import { InputWatcher } from "../launch/input-watcher";
import { type Typed, showRun } from "./show-run";

/** An editor's save is often several writes, so a run starts once there has been none for this many milliseconds. */
const SETTLE = 40;

/** A run that has reported nothing for this many milliseconds may be in an endless loop. */
const SILENCE = 3_000;

/** One run of `up --watch`. A save ends it early if it only waits for the cluster, or has gone silent. */
class WatchedRun {
  readonly controller = new AbortController();
  private isWaiting = false;
  private isAsking = false;
  private heardAt = Date.now();

  /** An interrupted run saves its state and unlocks, and the next one goes on from there. */
  giveWay(): void {
    if (!this.isAsking && (this.isWaiting || Date.now() - this.heardAt > SILENCE)) this.controller.abort();
  }

  observe({ onEvent, confirm, ...listener }: RunListener): RunListener {
    return {
      ...listener,
      onEvent: (event) => {
        this.heardAt = Date.now();
        this.isWaiting ||= event.type === "step" && event.state === "waiting";
        onEvent?.(event);
      },
      confirm: async (steps) => {
        this.isAsking = true;
        try {
          return await confirm!(steps);
        } finally {
          [this.isAsking, this.heardAt] = [false, Date.now()];
        }
      },
    };
  }
}

/** Runs `up` again on each save. Each run has a runner of its own, so that nothing of the old program lingers. */
export async function watch(context: Context, request: Typed): Promise<void> {
  const { terminal } = context;
  const { signal: stopped } = interruption(() => wake());
  let saved: { name: string; at: number } | undefined;
  let wake = (): void => {};
  let runner = new Runner({ output: "inherit" });
  const inputs = new InputWatcher((place) => {
    saved = { name: path.relative(path.dirname(request.file!), place), at: Date.now() };
    wake();
  }, request.options.kubeconfig);
  /** The cluster of the first run. The kubeconfig's current context may be another by the next save. */
  let agreedServer: string | undefined;

  const deploy = async (isAgreed: boolean): Promise<void> => {
    const run = new WatchedRun();
    const timer = setInterval(() => saved && run.giveWay(), SETTLE);
    inputs.reset();
    const start = (listener: RunListener): ReturnType<Runner["run"]> => {
      let server: string | undefined;
      const observed = run.observe(listener);
      return runner.run(request, {
        ...observed,
        onInput: inputs.add,
        onEvent(event) {
          if (event.type === "start") [server, agreedServer] = [event.server, agreedServer ?? event.server];
          observed.onEvent!(event);
        },
        async confirm(steps) {
          if (server === agreedServer || request.options.sandbox) return observed.confirm!(steps);
          throw new KeelsonError(
            `The context now leads to ${server}, and --watch was started for ${agreedServer}. Switch back, or start it again.`,
          );
        },
      });
    };
    await showRun(context, request, start, { signal: run.controller.signal, isAgreed });
    clearInterval(timer);
    // A question is still open if the run's process has died meanwhile.
    run.controller.abort();
  };
  const nextSave = async (): Promise<string | undefined> => {
    if (!saved) {
      terminal.err("\nWatching for changes. Ctrl-C ends.");
      await new Promise<void>((resolve) => (wake = resolve));
    }
    while (saved && Date.now() < saved.at + SETTLE) await sleep(saved.at + SETTLE - Date.now());
    const name = saved?.name;
    saved = undefined;
    return stopped.aborted ? undefined : name;
  };

  if (!stopped.aborted) await deploy(false);
  while (!stopped.aborted) {
    // The next runner loads Keelson while the user is still typing.
    runner = new Runner({ output: "inherit" });
    runner.preload();
    const name = await nextSave();
    if (name === undefined) break;
    terminal.err(terminal.clean(`\n${name} changed.\n`));
    if (runner.hasEnded) runner = new Runner({ output: "inherit" });
    // Saving the file was the yes, for all but a deletion.
    await deploy(true);
  }
  inputs.close();
  await runner.close();
}
