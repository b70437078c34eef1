import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { latch, maps, ok, proxy, stateful, testKubeconfig, until, writes } from "./support";

const children: ChildProcess[] = [];
afterAll(() => children.forEach((child) => child.kill("SIGKILL")));

/** `up` in a process of its own, on a program whose first object never becomes ready. */
function up({ name, namespace }: { name: string; namespace: string }, kubeconfig = testKubeconfig()) {
  const flags = ["--kubeconfig", kubeconfig, "--namespace", namespace, "--state-namespace", namespace];
  const child = spawn(
    process.execPath,
    ["--import", "tsx", join(__dirname, "fixtures/slow-stack.ts"), "up", ...flags],
    {
      env: { ...process.env, STACK_NAME: name, NEVER_READY: "1" },
    },
  );
  children.push(child);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const ended = once(child, "close").then(([code, signal]) => code ?? signal);
  return {
    child,
    output: () => output,
    reaching: (moment: Promise<unknown>) =>
      Promise.race([moment, ended.then(() => expect(output).toBe("still running"))]),
    end: () => Promise.race([ended, sleep(5_000, "still running after 5 s", { ref: false })]),
  };
}

test.concurrent.each(["SIGINT", "SIGTERM"] as const)("%s saves, unlocks and exits with 1", async (signal) => {
  const stack = await stateful();
  const run = up(stack);
  await run.reaching(until(() => stack.get("ConfigMap", "first")));
  run.child.kill(signal);
  expect(await run.end()).toBe(1);
  expect(run.output()).toContain("Interrupted");
  expect([await stack.values(), await stack.lease()]).toEqual([{ first: "1" }, undefined]);
  await ok(stack.with(maps({ first: "1", second: "2" })).up({ lockTimeout: 0 }));
});

test.concurrent("a second signal exits at once, and the next run recovers", async () => {
  const [stack, stalled] = [await stateful(), latch()];
  let silent = false;
  const { kubeconfig } = await proxy((request) => {
    silent ||= writes(request, "/first");
    return silent ? (stalled.open(), "stall") : "pass";
  });
  const run = up(stack, kubeconfig);
  await run.reaching(stalled);
  run.child.kill("SIGINT");
  await until(() => run.output().includes("Interrupt again"));
  // Signals that follow each other more closely are taken for one that npx passed on.
  await sleep(200);
  run.child.kill("SIGINT");
  expect(await run.end()).toBe(1);
  expect(run.output()).not.toContain("The lock was not released");
  await stack.ageLease();
  await ok(stack.with(maps({ other: "1" })).up());
});

test.concurrent("after a SIGKILL the next run prunes what the dead one created", async () => {
  const stack = await stateful();
  const run = up(stack);
  await run.reaching(until(() => stack.get("ConfigMap", "first")));
  run.child.kill("SIGKILL");
  expect(await run.end()).toBe("SIGKILL");
  expect((await stack.lease()).spec.holderIdentity).toContain(`process ${run.child.pid}`);
  await stack.ageLease();
  await ok(stack.with(maps({ other: "1" })).up());
  expect([await stack.values(), await stack.lease()]).toEqual([{ other: "1" }, undefined]);
});
