import { decodeText, matchesWildcard, plural } from "../src";

const TEXT = "größe: 日本 😀\r\n";
const utf16 = () => Buffer.from(`\ufeff${TEXT}`, "utf16le");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a byte order mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16", utf16()],
  ["big-endian UTF-16", utf16().swap16()],
])("a file in %s gives its text", (_, bytes) => {
  expect(decodeText(bytes, { fatal: true })).toBe(TEXT);
});

test("invalid bytes are replaced, or refused on request", () => {
  const latin1 = Buffer.from("größe", "latin1");
  expect(decodeText(latin1)).toBe("gr\ufffd\ufffde");
  expect(() => decodeText(latin1, { fatal: true })).toThrow();
  expect(() => decodeText(utf16().subarray(0, -1), { fatal: true })).toThrow();
});

test.each([
  ["pr-*", "pr-12", false, true],
  ["pr-*", "old-pr-12", false, false],
  ["*-db-**", "shop-db-", false, true],
  ["a.b*", "axb", false, false],
  ["(a|b)*", "a", false, false],
  ["pr-?*", "pr-1", false, false],
  ["pr-?", "pr-1", true, true],
  ["pr-?", "pr-12", true, false],
])("%s against %s, with ? as a wildcard: %s, matches: %s", (pattern, text, anyCharacter, expected) => {
  expect(matchesWildcard(pattern, text, { anyCharacter })).toBe(expected);
});

test("only one thing takes the singular", () => {
  expect([plural(0, "pod"), plural(1, "pod"), plural(2, "class", "classes")]).toEqual(["0 pods", "1 pod", "2 classes"]);
});
