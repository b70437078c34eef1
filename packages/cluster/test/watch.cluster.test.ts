import type { Cluster, Selection } from "@keelson/cluster";
import { limitedUser, uniqueName } from "@test-support/sandbox";
import { configMaps, open, ownConfigMaps, proxied, until } from "./connections";

/** Records changes as `+a` and `-a`. */
async function changesOf(cluster: Cluster, selection: Selection) {
  const [mirror, changes] = [cluster.follow(selection), [] as string[]];
  await mirror.synced;
  mirror.subscribe(({ metadata }, deleted) => changes.push((deleted ? "-" : "+") + metadata.name.at(-1)));
  return changes;
}

test("followers of one selection share a list and a watch, and may hear of one object only", async () => {
  const [{ cluster, proxy }, set] = [await proxied(undefined, { watchSeconds: 100 }), await ownConfigMaps()];
  const [changes, onB] = [await changesOf(cluster, set.selection), jest.fn()];
  const unsubscribe = cluster.follow({ ...set.selection }).subscribe(onB, set.address("b"));
  await set.put("a");
  await set.put("b", { big: "é".repeat(100_000) });
  await until(() => changes.length === 2);
  unsubscribe();
  await set.remove("b");
  await until(() => changes.length === 3);
  expect(changes).toEqual(["+a", "+b", "-b"]);
  expect(onB.mock.calls).toMatchObject([[{ data: { big: "é".repeat(100_000) } }, false]]);
  expect(proxy.requests.map(({ watch }) => watch)).toEqual([false, true]);
});

test.each(["cutWatches", "stallWatches"] as const)("after %s it resumes, and misses nothing", async (fault) => {
  const [{ cluster, proxy }, set] = [await proxied(undefined, { watchSeconds: 2 }), await ownConfigMaps()];
  const changes = await changesOf(cluster, set.selection);
  await set.put("a");
  await until(() => changes.length === 1);
  proxy[fault]();
  await set.put("b");
  await set.remove("b");
  await until(() => changes.length === 3);
  expect(changes).toEqual(["+a", "+b", "-b"]);
  expect(proxy.requests.filter(({ watch }) => watch).length).toBeGreaterThan(1);
});

test.each([
  ["a status", { status: 410 }],
  ["an event", { status: 200, body: `${JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410 } })}\n` }],
])("a 410 as %s leads to a new list, whose differences are reported", async (_, gone) => {
  const set = await ownConfigMaps();
  await Promise.all(["a", "b", "c", "d"].map((name) => set.put(name)));
  let expired = false;
  const { cluster } = await proxied(async ({ watch }) => {
    if (!watch || expired) return;
    expired = true;
    await Promise.all([set.remove("a"), set.put("b", { k: "v" }), set.remove("c").then(() => set.put("c"))]);
    return gone;
  });
  const changes = await changesOf(cluster, set.selection);
  await until(() => changes.length >= 4);
  expect(changes).toEqual(["-a", "-c", "+b", "+c"]);
});

test("where no watch gets through, lists keep the copy current", async () => {
  const [{ cluster }, set] = [await proxied(({ watch }) => (watch ? "drop" : "pass")), await ownConfigMaps()];
  const changes = await changesOf(cluster, set.selection);
  await set.put("a");
  await until(() => changes.length === 1);
  expect(changes).toEqual(["+a"]);
});

test("a user with permissions in one namespace, and none to watch, discovers and follows there", async () => {
  const namespace = uniqueName("narrow");
  const kubeconfig = await limitedUser(namespace, [{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
  const [cluster, set] = [await open({ kubeconfig }), await ownConfigMaps(namespace)];
  expect(cluster.target.namespace).toBe(namespace);
  expect(await cluster.discovery.find("v1", "ConfigMap")).toBeDefined();
  expect(await cluster.discovery.find("nothing.example/v1", "Nothing")).toBeUndefined();
  const changes = await changesOf(cluster, set.selection);
  await set.put("a");
  await until(() => changes.length === 1);
  await set.remove("a");
  await until(() => changes.length === 2);
  expect(changes).toEqual(["+a", "-a"]);
  await expect(cluster.follow({ resource: configMaps }).synced).rejects.toMatchObject({ status: 403 });
});
