import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigMap } from "keelson";
import { api, changes, createNamespace, failure, isWrite, latch, ok, proxy, stateful } from "@test-support/state";

type Stateful = Awaited<ReturnType<typeof stateful>>;

/** Long logical names give eight objects the inventory of several thousand. */
const program =
  (last: string, count = 8) =>
  () => {
    for (let index = 0; index < count; index++) {
      const name = Array.from({ length: 20_000 }, (_, part) => `${index}-part-${part % 500}`).join();
      new ConfigMap(name, { metadata: { name: `map-${index}` }, data: { value: index === count - 1 ? last : "same" } });
    }
    return { last };
  };

const chunksOfInventory = async ({ headPath }: Stateful): Promise<string[]> =>
  JSON.parse(atob((await api("GET", headPath)).data.head)).chunks;

test.concurrent("one change rewrites one chunk of it, and the save before the first write none", async () => {
  const stack = await stateful();
  await ok(stack.with(program("1")).up());
  const before = await chunksOfInventory(stack);
  const writes: string[] = [];
  const { kubeconfig } = await proxy((request) => {
    if (isWrite(request) && /secrets|configmaps\/map/.test(request.url))
      writes.push(`${request.method} ${request.url}`);
  });
  await ok(stack.with(program("2"), { kubeconfig }).up());
  const after = await chunksOfInventory(stack);
  expect(before.length).toBeGreaterThan(2);
  expect(after.filter((digest) => !before.includes(digest))).toEqual([after.at(-1)]);
  expect(writes.slice(0, 2)).toEqual([`PUT ${stack.headPath}`, expect.stringMatching(/^PATCH .*map-7/)]);
  expect(await stack.stateSecrets()).not.toContain(`state-chunk-${before.at(-1)}`);
  expect(changes(await ok(stack.with(program("2")).preview()))).toEqual([]);
});

test.concurrent("a kill at any write of the state leaves it whole, with every object on record", async () => {
  const stack = await stateful();
  await ok(stack.with(program("0")).up());
  let kills = 0;
  for (let nth = 1; ; nth++) {
    let seen = 0;
    const killed = await stack.killed(
      (via) => stack.with(program(`${nth}`, 9), via).up(),
      (request) => isWrite(request) && request.url.includes("/secrets") && ++seen === nth,
    );
    // Pruning needs the entry of the ninth.
    await ok(stack.with(program("0")).up());
    expect(Object.keys(await stack.values())).toHaveLength(8);
    if (!killed) break;
    kills++;
  }
  expect(kills).toBeGreaterThan(5);
  await ok(stack.with().destroy());
  expect([await stack.values(), await stack.stateSecrets()]).toEqual([{}, []]);
});

test.concurrent("a reader whose chunks are collected under it reads the newer inventory", async () => {
  const stack = await stateful();
  await ok(stack.with(program("1")).up());
  const [reading, collected] = [latch(), latch()];
  const { kubeconfig } = await proxy(
    async ({ url }) => void (url.includes("-chunk-") && (reading.open(), await collected)),
  );
  const preview = stack.with(program("2"), { kubeconfig }).preview();
  await reading;
  await ok(stack.with(program("2")).up());
  collected.open();
  expect(changes(await ok(preview))).toEqual([]);
});

test.concurrent("without one of its chunks it is damaged, and is not taken for a smaller one", async () => {
  const stack = await stateful();
  await ok(stack.with(program("1")).up());
  const digest = (await chunksOfInventory(stack)).at(-1);
  await api("DELETE", `${stack.headPath}-chunk-${digest}`);
  expect(await failure(stack.with().destroy())).toContain(`-chunk-${digest} is missing`);
  expect(Object.keys(await stack.values())).toHaveLength(8);
});

// The file stands for what users have. Never regenerate or edit it.
test.concurrent("the sample of format 2 with such an inventory opens whole, and is returned to", async () => {
  const namespace = await createNamespace("format-2-large");
  const stack = await stateful({ name: "format-2-large", namespace });
  for (const secret of JSON.parse(readFileSync(join(__dirname, "format-2/large-inventory.json"), "utf8")))
    await api("POST", `/api/v1/namespaces/${namespace}/secrets`, secret);
  expect(changes(await ok(stack.with().diff(1, 2)))).toEqual(["update ConfigMap/map-7"]);
  expect((await ok(stack.with().rollback(1))).outputs).toEqual({ last: "1" });
  expect(Object.values(await stack.values())).toEqual([...Array(7).fill("same"), "1"]);
});
