import { connect } from "@keelson/cluster";
import { ensureSandbox, sandboxStatus, startSandbox, stopSandbox } from "@keelson/sandbox";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { configMaps, open, until } from "../../cluster/test/connections";
import { scratchDirectory } from "@test-support/sandbox";

const version = process.env.KEELSON_TEST_KUBE_VERSION || undefined;

/** The servers run in the sandbox's directory. */
function serversIn(directory: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(directory);
    } catch {
      return false;
    }
  });
}

/** Starts a sandbox from a process of its own, which then idles if asked to. */
async function startElsewhere(call: string, idle: boolean) {
  const script = `require("jiti").createJiti(process.cwd() + "/")("./packages/sandbox/src").${call}(${JSON.stringify({ version })})
    .then((sandbox) => { console.log(JSON.stringify(sandbox)); ${idle ? "process.stdin.resume()" : ""} })`;
  const child = spawn(process.execPath, ["-e", script], {
    cwd: join(__dirname, "../../.."),
    env: process.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  return { child, exited, sandbox: JSON.parse(await once(child.stdout, "data").then(String)) };
}

test("requests and watches survive a restart of the API server, and stopping leaves nothing", async () => {
  const sandbox = await startSandbox({ version });
  const directory = realpathSync(dirname(sandbox.kubeconfig));
  try {
    const [cluster, collection] = [
      await open({ kubeconfig: sandbox.kubeconfig }),
      { resource: configMaps, namespace: "default" },
    ];
    const mirror = cluster.follow(collection);
    await mirror.synced;
    const before = serversIn(directory);
    const restarted = sandbox.restartApiServer();
    await until(() => before.some((pid) => !existsSync(`/proc/${pid}`)));
    await cluster.create(collection, { metadata: { name: "during" } });
    await restarted;
    await until(() => mirror.get("default", "during"));
    expect(serversIn(directory)).toHaveLength(4);
  } finally {
    await sandbox.stop();
  }
  await sandbox.stop();
  expect([serversIn(directory), existsSync(directory)]).toEqual([[], false]);
});

test("a private sandbox dies with a caller that is killed", async () => {
  const { child, sandbox } = await startElsewhere("startSandbox", true);
  const directory = realpathSync(dirname(sandbox.kubeconfig));
  const servers = serversIn(directory);
  child.kill("SIGKILL");
  expect(servers).toHaveLength(4);
  await until(() => serversIn(directory).length === 0 && !existsSync(directory));
});

test("a server that can't start is named, with its last words", async () => {
  const assets = scratchDirectory();
  for (const name of ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]) {
    writeFileSync(
      join(assets, name),
      `#!/bin/sh\n${name === "etcd" ? "echo disk full; exit 3" : "exec /bin/sleep 100"}`,
      { mode: 0o755 },
    );
  }
  const env = jest.replaceProperty(process, "env", { ...process.env, KEELSON_ASSETS: assets });
  await expect(startSandbox().finally(() => env.restore())).rejects.toThrow("etcd ended (exit code 3).\n  disk full");
});

describe("the shared sandbox", () => {
  let home: string;
  beforeEach(() => void (home = join((process.env.KEELSON_HOME = realpathSync(scratchDirectory())), "sandbox")));
  afterEach(() => stopSandbox());

  test("is started once by two commands, outlives them, and stops", async () => {
    const starts = await Promise.all([startElsewhere("ensureSandbox", false), startElsewhere("ensureSandbox", false)]);
    await Promise.all(starts.map(({ exited }) => exited));
    const status = (await sandboxStatus())!;
    expect(starts.map(({ sandbox }) => sandbox)).toEqual([status, status]);
    expect(await (await connect({ kubeconfig: status.kubeconfig })).discovery.version()).toBe(status.version);
    expect(statSync(home).mode & 0o777).toBe(0o700);
    await expect(ensureSandbox({ version: "1.1.1" })).rejects.toThrow("not 1.1.1");
    expect(serversIn(home)).toHaveLength(4);
    expect([await stopSandbox(), await stopSandbox(), await sandboxStatus()]).toEqual([true, false, undefined]);
    expect([serversIn(home), readdirSync(home)]).toEqual([[], ["lock"]]);
  });

  test("takes no other process for its own, and leaves no server when its supervisor is killed", async () => {
    mkdirSync(join(home, "run-abcdef"), { recursive: true });
    symlinkSync("run-abcdef", join(home, "current"));
    writeFileSync(join(home, "current/state.json"), JSON.stringify({ format: 1, pid: process.pid }));
    expect(await sandboxStatus()).toBeUndefined();
    process.kill((await ensureSandbox({ version })).pid, "SIGKILL");
    await until(() => serversIn(home).length === 0);
    expect(await sandboxStatus()).toBeUndefined();
  });
});
