import { ApiError, GatewayError } from "@keelson/cluster";
import { gzipSync } from "node:zlib";
import { testCluster, uniqueName } from "@test-support/sandbox";
import { ownConfigMaps, proxied, until } from "./connections";

const write = { fieldManager: "test" };
const version = { method: "GET", path: "/version" } as const;

test("an object goes through its life unchanged, whatever characters it holds", async () => {
  const [cluster, set] = [await testCluster(), await ownConfigMaps()];
  const data = { text: "\u0000\u007f\u0085\u009f \u2028 \ufeff\uffff 😀 </> \\/", digits: ":12345678901234567890" };
  expect((await cluster.apply(set.address("a"), set.object("a", data), write)).data).toEqual(data);
  expect(await cluster.list(set.selection)).toMatchObject([{ apiVersion: "v1", kind: "ConfigMap", data }]);
  expect((await cluster.list(set.selection, { metadataOnly: true }))[0]).not.toHaveProperty("data");
  await cluster.patch(set.address("a"), [{ op: "remove", path: "/data/text" }]);
  expect((await cluster.patch(set.address("a"), { data: { digits: "1" } })).data).toEqual({ digits: "1" });
  await cluster.delete(set.address("a"), { dryRun: true });
  await expect(cluster.delete(set.address("a"), { preconditions: { uid: "other" } })).rejects.toMatchObject({
    status: 409,
  });
  expect(await cluster.get(set.address("a"))).toBeDefined();
  await cluster.delete(set.address("a"));
  expect(await cluster.get(set.address("a"))).toBeUndefined();
  expect(await cluster.delete(set.address("a"))).toBeUndefined();
});

test("an integer beyond 2^53 arrives and returns exact", async () => {
  const cluster = await testCluster();
  const resource = (await cluster.discovery.find("apps/v1", "ControllerRevision"))!;
  const name = uniqueName("big");
  const object = {
    apiVersion: "apps/v1",
    kind: resource.kind,
    metadata: { name },
    data: {},
    revision: 9223372036854775807n,
  };
  const result = await cluster.apply({ resource, namespace: "default", name }, object, { ...write, dryRun: true });
  expect(result.revision).toBe(9223372036854775807n);
});

test("a refusal carries its causes, and warnings reach the caller", async () => {
  const [cluster, set] = [await testCluster(), await ownConfigMaps()];
  const error = await cluster.create(set.selection, set.object("a", { "no spaces": "" })).catch((error) => error);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 422, reason: "Invalid", causes: [{ field: "data[no spaces]" }] });
  const warnings: string[] = [];
  await cluster.create(
    set.selection,
    { ...set.object("a"), é: 1, b: 2 },
    { dryRun: true, onWarning: (text) => warnings.push(text) },
  );
  expect(warnings.sort()).toEqual(['unknown field "b"', 'unknown field "é"']);
});

test("a schema error is not retried, though it is a 500 and may echo words of a transient one", async () => {
  const [{ cluster, proxy }, set] = [await proxied(), await ownConfigMaps()];
  const object = { ...set.object("a"), immutable: "connection refused" };
  await expect(cluster.apply(set.address("a"), object, write)).rejects.toMatchObject({ status: 500 });
  expect(proxy.requests).toHaveLength(1);
});

test.each<any>([
  "drop",
  "lose",
  "stall",
  { status: 429 },
  { status: 500 },
  { status: 500, message: 'Internal error occurred: failed calling webhook "a.example": EOF' },
  { status: 502, body: "<html>Bad Gateway</html>" },
  { status: 503 },
  { status: 504 },
])("an apply survives the fault %j", async (fault) => {
  const faults = [undefined, fault, fault];
  const [{ cluster }, set] = [await proxied(() => faults.shift()), await ownConfigMaps()];
  await cluster.request(version);
  const onRetry = jest.fn();
  const stallTimeout = fault === "stall" ? 300 : undefined;
  const applied = await cluster.apply(set.address("a"), set.object("a", { k: "v" }), {
    ...write,
    onRetry,
    stallTimeout,
  });
  expect(applied.data).toEqual({ k: "v" });
  expect(onRetry.mock.calls.length).toBeGreaterThanOrEqual(2);
});

test("a list that answers 429 is sent again no sooner than Retry-After", async () => {
  const times: number[] = [];
  const { cluster } = await proxied(() =>
    times.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "1" } } : "pass",
  );
  expect(await cluster.list((await ownConfigMaps()).selection)).toEqual([]);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1_000);
});

test("retries keep the caller's deadline, and 0 turns them off", async () => {
  const { cluster, proxy } = await proxied(() => ({ status: 503 }));
  await expect(cluster.request({ ...version, retryUntil: 0 })).rejects.toMatchObject({ status: 503 });
  expect(proxy.requests).toHaveLength(1);
  await expect(cluster.request({ ...version, retryUntil: Date.now() + 300 })).rejects.toMatchObject({ status: 503 });
});

test("a signal ends requests that are in flight, queued or backing off, while an urgent one skips the queue", async () => {
  const { cluster, proxy } = await proxied(
    ({ url }) =>
      url === "/busy" ? { status: 429, headers: { "retry-after": "50" } } : url === "/slow" ? "stall" : "pass",
    { concurrency: 1 },
  );
  const stop = new AbortController();
  const results = Promise.allSettled(
    ["/busy", "/slow", "/queued"].map((path) => cluster.request({ method: "GET", path, signal: stop.signal })),
  );
  await until(() => proxy.requests.length === 2);
  await cluster.request({ ...version, urgent: true });
  const reason = new Error("interrupted");
  stop.abort(reason);
  expect(await results).toEqual(Array(3).fill({ status: "rejected", reason }));
  await cluster.request(version);
  expect(proxy.requests.map(({ url }) => url)).toEqual(["/busy", "/slow", "/version", "/version"]);
});

test("a list follows its pages, and starts again when its snapshot expires", async () => {
  const set = await ownConfigMaps();
  await Promise.all(["a", "b", "c"].map((name) => set.put(name)));
  let expiries = 1;
  const { cluster } = await proxied((request) => {
    request.url = request.url.replace(/limit=\d+/, "limit=1");
    if (request.url.includes("continue=") && expiries-- > 0) return { status: 410 };
  });
  expect((await cluster.list(set.selection)).map(({ metadata }) => metadata.name.at(-1))).toEqual(["a", "b", "c"]);
  expect(await cluster.list(set.selection, { limit: 2 })).toHaveLength(2);
});

test("a compressed answer is read", async () => {
  const { cluster } = await proxied(() => ({
    status: 200,
    headers: { "content-encoding": "gzip" },
    body: gzipSync('{"a":1}'),
  }));
  expect(await cluster.request(version)).toEqual({ a: 1 });
});

test("a login page is never taken for an empty list, an object or a finished delete", async () => {
  const { cluster } = await proxied(() => ({
    status: 200,
    headers: { "content-type": "text/html" },
    body: "<p>Log in</p>",
  }));
  const set = await ownConfigMaps();
  await expect(cluster.list(set.selection)).rejects.toThrow(GatewayError);
  await expect(cluster.get(set.address("a"))).rejects.toThrow(GatewayError);
  await expect(cluster.delete(set.address("a"))).rejects.toThrow(GatewayError);
  await expect(cluster.discovery.find("v1", "Pod")).rejects.toThrow("not how a Kubernetes API server answers");
});
