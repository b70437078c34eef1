// The controller's own bundle, as two processes with its real role, on a control plane that this file may restart.
import { type ChildProcess, spawn } from "node:child_process";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@keelson/cluster";
import { type Sandbox, startSandbox } from "@keelson/sandbox";
import { Stack } from "keelson";
import { dice } from "@test-support/dice";
import { ROOT } from "@test-support/project";
import {
  type Proxy,
  REPAIR,
  type Rule,
  bindDeployer,
  controllerUser,
  isWrite,
  maps,
  ok,
  startProxy,
  until,
} from "./support";

const namespace = "default";
const ROUNDS = Number(process.env.KEELSON_TEST_ROUNDS ?? 25);
const MAPS = `/api/v1/namespaces/${namespace}/configmaps`;

let sandbox: Sandbox;
let admin: Awaited<ReturnType<typeof connect>>;
let direct: string;
let route: Proxy;
let rule: Rule = () => {};
const replicas = new Map<ChildProcess, string>();

function startReplica(kubeconfig: string) {
  const child = spawn(process.execPath, [path.join(ROOT, "dist/controller/main.js"), `--namespace=${namespace}`], {
    env: { KUBECONFIG: kubeconfig },
  });
  replicas.set(child, "");
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => replicas.has(child) && replicas.set(child, replicas.get(child) + text));
  return until(() => /Leading|Standing by/.test(replicas.get(child)!));
}

const leader = () =>
  [...replicas].find(([, log]) => /Leading[^]*$/.exec(log)?.[0].includes("Not leading") === false)?.[0];
const kill = (child: ChildProcess) => (child.kill("SIGKILL"), replicas.delete(child));

async function stopAll() {
  await Promise.all(
    [...replicas.keys()].map((child) => new Promise((resolve) => child.once("exit", resolve).kill("SIGTERM"))),
  );
  replicas.clear();
}

beforeAll(async () => {
  sandbox = await startSandbox();
  admin = await connect({ kubeconfig: sandbox.kubeconfig });
  direct = await controllerUser({ namespace, stack: "default" }, sandbox.kubeconfig);
  await bindDeployer(namespace, "admin", namespace, sandbox.kubeconfig);
  route = await startProxy(direct, (request) => rule(request));
});

afterEach(async () => {
  // No replica may have crashed.
  expect([...replicas].filter(([child]) => child.exitCode !== null).map(([, log]) => log)).toEqual([]);
  await stopAll();
  rule = () => {};
});

afterAll(async () => {
  [...replicas.keys()].forEach(kill);
  admin.close();
  await route.close();
  await sandbox.stop();
});

const stackOf = (name: string, values: Record<string, string> = {}) =>
  new Stack({ name, namespace, kubeconfig: sandbox.kubeconfig, reconcile: REPAIR, program: maps(values) });

async function live(prefix: string): Promise<Record<string, string>> {
  const { items } = await admin.request<any>({ method: "GET", path: MAPS });
  return Object.fromEntries(
    items
      .filter(({ metadata }) => metadata.name.startsWith(prefix))
      .map(({ metadata, data }) => [metadata.name, data.value]),
  );
}

const ignoreAbsent = (error) => (error.status === 404 ? undefined : Promise.reject(error));
const remove = (name: string) => admin.request({ method: "DELETE", path: `${MAPS}/${name}` }).catch(ignoreAbsent);
const edit = (name: string) =>
  admin
    .request({
      method: "PATCH",
      path: `${MAPS}/${name}`,
      query: { fieldManager: "kubectl-edit" },
      headers: { "content-type": "application/merge-patch+json" },
      body: { data: { value: "by hand" } },
    })
    .catch(ignoreAbsent);

const sorted = (values: object) => JSON.stringify(Object.entries(values).sort());
const comesTo = (prefix: string, values: object) =>
  until(async () => sorted(await live(prefix)) === sorted(values)).catch(async () =>
    Promise.reject(
      new Error(`${sorted(await live(prefix))} is not ${sorted(values)}:\n${[...replicas.values()].join("\n")}`),
    ),
  );

test("the standby finishes the repair in which the leader was killed", async () => {
  const values = { "kill-a": "1", "kill-b": "1", "kill-c": "1" };
  await ok(stackOf("kill", values).up());
  await Promise.all([remove("kill-a"), remove("kill-b"), edit("kill-c")]);
  const standby = new Promise<void>((resolve) => {
    // The first creation lands, and its answer is lost with the process. The others never arrive.
    let isKilled = false;
    rule = async (request) => {
      if (!isWrite(request) || !/\/kill-[abc]\?/.test(request.url)) return;
      if (isKilled || !request.url.includes("kill-a")) return "stall";
      isKilled = true;
      await startReplica(direct);
      kill(leader()!);
      resolve();
      return "lose";
    };
  });
  await startReplica(route.kubeconfig);
  await standby;
  await comesTo("kill-", values);
  const { repairs, revisions } = await until(async () => {
    const history = await stackOf("kill").revisions();
    return history.repairs.at(-1)?.ok && history;
  });
  expect([repairs.map(({ ok }) => ok), revisions.length]).toEqual([[false, true], 1]);
  await ok(stackOf("kill").destroy());
  expect(await live("kill-")).toEqual({});
});

test("it goes on after the API server has restarted", async () => {
  const values = { "restart-a": "1", "restart-b": "1" };
  await ok(stackOf("restart", values).up());
  await startReplica(direct);
  await edit("restart-a");
  await comesTo("restart-", values);
  await edit("restart-b");
  await sandbox.restartApiServer();
  await remove("restart-a");
  await comesTo("restart-", values);
  await ok(stackOf("restart", { "restart-c": "1" }).up());
  await edit("restart-c");
  await comesTo("restart-", { "restart-c": "1" });
});

test("it finds what happened while its watches had expired", async () => {
  const values = { "expiry-a": "1", "expiry-b": "1" };
  await ok(stackOf("expiry", values).up());
  await startReplica(route.kubeconfig);
  await edit("expiry-a");
  await comesTo("expiry-", values);
  await sleep(500);
  route.stallWatches();
  await Promise.all([edit("expiry-a"), remove("expiry-b"), ok(stackOf("late", { "late-a": "1" }).up())]);
  await edit("late-a");
  const expired = new Set<string>();
  rule = ({ watch, url }) => {
    const selection = url.replace(/resourceVersion=\d+/, "");
    return watch && !expired.has(selection) ? (expired.add(selection), { status: 410, reason: "Expired" }) : undefined;
  };
  route.cutWatches();
  await Promise.all([comesTo("expiry-", values), comesTo("late-", { "late-a": "1" })]);
  expect(expired.size).toBeGreaterThanOrEqual(2);
});

test("in a race with up, rollback and destroy it never undoes a deployment, nor brings back what was pruned", async () => {
  const { below, chance, pick } = dice(process.env.KEELSON_TEST_SEED ?? "1");
  const names = ["race-a", "race-b", "race-c", "race-d"];
  const revisions = new Map<number, Record<string, string>>();
  /** What the controller may write: the last deployment and, until that has returned, the one under way. */
  let allowed: Record<string, string>[] = [{}];
  const faults: string[] = [];
  let writes = 0;
  rule = (request) => {
    const name = /\/configmaps\/(race-\w)\b/.exec(request.url)?.[1];
    if (name && isWrite(request)) {
      const value = JSON.parse(request.body).data?.value;
      writes++;
      if (value === undefined || !allowed.some((values) => values[name] === value))
        faults.push(`${request.method} ${name}=${value}`);
    }
    // Each of the controller's requests may be late, so that whole runs fit between any two.
    return chance(0.25) ? { delay: below(120) } : undefined;
  };
  await Promise.all([startReplica(route.kubeconfig), startReplica(route.kubeconfig)]);

  for (let round = 1; round <= ROUNDS; round++) {
    const disturb = () => (chance(0.5) ? edit : remove)(pick(names));
    const number = revisions.size > 0 && chance(0.3) ? pick([...revisions.keys()].slice(-3)) : undefined;
    const isDestroy = !number && revisions.size > 0 && chance(0.15);
    const next = number
      ? revisions.get(number)!
      : isDestroy
        ? {}
        : Object.fromEntries(names.filter((_, index) => index === 0 || chance(0.6)).map((name) => [name, `v${round}`]));
    const run = () =>
      number
        ? stackOf("race").rollback(number)
        : isDestroy
          ? stackOf("race").destroy()
          : stackOf("race", next).up({ maxDeletes: 4 });
    await Promise.all([disturb(), disturb()]);
    await sleep(below(400));
    allowed.push(next);
    await ok(run());
    allowed = [next];
    for (const [name, value] of Object.entries(await live("race-")))
      if (next[name] === undefined || ![next[name], "by hand"].includes(value))
        faults.push(`round ${round}: ${name}=${value}`);
    if (isDestroy) revisions.clear();
    else revisions.set((await stackOf("race").revisions()).revisions.at(-1)!.number, next);
    if (chance(0.4)) await disturb().then(() => comesTo("race-", next));
  }
  await comesTo("race-", allowed[0]);
  expect(faults).toEqual([]);
  expect(writes).toBeGreaterThan(2);
});
