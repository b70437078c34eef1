import { ConfigMap, Deployment, apiextensions } from "keelson";
import { type Verdict, api, changes, failure, isWrite, latch, maps, ok, proxy, stateful } from "@test-support/state";
import { uniqueName, until, workload, writes } from "@test-support/state";

const before = () => {
  maps({ changed: "1", leaving: "1" })();
  new ConfigMap("fixed", { immutable: true, data: { value: "1" } });
};
const after = () => {
  maps({ changed: "2", fresh: "2" })();
  new ConfigMap("fixed", { immutable: true, data: { value: "2" } });
};

// The lock, the inventory, five writes of objects, the revision, the inventory again and the unlocking.
test.concurrent(
  "a run that fails or dies at any one of its writes leaves nothing that a run of another program misses",
  async () => {
    const moments = Array.from({ length: 10 }, (_, index) => index + 1);
    await Promise.all(
      moments.map(async (moment) => {
        const stack = await stateful();
        await ok(stack.with(before).up());
        let count = 0;
        const died = await stack.killed(
          (via) => stack.with(after, via).up(),
          (request) => isWrite(request) && ++count === moment,
        );
        expect(died).toBe(true);
        await ok(stack.with(maps({ other: "3" })).up());
        expect([await stack.values(), await stack.lease()]).toEqual([{ other: "3" }, undefined]);
      }),
    );
  },
);

test.concurrent(
  "a run that fails or dies between deleting the revisions and the inventory is finished by the next destroy",
  async () => {
    const stack = await stateful();
    await ok(stack.with(before).up());
    const erasing = (request: any) => request.method === "DELETE" && writes(request, `${stack.headPath}-r1`);
    await stack.killed((via) => stack.with(undefined, via).destroy(), erasing);
    expect(await stack.stateSecrets()).toEqual(["state"]);
    await ok(stack.with().destroy());
    expect([await stack.stateSecrets(), await stack.lease()]).toEqual([[], undefined]);
  },
);

test.concurrent.each(["fresh", "leaving"])(
  "a run that fails or dies on %s keeps it in the inventory, and the next run finishes",
  async (name) => {
    const stack = await stateful();
    await ok(stack.with(before).up());
    const { kubeconfig } = await proxy((request) => (writes(request, `/${name}`) ? { status: 403 } : "pass"));
    expect(await failure(stack.with(after, { kubeconfig }).up())).toContain(`ConfigMap ${stack.namespace}/${name}`);
    expect((await stack.inventory()).entries.map((entry: any) => entry.name)).toEqual(
      expect.arrayContaining([name, "leaving"]),
    );
    await ok(stack.with(after).up());
    expect(await stack.values()).toEqual({ changed: "2", fresh: "2", fixed: "2" });
  },
);

test.concurrent("a run that fails or dies to store its inventory creates nothing", async () => {
  const stack = await stateful();
  const full = { status: 403, message: "exceeded quota: secrets" };
  const { kubeconfig } = await proxy((request) => (writes(request, "/secrets") ? full : "pass"));
  expect(await failure(stack.with(before, { kubeconfig }).up())).toMatch(/state can't be stored in .*exceeded quota/);
  expect([await stack.values(), await stack.lease()]).toEqual([{}, undefined]);
});

test.concurrent.each<Verdict>(["lose", "drop", { status: 500, message: "Internal error occurred" }])(
  "a passing fault: %j on the first attempt at every request goes unnoticed",
  async (verdict) => {
    const stack = await stateful();
    const seen = new Set<string>();
    const { kubeconfig, requests } = await proxy(({ method, url, body }) => {
      const key = `${method} ${url} ${url.includes("/leases") ? "" : body}`;
      return requests.length === 1 || seen.has(key) ? "pass" : (seen.add(key), verdict);
    });
    const succeed = async (run: Promise<any>) => expect((await ok(run)).warnings).toEqual([]);
    await succeed(stack.with(before, { kubeconfig }).up());
    await succeed(stack.with(after, { kubeconfig }).up());
    expect(await stack.values()).toEqual({ changed: "2", fresh: "2", fixed: "2" });
    await succeed(stack.with(undefined, { kubeconfig }).destroy());
    expect([await stack.values(), await stack.stateSecrets(), await stack.lease()]).toEqual([{}, [], undefined]);
  },
);

test.concurrent("a passing fault: a 500 that stays is given up after a few attempts", async () => {
  const stack = await stateful();
  const route = await proxy((request) => (writes(request, "/a") ? { status: 500, message: "it broke" } : "pass"));
  expect(await failure(stack.with(maps({ a: "1" }), { kubeconfig: route.kubeconfig }).up())).toMatch(
    /ConfigMap .*it broke/,
  );
  expect(route.requests.filter((request) => writes(request, "/a"))).toHaveLength(5);
});

const awaited = () => void new ConfigMap("a", {}, { waitUntil: (map: any) => map.data?.go === "yes" });
const waits = ({ events }: { events: any[] }) => until(() => events.some(({ state }) => state === "waiting"));

test.concurrent.each<[string, Verdict]>([
  ["is cut", { cutAfter: 20 }],
  ["stalls", { stallAfter: 0 }],
  ["answers 410", { status: 410 }],
])("waiting goes on when a watch %s", async (_, verdict) => {
  const stack = await stateful();
  let watches = 0;
  const { kubeconfig } = await proxy(({ watch, url }) =>
    watch && url.includes("/configmaps") && ++watches === 1 ? verdict : "pass",
  );
  const result = stack.with(awaited, { kubeconfig }).up();
  await Promise.all([waits(stack), until(() => watches > 0)]);
  await api("PATCH", `/api/v1/namespaces/${stack.namespace}/configmaps/a`, { data: { go: "yes" } });
  await ok(result);
});

test.concurrent("waiting keeps its deadline while no watch and no list gets through", async () => {
  const stack = await stateful();
  const isListing = (url: string) => /\/configmaps\?/.test(url);
  const busy = { status: 429, headers: { "retry-after": "1" } };
  const { kubeconfig } = await proxy(({ url }) => (isListing(url) ? busy : "pass"));
  expect(await failure(stack.with(awaited, { kubeconfig }).up({ timeout: 2 }))).toContain("not ready after 2s");
});

test.concurrent(
  "an API group that can't be reached stops no other work, and its objects are never taken for deleted",
  async () => {
    const [stack, group] = [await stateful(), `${uniqueName("recovery")}.example.com`];
    const program = (value: string) => () => {
      maps({ a: value })();
      const schema = { openAPIV3Schema: { type: "object" } };
      new apiextensions.v1.CustomResourceDefinition(`gadgets.${group}`, {
        spec: {
          ...{ group, scope: "Namespaced", names: { kind: "Gadget", plural: "gadgets" } },
          versions: [{ name: "v1", served: true, storage: true, schema }],
        },
      });
      if (value === "1") new apiextensions.CustomResource("one", { apiVersion: `${group}/v1`, kind: "Gadget" });
    };
    // As the server does while it fills the cache of a new kind.
    let refusals = 0;
    const warming = await proxy(({ url }) =>
      url.startsWith(`/apis/${group}/v1/`) && ++refusals <= 2
        ? { status: 429, headers: { "retry-after": "1" } }
        : "pass",
    );
    await ok(stack.with(program("1"), { kubeconfig: warming.kubeconfig }).up());

    const { kubeconfig } = await proxy(({ url }) => (url.startsWith(`/apis/${group}`) ? { status: 503 } : "pass"));
    const other = await stateful();
    await ok(other.with(maps({ b: "1" }), { kubeconfig }).up());
    expect(await failure(stack.with(program("2"), { kubeconfig }).up({ timeout: 1 }))).toContain("Gadget");
    expect((await stack.inventory()).entries).toHaveLength(3);
    expect(changes(await ok(stack.with(program("2")).up()))).toEqual(["delete Gadget/one", "update ConfigMap/a"]);
    await ok(stack.with().destroy());
  },
);

const many = maps(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`map-${index}`, "1"])));

test.concurrent.each<[string, Verdict]>([
  ["preview", "drop"],
  ["up", { status: 502, body: "<html>Bad Gateway</html>" }],
])("a server that goes away in the middle of the plan of %s is one error", async (command, verdict) => {
  const stack = await stateful();
  let dryRuns = 0;
  const { kubeconfig } = await proxy(({ url }) =>
    (dryRuns += Number(url.includes("dryRun"))) > 10 ? verdict : "pass",
  );
  const { errors } = await stack.with(many, { kubeconfig })[command as "up"]({ timeout: 1 });
  expect(errors).toEqual([expect.stringMatching(/^(Can't reach )?https:\/\/127.*\nIt has not answered for 10s/)]);
});

test.concurrent(
  "a server that goes away while a rollout is awaited is one error, and the next run finishes",
  async () => {
    const [stack, created] = [await stateful(), latch()];
    const route = await proxy();
    const program = (patient: boolean) => () => {
      for (const name of ["one", "two"])
        new Deployment(name, { spec: workload(name) }, { waitUntil: () => patient, customTimeouts: { create: "5m" } });
    };
    const onEvent = (event: any) => event.state === "waiting" && created.open();
    const result = stack.with(program(false), { kubeconfig: route.kubeconfig, onEvent }).up({ timeout: 1 });
    await created;
    await route.close();
    expect((await result).errors).toEqual([expect.stringContaining("Can't reach")]);
    await stack.ageLease();
    await ok(stack.with(program(true)).up());
  },
);
