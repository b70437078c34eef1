import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pRetry from "p-retry";
import { judged, memory, table, time } from "./figures";
import { type Lab, ROOT, peakMegabytes } from "./lab";
import { workloadManifests } from "./workload";

const SIZES = [1, 250, 500, 1_000];
const EDITS = 200;
/** How many stacks are edited in the same moment. */
const BURST = 25;
const IDLE_SECONDS = 60;
/** The controller renews its Lease this often, in seconds. */
const RENEWAL = 3;
/** Makes the controller answer a signal with the bytes that it holds after a full collection. */
const HEAP_PROBE = `process.on("SIGUSR2", () => (gc(), console.error(process.memoryUsage().heapUsed)))`;

interface Keelson {
  Stack: new (options: object) => { up(options: object): Promise<{ errors: string[] }> };
  CustomResource: new (name: string, manifest: object) => unknown;
}

/** Each stack has a namespace and an account of its own, so that no two can share a watch. */
async function deploy(lab: Lab, index: number): Promise<void> {
  const { Stack, CustomResource } = (await import(path.join(ROOT, "dist/index.js"))) as Keelson;
  const name = `team-${index}`;
  await lab.send("POST", "/api/v1/namespaces", { metadata: { name } });
  await lab.send("POST", `/apis/rbac.authorization.k8s.io/v1/namespaces/${name}/rolebindings`, {
    metadata: { name: "deployer" },
    roleRef: { kind: "ClusterRole", name: "admin" },
    subjects: [{ kind: "ServiceAccount", name: "deployer", namespace: name }],
  });
  const { errors } = await new Stack({
    ...{ name, stateNamespace: name, kubeconfig: lab.sandbox.kubeconfig },
    reconcile: { mode: "repair", serviceAccount: "deployer" },
    program: () =>
      workloadManifests({ name, apps: 1, kinds: "all" })
        .filter(({ kind }) => kind !== "ServiceAccount")
        .forEach((one) => new CustomResource(one.metadata.name, one)),
  }).up({ skipAwait: true, skipPreview: true });
  if (errors.length > 0) throw new Error(errors.join("\n"));
}

/** The seconds from an edit, or from a deletion, until the object is seen to be back. */
async function timeRepair(lab: Lab, index: number, deletes: boolean): Promise<number> {
  const object = `/api/v1/namespaces/team-${index}/${deletes ? "services" : "configmaps"}/app-0`;
  const started = performance.now();
  if (deletes) await lab.send("DELETE", object);
  else
    await lab.send(
      "PATCH",
      `${object}?fieldManager=kubectl-edit`,
      { data: { edition: "by hand" } },
      "application/merge-patch+json",
    );
  for (; performance.now() - started < 60_000; await sleep(20)) {
    const found = await lab.send<{ data?: { edition: string } }>("GET", object).catch(() => undefined);
    if (found && found.data?.edition !== "by hand") return (performance.now() - started) / 1000;
  }
  throw new Error(`${object} was not repaired.`);
}

interface Figures {
  start: number;
  repairs: number[];
  burst: number;
  idleRequests: number;
  afterRestart: number;
  watches: number;
  megabytes: number;
  heapMegabytes: number;
}

/** Runs the bundle that a pod runs, with the role that `install` gives it. */
async function measureSize(lab: Lab, kubeconfig: string, size: number): Promise<Figures> {
  await lab.settle();
  const started = performance.now();
  const probe = ["--expose-gc", "--import", `data:text/javascript,${HEAP_PROBE}`];
  const child = spawn(process.execPath, [...probe, path.join(ROOT, "dist/controller/main.js")], {
    env: { KUBECONFIG: kubeconfig },
    stdio: ["ignore", "pipe", "pipe"],
  });
  try {
    const url = /http:\S+/.exec(String(await once(child.stdout, "data")))![0];
    child.stdout.resume();
    const metric = async (name: string): Promise<number> =>
      Number(new RegExp(`^keelson_controller_${name} (\\d+)`, "m").exec(await (await fetch(url)).text())?.[1]);
    const untilIdle = async (): Promise<void> => {
      while ((await metric("stacks")) < size || (await metric("busy_stacks")) > 0) await sleep(500);
    };
    await untilIdle();
    const start = (performance.now() - started) / 1000;
    const repairs: number[] = [];
    // One stack alone would be left to its editor after 30 repairs.
    for (let edit = 0; edit < (size > 1 ? EDITS : 10); edit++)
      repairs.push(await timeRepair(lab, (edit * 37) % size, edit % 2 === 1));
    const timeBurst = (): Promise<number[]> =>
      Promise.all(
        Array.from({ length: Math.min(BURST, size) }, (_, index) => timeRepair(lab, (index * 41) % size, false)),
      );
    const burst = Math.max(...(await timeBurst()));
    await untilIdle();
    await sleep(2_000);
    // The controller and the accounts that it acts as are the only service accounts without a flow schema of their own.
    const before = await lab.dispatched("service-accounts");
    if (size === SIZES.at(-1)) await sleep(IDLE_SECONDS * 1000);
    const idleRequests = (await lab.dispatched("service-accounts")) - before;
    await lab.sandbox.restartApiServer();
    await pRetry(() => lab.send("GET", "/api/v1/namespaces/default"), { minTimeout: 10, factor: 1, retries: 100 });
    const afterRestart = Math.max(...(await timeBurst()));
    await untilIdle();
    child.kill("SIGUSR2");
    const heap = String(await once(child.stderr, "data"));
    if (!(Number(heap) > 0)) throw new Error(`The controller wrote: ${heap}`);
    return {
      start,
      repairs: repairs.sort((a, b) => a - b),
      burst,
      idleRequests,
      afterRestart,
      watches: await metric("watches"),
      megabytes: peakMegabytes(child.pid),
      heapMegabytes: Number(heap) / 1e6,
    };
  } finally {
    child.kill();
    await once(child, "exit");
  }
}

/** Stacks of a ConfigMap, a Secret, a Deployment and a Service, under one controller. */
export async function measureController(lab: Lab): Promise<string> {
  const install = ["controller", "install", "--replicas", "0", "--kubeconfig", lab.sandbox.kubeconfig];
  lab.output(process.execPath, [path.join(ROOT, "dist/bin.js"), ...install]);
  const kubeconfig = await lab.kubeconfigOf("keelson-system", "keelson-controller");
  const all: Figures[] = [];
  for (const [step, size] of SIZES.entries()) {
    const from = SIZES[step - 1] ?? 0;
    await pLimit(8).map(
      Array.from({ length: size - from }, (_, index) => from + index),
      (index) => deploy(lab, index),
    );
    all.push(await measureSize(lab, kubeconfig, size));
  }
  const seconds = (value: number): string => time({ seconds: value });
  const row = (
    title: string,
    show: (figures: Figures) => string,
    target = "",
    isMet: (figures: Figures) => boolean = () => true,
  ): string[] => [title, ...all.map((one) => judged(show(one), isMet(one))), target];
  const median = ({ repairs }: Figures): number => repairs[Math.floor(repairs.length / 2)]!;
  const last = all.at(-1)!;
  const renewals = Math.ceil(IDLE_SECONDS / RENEWAL);
  return table(
    ["Stacks of four objects", ...SIZES.map((size) => size.toLocaleString("en")), "Target"],
    [
      row(
        "From an edit to its repair, the median",
        (one) => seconds(median(one)),
        "under 1 s",
        (one) => median(one) < 1,
      ),
      row(
        "The worst",
        ({ repairs }) => seconds(repairs.at(-1)!),
        "under 5 s",
        ({ repairs }) => repairs.at(-1)! < 5,
      ),
      row(
        `The last of ${BURST} edits that are made at once`,
        ({ burst }) => seconds(burst),
        "under 5 s",
        ({ burst }) => burst < 5,
      ),
      row("Peak memory", memory, "under 250 MB", ({ megabytes }) => megabytes < 250),
      row("Heap in use, after a full collection", (one) => memory({ megabytes: one.heapMegabytes })),
      row("Watches", ({ watches }) => watches.toLocaleString("en")),
      row("From its start until it has looked at every stack", ({ start }) => seconds(start)),
      row(`The last of ${BURST}, just after the API server has restarted`, ({ afterRestart }) => seconds(afterRestart)),
      row(
        `Requests in ${IDLE_SECONDS} s without a change`,
        (one) => (one === last ? String(one.idleRequests) : ""),
        `the Lease's ${renewals}`,
        (one) => one !== last || one.idleRequests <= renewals,
      ),
    ],
  );
}
