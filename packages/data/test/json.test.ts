import fc from "fast-check";
import { parseJson, stringifyJson } from "../src";

test("any document with big integers survives writing and reading", () => {
  const big = fc.bigInt({ min: 2n ** 53n, max: 2n ** 64n }).chain((n) => fc.constantFrom(n, -n));
  const leaf = fc.oneof(
    big,
    big.map((n) => `\\":${n},`),
    fc.string(),
    fc.maxSafeInteger(),
    fc.constant(0.1234567890123456),
  );
  const documents = fc.array(fc.oneof(leaf, fc.dictionary(fc.string(), leaf)));
  fc.assert(
    fc.property(documents, (value) => void expect(parseJson(stringifyJson(value))).toEqual(value)),
    { seed: 1 },
  );
});

test("the largest safe integer stays a number, and __proto__ stays a key", () => {
  const text = '{"__proto__":{"a":9007199254740991,"b":9007199254740993}}';
  expect(Object.entries(parseJson<object>(text))).toEqual([
    ["__proto__", { a: 9007199254740991, b: 9007199254740993n }],
  ]);
  expect(stringifyJson(parseJson(text))).toBe(text);
});
