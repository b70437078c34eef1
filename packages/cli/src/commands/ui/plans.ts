import { type ChildProcess, spawn } from "node:child_process";
import path from "node:path";
import { formatLocation } from "@keelson/core";
import { preview } from "@keelson/engine";
import type { PlanState, PlanView } from "@keelson/ui";
import { chooseCluster } from "../../connection";
import type { Context } from "../../context";
import { watchProgramFolder } from "../../launch/file-watcher";
import { launch } from "../../launch/program";
import { planView } from "../../render/html";
import { type StackCommand, runOnStack } from "../stack-command";
import { OF_PROGRAM, type UiFlags } from "./flags";

/** Set for the process that makes one plan for `keelson ui`. */
export const PLANNING_FOR_UI = "KEELSON_PLANNING_FOR_UI";

/** An editor's save is often several writes. */
const SETTLE = 150;

interface Planned {
  plan: PlanView;
  locations: Record<string, string>;
}

/** Previews the program, and hands the plan to the process that serves the site. */
export async function sendPlan(context: Context, file: string, flags: UiFlags): Promise<void> {
  delete process.env[PLANNING_FOR_UI];
  process.once("disconnect", () => process.exit(1));
  // A program has ended when nothing keeps the process alive.
  process.channel?.unref();
  let planned: Planned | undefined;
  const spec: StackCommand = {
    ...{ name: "preview", description: "", example: "", program: "needed", flags: OF_PROGRAM, run: preview },
    print: (result, run) => void (planned = { plan: planView(result, run), locations: run.locations }),
  };
  const launched = await launch(context, "preview", file, flags);
  const cluster = await chooseCluster(
    { kubeconfig: launched.kubeconfig, ...flags },
    context.terminal,
    launched.stackFile,
  );
  await runOnStack(spec, context, { ...launched, cluster }, [], { ...flags, format: "html", json: false });
  await new Promise((resolve) => process.send?.({ planned }, resolve));
}

/** Plans a program again on each save. Each plan is a process of its own, so that nothing of the old program lingers. */
export class Plans {
  latest: { state: PlanState; locations: Record<string, string> };
  private readonly file: string;
  /** As they are now: a Pulumi project moves this process to its folder. */
  private readonly origin = { cwd: process.cwd(), env: { ...process.env, [PLANNING_FOR_UI]: "1", NO_COLOR: "1" } };
  private child: ChildProcess | undefined;
  private timer: NodeJS.Timeout | undefined;
  private stopWatching: (() => Promise<void>) | undefined;

  constructor(
    private readonly context: Context,
    file: string,
  ) {
    this.file = path.resolve(file);
    this.latest = { state: { file: formatLocation({ file }), planning: true }, locations: {} };
  }

  async start(): Promise<void> {
    this.stopWatching = await watchProgramFolder(this.file, () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.plan(), SETTLE);
    });
    this.plan();
  }

  async stop(): Promise<void> {
    clearTimeout(this.timer);
    this.child?.kill();
    await this.stopWatching?.();
  }

  private plan(): void {
    const { args, script } = this.context;
    // A preview writes nothing, so it can be cut short.
    this.child?.kill();
    // With these, a failure would be printed unmasked or elsewhere.
    const own = args.filter((arg) => arg !== "--show-secrets" && arg !== "--json");
    const child = spawn(process.execPath, [path.join(__dirname, "bin.js"), ...own, ...(script ? [this.file] : [])], {
      ...this.origin,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    this.child = child;
    const { state, locations } = this.latest;
    this.latest = { state: { ...state, planning: true }, locations };
    let planned: Planned | undefined;
    let printed = "";
    child.stderr!.setEncoding("utf8").on("data", (text: string) => (printed = (printed + text).slice(-20_000)));
    child.on("message", (message: { planned?: Planned }) => (planned ??= message.planned));
    child.on("error", (error) => (printed = `error: ${error.message}`));
    child.on("close", (code, signal) => {
      if (child !== this.child) return;
      // What comes before Keelson's own error is the program's output, which nobody has masked.
      const start = [...printed.matchAll(/^error: /gm)].at(-1);
      const error = start
        ? printed.slice(start.index + start[0].length).trimEnd()
        : `The preview ended with ${signal ?? `code ${code}`}.`;
      this.latest = {
        state: { file: state.file, planning: false, ...(planned ? { plan: planned.plan } : { error }) },
        locations: planned?.locations ?? locations,
      };
    });
  }
}
