import { createCipheriv } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { api, changes, createNamespace, failure, isWrite, latch, maps, ok, proxy, stateful } from "@test-support/state";

/** Text that doesn't compress, the same for the same seed. */
const noise = (seed: number, bytes = 150_000) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16))
    .update(Buffer.alloc(bytes))
    .toString("base64");

type Stateful = Awaited<ReturnType<typeof stateful>>;
const chunks = async (stack: Stateful) => (await stack.stateSecrets()).filter((name) => name.includes("-chunk-"));

/** The chunks that the stored heads name. */
async function chunksInUse({ namespace }: Stateful) {
  const { items } = await api("GET", `/api/v1/namespaces/${namespace}/secrets?labelSelector=keelson/state=revision`);
  const digests = items.flatMap(({ data }: any) => JSON.parse(atob(data.head)).chunks);
  return [...new Set(digests)].map((digest) => `state-chunk-${digest}`).sort();
}

test.concurrent(
  "five revisions of one key each take less than 1.5 times the first, and each can be returned to",
  async () => {
    const stack = await stateful();
    const files = Array.from({ length: 12 }, (_, index) => noise(index));
    const values = (edition: number) =>
      Object.fromEntries(
        files.map((text, index) => [`file-${index}`, index % 2 === 0 && index < 2 * edition ? `new ${text}` : text]),
      );
    const size = async () => JSON.stringify(await api("GET", `/api/v1/namespaces/${stack.namespace}/secrets`)).length;
    await ok(stack.with(maps(values(0))).up());
    const first = await size();
    for (let edition = 1; edition <= 5; edition++) await ok(stack.with(maps(values(edition))).up());
    expect((await size()) / first).toBeLessThan(1.5);
    await ok(stack.with().rollback(3));
    expect(
      JSON.stringify(await stack.values()) === JSON.stringify(Object.fromEntries(Object.entries(values(2)).sort())),
    ).toBe(true);
    await ok(stack.with().destroy());
    expect(await stack.stateSecrets()).toEqual([]);
  },
);

test.concurrent(
  "a kill at any write of the state loses no revision, and the next run collects what is unused",
  async () => {
    const stack = await stateful({ keepRevisions: 2 });
    const program = (edition: number) => maps({ shared: noise(0, 110_000), own: noise(edition, 40_000) });
    await ok(stack.with(program(1)).up());
    const isStateWrite = (request: any) => isWrite(request) && request.url.includes("/secrets");
    const moments = [
      (request: any) => request.body.includes('"keelson/state":"chunk"'),
      (request: any) => request.body.includes('"keelson/state":"revision"'),
      (request: any) => request.method === "DELETE" && /-r\d+/.test(request.url),
      (request: any) => request.method === "DELETE" && request.url.includes("-chunk-"),
    ];
    for (const [index, moment] of moments.entries()) {
      const killed = stack.killed(
        (via) => stack.with(program(index + 2), via).up(),
        (request) => isStateWrite(request) && moment(request),
      );
      expect(await killed).toBe(true);
      for (const { number } of (await stack.with().revisions()).revisions.filter((one) => one.ok))
        await ok(stack.with().diff(number, number));
      // Two, so that the next run has a good revision to push out.
      for (const edition of [12, 22]) await ok(stack.with(program(index + edition)).up());
      expect(await chunks(stack)).toEqual(await chunksInUse(stack));
    }
  },
);

test.concurrent(
  "a reader whose revision is collected under it is told so, and not that the state is damaged",
  async () => {
    const stack = await stateful({ keepRevisions: 1 });
    await ok(stack.with(maps({ a: noise(1) })).up());
    const [reading, collected] = [latch(), latch()];
    const { kubeconfig } = await proxy(
      async ({ url }) => void (url.includes("-chunk-") && (reading.open(), await collected)),
    );
    const diff = stack.with(undefined, { kubeconfig }).diff(1);
    await reading;
    await ok(stack.with(maps({ a: noise(2) })).up());
    collected.open();
    expect((await diff).diagnostics).toMatchObject([{ code: "no-revision" }]);
  },
);

test.concurrent(
  "a chunk can't be edited, and one that is deleted is named, and written again by the next revision",
  async () => {
    const stack = await stateful();
    await ok(stack.with(maps({ a: noise(1), z: "1" })).up());
    const {
      chunks: [digest],
    } = JSON.parse(atob((await api("GET", `${stack.headPath}-r1`)).data.head));
    const path = `${stack.headPath}-chunk-${digest}`;
    await expect(api("PATCH", path, { data: { content: "" } })).rejects.toThrow("immutable");
    await api("DELETE", path);
    expect(await failure(stack.with().diff(1))).toContain(`-chunk-${digest} is missing`);
    await ok(stack.with(maps({ a: noise(1), z: "2" })).up());
    expect(changes(await ok(stack.with().diff(1, 2)))).toEqual(["update ConfigMap/z"]);
  },
);

test.concurrent("the names of chunks are keyed, so two stacks with the same content share none", async () => {
  const both = await Promise.all([stateful(), stateful()]);
  for (const stack of both) await ok(stack.with(maps({ a: noise(1, 400_000) })).up());
  const [ours, theirs] = await Promise.all(both.map(chunks));
  expect([ours!.length > 2, ours!.filter((name) => theirs!.includes(name))]).toEqual([true, []]);
});

test("a run that would take the state past its limit is refused before its first dry run", async () => {
  const stack = await stateful();
  const text = "x".repeat(1_000_000);
  const program = maps(Object.fromEntries(Array.from({ length: 505 }, (_, index) => [`file-${index}`, text])));
  const { diagnostics } = await stack.with(program).up();
  expect(stack.events.filter((one) => one.type === "request" && one.url.includes("dryRun"))).toEqual([]);
  expect(diagnostics).toMatchObject([
    { severity: "error", code: "state-size", message: expect.stringContaining("up to 505 MB") },
  ]);
  expect([await stack.values(), await stack.stateSecrets()]).toEqual([{}, []]);
});

// The file was written by the first build with format 2, and stands for what users have. Never regenerate or edit it.
test("the sample of format 2 opens whole, and is returned to", async () => {
  const namespace = await createNamespace("format-2");
  for (const secret of JSON.parse(readFileSync(join(__dirname, "format-2/secrets.json"), "utf8")))
    await api("POST", `/api/v1/namespaces/${namespace}/secrets`, secret);
  const stack = await stateful({ name: "format-2", namespace });
  expect(changes(await ok(stack.with().diff(1, 2)))).toEqual(["update ConfigMap/small"]);
  expect((await ok(stack.with().rollback(1))).outputs).toEqual({ value: "v1" });
  const { large, small } = await stack.values();
  expect([large === Array.from({ length: 30_000 }, (_, line) => `line ${line % 1000}`).join("\n"), small]).toEqual([
    true,
    "v1",
  ]);
});
