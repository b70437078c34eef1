import type { ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { project } from "@test-support/project";
import { latch, maps, ok, proxy, stateful, testKubeconfig, until, writes } from "@test-support/state";

const children: ChildProcess[] = [];
afterAll(() => children.forEach((child) => child.kill("SIGKILL")));

const NEVER_READY = `
  const { ConfigMap, run } = require("keelson");
  const first = new ConfigMap("first", { data: { value: "1" } }, { waitUntil: () => false });
  new ConfigMap("second", { data: { value: "2" } }, { dependsOn: first });
  run({ name: process.env.STACK_NAME });
`;

/** `up` of the built package, in a process of its own. */
function up({ name, namespace }: { name: string; namespace: string }, kubeconfig = testKubeconfig()) {
  const flags = ["--kubeconfig", kubeconfig, "--namespace", namespace, "--state-namespace", namespace];
  const { start } = project({ "stack.js": NEVER_READY }, { STACK_NAME: name });
  const { child, printed, ended } = start(process.execPath, ["stack.js", "up", ...flags]);
  children.push(child);
  const output = () => printed.out + printed.err;
  const end = ended.then(({ code }) => code ?? child.signalCode);
  return {
    child,
    output,
    async reaching(moment: Promise<unknown>) {
      expect(await Promise.race([moment.then(() => "reached"), end.then(output)])).toBe("reached");
    },
    end: () => Promise.race([end, sleep(5_000, "still running after 5 s", { ref: false })]),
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
