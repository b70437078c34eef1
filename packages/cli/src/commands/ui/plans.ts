import path from "node:path";
import { formatLocation } from "@keelson/core";
import { type Flags, Runner } from "@keelson/runner";
import type { PlanStatus } from "@keelson/ui";
import { watchProgramFolder } from "../../launch/file-watcher";
import { type PlanDetails, planView } from "../../render/html";

/** An editor's save is often several writes, so a plan starts once there has been none for this many milliseconds. */
const SETTLE = 150;

/** Plans a program again on each save. Each plan has a runner of its own, so that nothing of the old program lingers. */
export class Plans {
  latest: { status: PlanStatus; locations: Record<string, string> };
  private readonly file: string;
  /** The folder and the variables of the command line. A Pulumi project changes this process's later. */
  private readonly origin = { directory: process.cwd(), env: { ...process.env } };
  private current = new AbortController();
  /** Settles once every plan so far has ended. */
  private ended: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private stopWatching: (() => Promise<void>) | undefined;

  constructor(
    file: string,
    private readonly flags: Flags,
  ) {
    this.file = path.resolve(file);
    this.latest = { status: { file: formatLocation({ file }), planning: true }, locations: {} };
  }

  async start(): Promise<void> {
    this.stopWatching = await watchProgramFolder(this.file, () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.restart(), SETTLE);
    });
    this.restart();
  }

  async stop(): Promise<void> {
    await this.stopWatching?.();
    clearTimeout(this.timer);
    this.current.abort();
    await this.ended;
  }

  private restart(): void {
    this.current.abort();
    this.current = new AbortController();
    this.ended = Promise.all([this.ended, this.plan(this.current.signal)]);
  }

  private async plan(signal: AbortSignal): Promise<void> {
    const { status, locations } = this.latest;
    this.latest = { status: { ...status, planning: true }, locations };
    const details: PlanDetails = { context: undefined, pending: [], locations: {} };
    // What the program prints is not masked, and so is not passed on.
    const result = await new Runner({ ...this.origin, output: "none" }).run(
      { command: "preview", file: path.relative(this.origin.directory, this.file), options: this.flags },
      {
        signal,
        onLocations: (found) => (details.locations = found),
        onEvent(event) {
          if (event.type === "start") details.context = event.context;
          if (event.type === "plan") details.pending = event.pending;
        },
      },
    );
    if (signal.aborted) return;
    const error = result.diagnostics.find(({ code }) => code === "launch")?.message;
    this.latest = {
      status: { file: status.file, planning: false, plan: error ? undefined : planView(result, details), error },
      locations: error ? locations : details.locations,
    };
  }
}
