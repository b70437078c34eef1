import { type ChildProcess, spawn } from "node:child_process";
import path from "node:path";
import { KeelsonError, errorMessage, formatLocation } from "@keelson/core";
import { preview } from "@keelson/engine";
import type { PlanState } from "@keelson/ui";
import { chooseCluster } from "../../connection";
import type { Context } from "../../context";
import { watchProgramFolder } from "../../launch/file-watcher";
import { masked } from "../../launch/masking";
import { launch } from "../../launch/program";
import { planView } from "../../render/html";
import { type StackCommand, runOnStack } from "../stack-command";
import { OF_PROGRAM, type UiFlags } from "./flags";

/** Set for the process that makes one plan for `keelson ui`. */
export const PLANNING_FOR_UI = "KEELSON_PLANNING_FOR_UI";

/** An editor's save is often several writes. */
const SETTLE = 150;

/** All of it is masked. What the program prints is not, and so is not passed on. */
interface Planned extends Pick<PlanState, "plan" | "error"> {
  locations?: Record<string, string>;
}

async function makePlan(context: Context, file: string, flags: UiFlags): Promise<Planned> {
  let planned: Planned = {};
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
  return planned;
}

/** Previews the program, and hands the plan to the process that serves the site. */
export async function sendPlan(context: Context, file: string, flags: UiFlags): Promise<void> {
  delete process.env[PLANNING_FOR_UI];
  process.once("disconnect", () => process.exit(1));
  // A program has ended when nothing keeps the process alive.
  process.channel?.unref();
  const planned = await makePlan(context, file, flags).catch((error: unknown) => ({
    error: masked(errorMessage(error), [], { foreign: !KeelsonError.isInstance(error) }),
  }));
  await new Promise((resolve) => process.send?.({ planned }, resolve));
}

/** Plans a program again on each save. Each plan is a process of its own, so that nothing of the old program lingers. */
export class Plans {
  latest: { state: PlanState; locations: Record<string, string> };
  private readonly file: string;
  /** As they are now: a Pulumi project moves this process to its folder. */
  private readonly origin = { cwd: process.cwd(), env: { ...process.env, [PLANNING_FOR_UI]: "1" } };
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
    const child = spawn(process.execPath, [path.join(__dirname, "bin.js"), ...args, ...(script ? [this.file] : [])], {
      ...this.origin,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child = child;
    const { state, locations } = this.latest;
    this.latest = { state: { ...state, planning: true }, locations };
    let planned: Planned | undefined;
    child.on("message", (message: { planned?: Planned }) => (planned ??= message.planned));
    child.on("error", ({ message }) => (planned ??= { error: message }));
    child.on("close", (code, signal) => {
      if (child !== this.child) return;
      const {
        plan,
        error,
        locations: found = locations,
      } = planned ?? { error: `It ended with ${signal ?? `code ${code}`}. Run preview to see what it prints.` };
      this.latest = { state: { file: state.file, planning: false, plan, error }, locations: found };
    });
  }
}
