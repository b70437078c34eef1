// Compares the ways to isolate programs, by an unchanged preview of each. Needs Linux, and a build.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type * as Testing from "../../sdk/src/testing";
import type { RunRequest } from "../src/request";
import { Runner } from "../src/runner";

const root = path.resolve(__dirname, "../../..");
const MANY = Number(process.argv[2] ?? 1000);
/** Processes and workers are all kept alive until they are measured, so there are fewer of them. */
const FEW = 20;

const directory = mkdtempSync(path.join(tmpdir(), "keelson-isolation-"));
const newRunner = (shared: boolean): Runner =>
  new Runner({ directory, shared, output: "stderr", script: path.join(root, "dist/runner.js") });

/** The processor time of a process in milliseconds, and its peak memory in MB. */
function usage(pid: number): { cpu: number; memory: number } {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ").slice(11, 13);
  const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1];
  return { cpu: (Number(user) + Number(system)) * 10, memory: Number(peak) / 1024 };
}

/** Loads these programs in one runner, runs 16 at a time, and gives what its process has used. */
async function inRunner(requests: RunRequest[], shared: boolean): Promise<ReturnType<typeof usage>> {
  const runner = newRunner(shared);
  const stacks = await Promise.all(requests.map((request) => runner.load(request)));
  for (const { errors } of await pLimit(16).map(stacks, (stack) => stack.execute({})))
    if (errors.length > 0) throw new Error(errors.join("\n"));
  const used = usage(Number(readFileSync(path.join(directory, "pid"), "utf8")));
  await runner.close();
  return used;
}

/** A worker can't change its folder, and this one reads no settings. So its figures are a lower bound. */
async function inWorker(index: number, kubeconfig: string): Promise<Worker> {
  const code = `const { Stack } = require(${JSON.stringify(root)}), { parentPort } = require("node:worker_threads");
    const program = () => require(${JSON.stringify(path.join(directory, "app.js"))})("p${index}");
    setInterval(() => {}, 1e6);
    new Stack({ name: "p${index}", kubeconfig: ${JSON.stringify(kubeconfig)}, program }).preview().then((result) => parentPort.postMessage(result.errors));`;
  const worker = new Worker(code, { eval: true });
  const [errors] = (await once(worker, "message")) as [string[]];
  if (errors.length > 0) throw new Error(errors.join("\n"));
  return worker;
}

function print(way: string, count: number, { cpu, memory }: ReturnType<typeof usage>): void {
  console.log(`${way}, ${count} programs: ${(cpu / count).toFixed(1)} ms and ${(memory / count).toFixed(2)} MB each`);
}

async function measure(kubeconfig: string): Promise<void> {
  const requests = (command: RunRequest["command"], count: number): RunRequest[] =>
    Array.from({ length: count }, (_, index) => ({ command, file: `p${index}/stack.ts`, options: { kubeconfig } }));
  await inRunner(requests("up", MANY), true);

  const processes = { cpu: 0, memory: 0 };
  await inRunner(requests("preview", 1), false);
  for (const request of requests("preview", FEW)) {
    const { cpu, memory } = await inRunner([request], false);
    Object.assign(processes, { cpu: processes.cpu + cpu, memory: processes.memory + memory });
  }
  print("A process for each", FEW, processes);

  const before = { cpu: usage(process.pid).cpu, memory: process.memoryUsage.rss() };
  const workers = await pLimit(1).map([...Array(FEW).keys()], (index) => inWorker(index, kubeconfig));
  const memory = (process.memoryUsage.rss() - before.memory) / 2 ** 20;
  print("A worker for each", FEW, { cpu: usage(process.pid).cpu - before.cpu, memory });
  await Promise.all(workers.map((worker) => worker.terminate()));

  for (const count of [MANY / 10, MANY])
    print("A module registry for each", count, await inRunner(requests("preview", count), true));
}

async function main(): Promise<void> {
  mkdirSync(path.join(directory, "node_modules"));
  symlinkSync(root, path.join(directory, "node_modules/keelson"));
  writeFileSync(
    path.join(directory, "app.js"),
    `const { ConfigMap } = require("keelson");
     require("node:fs").writeFileSync(__dirname + "/pid", String(process.pid));
     module.exports = (name) => { for (let i = 0; i < 10; i++) new ConfigMap(name + "-" + i, { data: { name } }); };`,
  );
  for (let index = 0; index < MANY; index++) {
    mkdirSync(path.join(directory, `p${index}`));
    const program = `import { run } from "keelson"; require("../app.js")("p${index}"); run({ name: "p${index}" });`;
    writeFileSync(path.join(directory, `p${index}/stack.ts`), program);
  }
  const { startSandbox } = createRequire(__filename)(path.join(root, "dist/testing.js")) as typeof Testing;
  const sandbox = await startSandbox();
  await measure(sandbox.kubeconfig).finally(() => sandbox.stop());
}

void main().finally(() => rmSync(directory, { recursive: true }));
