import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { locatePrograms, parseVersion, type Programs } from "./programs/locate";
import { SandboxError, type SandboxOptions } from "./types";

/** The supervisor's one argument. */
export interface Assignment {
  programs: Programs;
  directory: string;
  shared: boolean;
  forCopy?: boolean | undefined;
}

/** What a running sandbox keeps in `state.json`. */
export const RECORD = v.object({
  format: v.literal(1),
  pid: v.pipe(v.number(), v.integer(), v.minValue(1)),
  server: v.string(),
  version: v.string(),
  startedAt: v.string(),
});

export type SandboxRecord = v.InferOutput<typeof RECORD>;

export type Report = { type: "ready"; record: SandboxRecord } | { type: "failed"; message: string };

export interface Launched {
  supervisor: ChildProcess;
  directory: string;
  record: SandboxRecord;
  exited: Promise<void>;
}

/** Starts a supervisor in a new directory whose name begins with `prefix`, and waits until its cluster is ready. */
export async function launch(
  options: SandboxOptions,
  prefix: string,
  onDirectory?: (path: string) => void,
): Promise<Launched> {
  if (process.platform === "win32") throw new SandboxError("The sandbox does not run on Windows itself. Use WSL.");
  const { onProgress = () => {}, forCopy } = options;
  const version = forCopy && /^\d+\.\d+$/.test(options.version ?? "") ? options.version : parseVersion(options.version);
  const programs = await locatePrograms(version, { env: process.env, onProgress });
  onProgress("Starting the sandbox: a real control plane with a simulated node");
  for (let attempt = 1; ; attempt++) {
    const directory = mkdtempSync(prefix);
    onDirectory?.(directory);
    const supervisor = spawnSupervisor({ programs, directory, shared: onDirectory !== undefined, forCopy });
    const exited = new Promise<void>((resolve) => supervisor.on("exit", () => resolve()).on("error", () => resolve()));
    try {
      return { supervisor, directory, exited, record: await nextReady(supervisor, directory) };
    } catch (error) {
      await exited;
      rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
      // Another process may take the port between our probe and the server's start.
      if (attempt === 3 || !(error as Error).message.includes("address already in use")) throw error;
    }
  }
}

export function nextReady(supervisor: ChildProcess, directory: string): Promise<SandboxRecord> {
  return new Promise((resolve, reject) => {
    const onReport = (report: Report): void => {
      supervisor.off("message", onReport).off("exit", onEnd).off("error", onEnd);
      if (report.type === "ready") resolve(report.record);
      else reject(new SandboxError(`The sandbox failed: ${report.message}`));
    };
    const onEnd = (): void => {
      const log = join(directory, "supervisor.log");
      const output = existsSync(log) ? readFileSync(log, "utf8").slice(-1000) : "";
      onReport({ type: "failed", message: `its supervisor ended.\n${output}`.trim() });
    };
    supervisor.on("message", onReport).on("exit", onEnd).on("error", onEnd);
  });
}

function spawnSupervisor(assignment: Assignment): ChildProcess {
  // The caller's loaders and debugger flags are not meant for the supervisor.
  const env: NodeJS.ProcessEnv = { ...process.env, NODE_OPTIONS: undefined };
  let entry = [join(__dirname, "supervisor.js")];
  if (!existsSync(entry[0]!)) {
    const root = join(__dirname, "..", "..", "..");
    entry = [join(root, "node_modules", "jiti", "lib", "jiti-cli.mjs"), join(__dirname, "supervisor.ts")];
    const source = (name: string): string => join(root, "packages", name, "src", "index.ts");
    env.JITI_ALIAS = JSON.stringify({ "@keelson/cluster": source("cluster"), "@keelson/data": source("data") });
  }
  const log = openSync(join(assignment.directory, "supervisor.log"), "a");
  const supervisor = spawn(process.execPath, [...entry, JSON.stringify(assignment)], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  return supervisor;
}
