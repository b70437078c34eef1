/**
 * Matches JSON that may hold an integer beyond 2^53. The leading digits are spelt out so that the search can skip
 * ahead.
 */
const MAY_HOLD_BIG_INTEGER = /\d\d\d\d\d\d\d\d\d{8}(?<=(?:^|[:,[])\s*-?\d{16})/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?[1-9]\d{15,}$/;

/** A prefix that no document can be expected to hold, under which big integers travel as strings. */
function freshMarker(): string {
  return `bigint-${crypto.randomUUID()}:`;
}

/** `JSON.parse`, except that an integer beyond 2^53 becomes an exact `bigint`. */
export function parseJson<T = unknown>(text: string): T {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return JSON.parse(text) as T;
  const marker = freshMarker();
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    LONG_INTEGER.test(token) && !Number.isSafeInteger(Number(token)) ? `"${marker}${token}"` : token,
  );
  if (marked.length === text.length) return JSON.parse(text) as T;
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(marker) ? BigInt(value.slice(marker.length)) : value,
  ) as T;
}

/** `JSON.stringify`, except that a `bigint` is written as an exact integer. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // Any fault other than a bigint is thrown again below.
    const marker = freshMarker();
    const replacer = (_key: string, item: unknown): unknown => (typeof item === "bigint" ? marker + item : item);
    return JSON.stringify(value, replacer, indent).replace(new RegExp(`"${marker}(-?\\d+)"`, "g"), "$1");
  }
}
