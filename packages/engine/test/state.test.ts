import { createHmac } from "node:crypto";
import fc from "fast-check";
import { judgeStateSize } from "../src/checks/state-size";
import { compactAnswer } from "../src/manifests/compact";
import { buildManifest, editMark } from "../src/manifests/manifest";
import { jsonSize } from "../src/manifests/size";
import { canonical, keyedDigest } from "../src/model/digest";
import { isSameWhenStored } from "../src/model/entry";
import { flatMapInBatches, startInBatches } from "../src/session/pacing";
import { MOST_BYTES, decodeDocument, encodeDocument, splitIntoChunks } from "../src/state/encoding";

const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)) });

test("a digest is HMAC-SHA-256 of the canonical text, for any key and length, as stacks have stored it", () => {
  const check = (key: string, value: unknown) =>
    expect(keyedDigest(key)(value)).toBe(
      createHmac("sha256", key).update(canonical(value)).digest("base64url").slice(0, 22),
    );
  fc.assert(fc.property(fc.string({ unit: "binary", maxLength: 100, size: "max" }), fc.jsonValue(), check), {
    seed: 19,
  });
  for (const length of [21_842, 21_843, 21_844, 70_000]) check("key", "€".repeat(length));
  fc.assert(
    fc.property(anyText, (text) => canonical(text) === JSON.stringify(text)),
    { seed: 19, numRuns: 500 },
  );
  expect(canonical({ b: [1, null], a: { 10: "\n", 9: true }, c: undefined })).toBe(
    '{"a":{"10":"\\n","9":true,},"b":[1,null],}',
  );
});

test("a document comes back as it was, also one of format 1, which is a single line", () => {
  const property = fc.property(
    fc.array(fc.oneof(anyText, fc.record({ big: fc.constant(2n ** 63n) }, { noNullPrototype: true }))),
    anyText,
    (nodes, other) => {
      for (const list of ["nodes", undefined])
        expect(decodeDocument(Buffer.concat([...encodeDocument({ nodes, other }, list)]), "nodes")).toEqual({
          nodes,
          other,
        });
    },
  );
  fc.assert(property, { seed: 19 });
});

describe("chunks", () => {
  const nodes = Array.from({ length: 20_000 }, (_, index) => ({
    name: `app-${index}`,
    text: "the same for all ".repeat(6),
  }));
  const chunksOf = (list: object[]) => [...splitIntoChunks(encodeDocument({ list }, "list"), 2 ** 15)].map(String);
  const before = chunksOf(nodes);

  test.each([
    ["a change", nodes.with(9_000, { name: "other", text: "" })],
    ["an insertion at the start", [{ name: "first" }, ...nodes]],
    ["a removal", nodes.toSpliced(15_000, 50)],
  ])("%s leaves all but one or two as they were, though the content repeats itself", (_, changed) => {
    const after = chunksOf(changed);
    expect(decodeDocument<any>(Buffer.from(after.join("")), "list").list.length).toBe(changed.length);
    expect(before.length).toBeGreaterThan(25);
    expect([1, 2]).toContain(after.filter((chunk) => !before.includes(chunk)).length);
  });

  test("fit a Secret even where there is no place to cut", () => {
    const sizes = chunksOf([{ text: "x".repeat(2_000_000) }]).map(({ length }) => length);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(MOST_BYTES);
  });
});

test.each([
  [{ stored: 90, freed: 0, added: 10 }, true, undefined],
  [{ stored: 90, freed: 0, added: 11 }, true, "warning"],
  [{ stored: 400, freed: 0, added: 101 }, true, "error"],
  [{ stored: 400, freed: 50, added: 101 }, true, "warning"],
  [{ stored: 900, freed: 0, added: 0 }, true, "warning"],
  [{ stored: 900, freed: 0, added: 1 }, false, "warning"],
])("a state of %j MB, in a run that may be refused: %s, gets: %s", ({ stored, freed, added }, mayRefuse, severity) => {
  expect(judgeStateSize({ stored: stored * 1e6, freed: freed * 1e6, added: added * 1e6 }, mayRefuse)[0]?.severity).toBe(
    severity,
  );
});

test("the estimate of a size is near that of the JSON", () => {
  const value = { kind: "ConfigMap", data: { a: "x".repeat(500), b: "" }, list: [1234, true, null], none: undefined };
  expect(jsonSize(value) / JSON.stringify(value).length).toBeCloseTo(1, 1);
});

test.each([
  [{ a: 1, b: undefined }, { a: 1 }, true],
  [{ a: [{}] }, { a: [{ b: undefined }] }, true],
  [{ a: 1 }, { a: 1, b: 2 }, false],
  [{ a: null }, {}, false],
  [{ a: [] }, { a: {} }, false],
  [{}, { constructor: "x" }, false],
])("%j and %j are stored alike: %s", (a, b, same) => {
  expect([isSameWhenStored(a, b), isSameWhenStored(b, a)]).toEqual([same, same]);
});

test("work in batches may wait for a later batch, and a failure stops nothing", async () => {
  let open!: () => void;
  const last = new Promise<void>((resolve) => (open = resolve));
  const start = async (item: number) => (item === 999 ? open() : item % 400 === 0 ? Promise.reject(item) : last);
  expect(await startInBatches([...Array(1000).keys()], start)).toEqual([0, 400, 800]);
});

test("results of work in batches come in the order of the items, and a failure is not passed over", async () => {
  const items = [...Array(250).keys()];
  const late = (item: number) =>
    new Promise<number[]>((resolve) => setTimeout(resolve, item < 5 ? 20 : 0, [item, -item]));
  expect(await flatMapInBatches(items, late)).toEqual(items.flatMap((item) => [item, -item]));
  await expect(flatMapInBatches(items, async (item) => (item === 200 ? Promise.reject(item) : []))).rejects.toBe(200);
});

test("a manifest that shares its parts with the arguments is the one that a copy gives, and leaves them as they were", () => {
  const identity = { cluster: "home", apiVersion: "example.com/v1", kind: "Thing", name: "a", namespace: "b" };
  const property = fc.property(fc.jsonValue(), (spec) => {
    const inputs = { metadata: { uid: "1", labels: { "keelson/stack": "other", own: "1" } }, spec };
    const before = JSON.stringify(inputs);
    // A field without a value is not JSON, so then all is copied.
    const copied = buildManifest({ identity }, { ...inputs, none: undefined });
    expect(JSON.stringify(buildManifest({ identity }, inputs))).toBe(JSON.stringify(copied));
    expect(JSON.stringify(inputs)).toBe(before);
  });
  fc.assert(property, { seed: 19 });
});

test("an answer that is kept loses only its managedFields, and shares what repeats the manifest", () => {
  const manifest = { apiVersion: "v1", kind: "Service", metadata: { name: "a", labels: { b: "c" } }, spec: { d: 1 } };
  const answer = JSON.parse(JSON.stringify({ ...manifest, spec: { d: 1, type: "ClusterIP" } }));
  const kept = compactAnswer({ ...answer, metadata: { ...answer.metadata, managedFields: [] } }, manifest);
  expect(kept).toEqual(answer);
  expect(kept.metadata.labels).toBe(manifest.metadata.labels);
});

test("an answer that is kept counts as unedited, though the server has sorted its labels", () => {
  const manifest = { apiVersion: "v1", kind: "Service", metadata: { name: "a", labels: { z: "1", a: "2" } } };
  const answer = (labels: Record<string, string>) => ({ ...manifest, metadata: { name: "a", generation: 1, labels } });
  const kept = compactAnswer(answer({ a: "2", z: "1" }), manifest);
  expect(editMark(kept)).toBe(editMark(answer({ a: "2", z: "1" })));
  expect(editMark(kept)).not.toBe(editMark(answer({ a: "2", z: "3" })));
});
