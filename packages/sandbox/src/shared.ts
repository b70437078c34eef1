import { execFile } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { getField } from "@keelson/data";
import * as v from "valibot";
import { RECORD, launch } from "./launch";
import { withLock } from "./lock";
import { stateDirectory } from "./places";
import { parseVersion } from "./programs/locate";
import { SandboxError, type SandboxOptions, type SharedSandbox } from "./types";

/**
 * The link to the running sandbox's directory. Each start has its own, and the link gives the kubeconfig a path that
 * never changes.
 */
const currentLink = (): string => join(stateDirectory(), "current");

/** The user's sandbox, if it is running. */
export async function sandboxStatus(): Promise<SharedSandbox | undefined> {
  let record: unknown;
  let run: string;
  try {
    run = readlinkSync(currentLink());
    record = JSON.parse(readFileSync(join(currentLink(), "state.json"), "utf8"));
  } catch {
    return undefined;
  }
  if (Number(getField(record, "format")) > 1)
    throw new SandboxError("A newer Keelson started the sandbox. Use that one to stop it.");
  if (!v.is(RECORD, record) || !(await supervises(record.pid, run))) return undefined;
  const { pid, server, version, startedAt } = record;
  return { kubeconfig: join(currentLink(), "kubeconfig"), server, version, pid, startedAt };
}

/** The user's sandbox, which is started if need be and then outlives this process. */
export async function ensureSandbox(options: SandboxOptions = {}): Promise<SharedSandbox> {
  const wanted = parseVersion(options.version);
  const onWait = (): void =>
    options.onProgress?.("Waiting for another command that is starting or stopping the sandbox");
  const sandbox =
    (await sandboxStatus()) ?? (await exclusively(onWait, async () => (await sandboxStatus()) ?? start(options)));
  if (wanted === undefined || wanted === sandbox.version) return sandbox;
  throw new SandboxError(
    `The sandbox is running Kubernetes ${sandbox.version}, not ${wanted}. Run "keelson sandbox stop" first.`,
  );
}

/** Stops the user's sandbox and deletes its data. Resolves to whether it was running. */
export async function stopSandbox(): Promise<boolean> {
  if (!existsSync(stateDirectory())) return false;
  return exclusively(
    () => {},
    async () => {
      const sandbox = await sandboxStatus();
      if (sandbox) await end(sandbox.pid, readlinkSync(currentLink()));
      removeRuns();
      return sandbox !== undefined;
    },
  );
}

function exclusively<T>(onWait: () => void, work: () => Promise<T>): Promise<T> {
  mkdirSync(stateDirectory(), { recursive: true, mode: 0o700 });
  chmodSync(stateDirectory(), 0o700);
  return withLock(join(stateDirectory(), "lock"), onWait, work);
}

async function start(options: SandboxOptions): Promise<SharedSandbox> {
  removeRuns();
  const { supervisor, record } = await launch(options, join(stateDirectory(), "run-"), (directory) => {
    rmSync(currentLink(), { force: true });
    symlinkSync(basename(directory), currentLink());
  });
  supervisor.disconnect();
  supervisor.unref();
  const { format: _format, ...facts } = record;
  return { kubeconfig: join(currentLink(), "kubeconfig"), ...facts };
}

async function end(pid: number, run: string): Promise<void> {
  const signal = (name: NodeJS.Signals): void => {
    try {
      process.kill(pid, name);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
    }
  };
  signal("SIGTERM");
  for (const deadline = Date.now() + 10_000; await supervises(pid, run); await sleep(25)) {
    if (Date.now() > deadline) signal("SIGKILL");
  }
}

function removeRuns(): void {
  for (const entry of readdirSync(stateDirectory())) {
    if (!/^(current|run-\w{6})$/.test(entry)) continue;
    rmSync(join(stateDirectory(), entry), { recursive: true, force: true, maxRetries: 3 });
  }
}

/**
 * Whether a process is the supervisor of this directory, by its command line. After a reboot the pid may be anyone's.
 */
async function supervises(pid: number, run: string): Promise<boolean> {
  const commandLine =
    process.platform === "linux"
      ? readFile(`/proc/${pid}/cmdline`, "utf8")
      : promisify(execFile)("ps", ["-ww", "-o", "args=", "-p", String(pid)]).then(({ stdout }) => stdout);
  return (await commandLine.catch(() => "")).includes(`${run}"`);
}
