import { hostname } from "node:os";
import { ConfigMap, output } from "keelson";
import { api, failure, history, isWrite, latch, maps, ok, proxy, stateful, until, writes } from "@test-support/state";

type Subject = Awaited<ReturnType<typeof stateful>>;

/** Starts an `up` that holds the lock until it is let go. */
async function holding(stack: Subject, program = maps({ a: "1" }), more = {}) {
  const [asked, go] = [latch(), latch()];
  const confirm = () => (asked.open(), go.then(() => true));
  const result = stack.with(program, more).up({ confirm });
  await Promise.race([asked, result]);
  return { result, letGo: go.open };
}

const waitingIn = ({ events }: Subject) =>
  events.flatMap((event) =>
    event.type === "message" && /^Waiting for the lock/.test(event.message) ? event.message : [],
  );

/** How long a run takes to end once it is interrupted at the moment that `ready` resolves. */
async function interrupted(run: (signal: AbortSignal) => Promise<any>, ready: () => Promise<unknown>) {
  const stop = new AbortController();
  const result = run(stop.signal);
  await ready();
  stop.abort();
  // A timer is held up by an overloaded machine just as the engine's own are, which a clock is not.
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, 5_000, "still running after 5 s")));
  expect(await Promise.race([result, late])).toMatchObject({
    ok: false,
    errors: [expect.stringMatching(/^Interrupted/)],
  });
  clearTimeout(timer);
  return result;
}

test.concurrent("a second run names the holder, waits, and then sees what the first one did", async () => {
  const stack = await stateful();
  const first = await holding(stack);
  const second = stack.with(maps({ b: "2" })).up();
  await until(() => waitingIn(stack).length > 0);
  expect(waitingIn(stack)).toEqual([expect.stringContaining(`@${hostname()} (process ${process.pid},`)]);
  await ok(stack.with(maps({ c: "3" })).preview());
  first.letGo();
  await Promise.all([ok(first.result), ok(second)]);
  expect(await stack.values()).toEqual({ b: "2" });
  expect(await stack.lease()).toBeUndefined();
});

test.concurrent("a run gives up after lockTimeout, and leaves the holder's lock alone", async () => {
  const stack = await stateful();
  const first = await holding(stack);
  expect(await failure(stack.with().destroy({ lockTimeout: "1s" }))).toMatch(/locked by .* within 1s.*--lock-timeout/);
  first.letGo();
  await ok(first.result);
});

test.concurrent("a dead holder's lock expires by itself, and a live one's never does", async () => {
  const [dead, alive] = await Promise.all([stateful(), stateful()]);
  const route = await proxy();
  const stop = new AbortController();
  const [dying, living] = await Promise.all([
    holding(dead, maps({ a: "1" }), { kubeconfig: route.kubeconfig, signal: stop.signal }),
    holding(alive),
  ]);
  await route.close();
  stop.abort();
  const refused = failure(alive.with().up({ lockTimeout: "17s" }));
  expect((await dying.result).warnings.join()).toContain("will expire by itself");
  const { spec } = await dead.lease();
  await ok(dead.with(maps({ b: "2" })).up());
  expect(Date.now() - Date.parse(spec.renewTime)).toBeGreaterThanOrEqual(15_000);
  expect(await refused).toContain("locked by");
  living.letGo();
  await ok(living.result);
});

test.concurrent("a holder whose clock is an hour behind keeps its lock while it renews it", async () => {
  const stack = await stateful();
  const spec = () => ({
    holderIdentity: "slow-clock",
    leaseDurationSeconds: 15,
    renewTime: new Date(Date.now() - 3_600_000).toISOString().replace("Z", "000Z"),
  });
  await api("POST", stack.leasePath.replace(/\/[^/]+$/, ""), {
    metadata: { name: stack.owner.stateName },
    spec: spec(),
  });
  // Renewing before each look keeps the test free of timing.
  const route = await proxy(async ({ url }) => {
    if (url.includes("/leases/")) await api("PATCH", stack.leasePath, { spec: spec() });
  });
  const stop = new AbortController();
  const result = stack.with(maps({ a: "1" }), { kubeconfig: route.kubeconfig, signal: stop.signal }).up();
  await Promise.race([result, until(() => route.requests.filter(({ url }) => url.includes("/leases/")).length > 20)]);
  stop.abort();
  expect(await failure(result)).toContain("Interrupted");
  expect((await stack.lease()).spec.holderIdentity).toBe("slow-clock");
});

test.concurrent.each([
  ["is taken", "someone-else has taken it"],
  ["is deleted", "its Lease was deleted"],
])("a run whose lock %s stops writing", async (what, cause) => {
  const stack = await stateful();
  const stalled = latch();
  const route = await proxy((request) => (writes(request, "/a") ? (stalled.open(), "stall") : "pass"));
  const program = () => new ConfigMap("b", {}, { dependsOn: new ConfigMap("a") });
  const result = stack.with(program, { kubeconfig: route.kubeconfig }).up();
  await stalled;
  const before = route.requests.length;
  if (what === "is deleted") await api("DELETE", stack.leasePath);
  else await api("PATCH", stack.leasePath, { spec: { holderIdentity: "someone-else" } });
  expect((await result).errors).toEqual([
    expect.stringContaining(`lost the stack's lock, and stopped writing: ${cause}`),
  ]);
  expect(
    route.requests.slice(before).filter((request) => isWrite(request) && !request.url.includes("/leases/")),
  ).toEqual([]);
  expect((await stack.lease())?.spec.holderIdentity).toBe(what === "is deleted" ? undefined : "someone-else");
});

test.concurrent("a write that is being retried doesn't outlive a lock that can't be renewed", async () => {
  const stack = await stateful();
  let phase = "before";
  const route = await proxy((request) => {
    if (writes(request, "/a") && phase === "before") phase = "cut off";
    // The object's path heals before the Lease's does.
    if (request.url.includes("/leases/")) return phase === "cut off" || phase === "healing" ? { status: 503 } : "pass";
    return phase === "cut off" ? { status: 503 } : "pass";
  });
  const first = stack.with(maps({ a: "1" }), { kubeconfig: route.kubeconfig }).up();
  await until(() => phase === "cut off");
  await ok(stack.with(maps({ b: "2" })).up());
  phase = "healing";
  const seen = route.requests.length;
  await until(() => route.requests.length > seen + 6);
  phase = "healed";
  expect(await failure(first)).toContain("lost the stack's lock");
  expect(await stack.values()).toEqual({ b: "2" });
});

test.concurrent(
  "simultaneous ups all succeed, one after the other, even if none finds the state namespace",
  async () => {
    const stack = await stateful({ stateNamespace: `state-${Date.now()}-${process.pid}` });
    await Promise.all(["a", "b", "c"].map((name) => ok(stack.with(maps({ [name]: "1" })).up())));
    expect(Object.keys(await stack.values())).toHaveLength(1);
    expect(await history(stack.with())).toEqual(["1 ok", "2 ok", "3 ok"]);
  },
);

test.concurrent("an interruption starts no new step, saves what was done, and unlocks", async () => {
  const stack = await stateful();
  const program = () => {
    const slow = new ConfigMap("slow", {}, { waitUntil: () => false });
    new ConfigMap("later", {}, { dependsOn: slow });
  };
  const waiting = () => until(() => stack.events.some((event) => event.type === "step" && event.state === "waiting"));
  const { warnings } = await interrupted((signal) => stack.with(program).up({ signal, atomic: true }), waiting);
  expect(warnings).toEqual([]);
  expect(Object.keys(await stack.values())).toEqual(["slow"]);
  expect((await stack.inventory()).entries[0].uid).toBe((await stack.get("ConfigMap", "slow")).metadata.uid);
  expect(await stack.lease()).toBeUndefined();
});

test.concurrent.each(["/leases", "/apis", "/secrets", "/configmaps/a"])(
  "an interruption ends a run within five seconds when the server falls silent at %s",
  async (end) => {
    const stack = await stateful();
    const stalled = latch();
    let silent = false;
    const route = await proxy((request) => {
      silent ||= end === "/apis" ? request.url === end : writes(request, end);
      return silent ? (stalled.open(), "stall") : "pass";
    });
    const program = maps({ a: "1" });
    await interrupted(
      (signal) => stack.with(program, { kubeconfig: route.kubeconfig }).up({ signal }),
      () => stalled,
    );
    await stack.ageLease();
    await ok(stack.with(program).up());
  },
);

test.concurrent(
  "an interruption unlocks while the user is being asked, or a callback of the program hangs",
  async () => {
    const stack = await stateful();
    for (const where of ["confirm", "callback"]) {
      const reached = latch();
      const hang = () => (reached.open(), new Promise<never>(() => {}));
      const program = () =>
        new ConfigMap("a", { data: { value: where === "callback" ? output("").apply(hang) : "1" } });
      await interrupted(
        (signal) => stack.with(program).up({ signal, confirm: hang }),
        () => reached,
      );
      expect(await stack.lease()).toBeUndefined();
    }
    expect(await stack.values()).toEqual({});
  },
);

test.concurrent(
  "an interruption lets a write that has been sent get its answer before the lock is given up",
  async () => {
    const [stack, stop] = [await stateful(), new AbortController()];
    const route = await proxy((request) => (writes(request, "/a") ? (stop.abort(), { delay: 100 }) : "pass"));
    const program = () => void new ConfigMap("b", {}, { dependsOn: new ConfigMap("a") });
    const { steps } = await stack.with(program, { kubeconfig: route.kubeconfig }).up({ signal: stop.signal });
    expect(steps.map(({ outcome }) => outcome)).toEqual(["done", "skipped"]);
    expect((await stack.inventory()).entries[0].uid).toBe((await stack.get("ConfigMap", "a")).metadata.uid);
  },
);

test.concurrent("an interruption gives back a lock whose grant it had not heard of yet", async () => {
  const stack = await stateful();
  const route = await proxy((request) => (writes(request, "/leases") ? "lose" : "pass"));
  const run = (signal: AbortSignal) => stack.with(maps({ a: "1" }), { kubeconfig: route.kubeconfig }).up({ signal });
  await interrupted(run, () => until(stack.lease));
  expect(await stack.lease()).toBeUndefined();
});
