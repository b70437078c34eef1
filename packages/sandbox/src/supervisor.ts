// The entry point of the process that owns one sandbox. `launch` starts it as the leader of a new process group.
import { spawn } from "node:child_process";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ControlPlane } from "./control-plane";
import type { Assignment, Report, SandboxRecord } from "./launch";
import { startNode } from "./node/node";

const { programs, directory, shared, forCopy } = JSON.parse(process.argv.at(-1)!) as Assignment;
const NO_WEBHOOKS = "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook";
const plane = new ControlPlane(programs, directory, fail, forCopy ? [NO_WEBHOOKS] : []);
let ready = false;
let stopping = false;

// If this process is killed, the shell's input closes, and the shell clears up in our place.
const CLEAR_UP = 'read -r _; kill -s KILL -- "-$1"; rm -rf "$2" || { sleep 1; rm -rf "$2"; }';
const watchdog = spawn("/bin/sh", ["-c", CLEAR_UP, "keelson-watchdog", String(process.pid), directory], {
  detached: true,
  stdio: ["pipe", "ignore", "ignore"],
});

function report(message: Report, then: () => void = () => {}): void {
  if (process.connected) process.send!(message, then);
  else then();
}

function stop(): void {
  if (stopping) return;
  stopping = true;
  void plane.stop().then(() => {
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
    watchdog.on("exit", () => process.exit()).kill("SIGKILL");
    setTimeout(() => process.exit(), 1_000);
  });
}

function fail(error: Error): void {
  report({ type: "failed", message: error.message }, stop);
}

async function supervise(): Promise<void> {
  const cluster = await plane.start();
  const [version] = await Promise.all([
    cluster.discovery.version(),
    startNode(cluster, plane.identity, { anyNode: forCopy === true }),
    plane.controllersReady(cluster),
  ]);
  const record: SandboxRecord = {
    format: 1,
    pid: process.pid,
    server: cluster.target.server,
    version,
    startedAt: new Date().toISOString(),
  };
  writeFileSync(join(directory, "state.new"), JSON.stringify(record));
  renameSync(join(directory, "state.new"), join(directory, "state.json"));
  process.on("message", () => void plane.restartApiServer(cluster).then(() => report({ type: "ready", record }), fail));
  ready = true;
  report({ type: "ready", record });
}

for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, stop);
process.on("uncaughtException", fail);
// The channel closes however the caller ends. A shared sandbox outlives it, unless it was still starting.
process.on("disconnect", () => (shared && ready) || stop());
if (process.connected) supervise().catch(fail);
else stop();
