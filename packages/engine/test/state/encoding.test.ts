import { createHmac } from "node:crypto";
import fc from "fast-check";
import { judgeStateSize } from "../../src/features/guards/state-size";
import { jsonSize } from "../../src/manifests/size";
import { canonical, keyedDigest } from "../../src/model/digest";
import { isSameWhenStored } from "../../src/model/entry";
import { MOST_BYTES, decodeDocument, encodeDocument, splitIntoChunks } from "../../src/state/encoding";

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
