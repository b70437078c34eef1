import { randomUUID } from "node:crypto";
import { jsYaml } from "./library";
import { resolvePlain } from "./scalars";

// kubectl reads these as text, but other YAML readers, which may get the output first, do not.
const ambiguous = /^(=|<<|\d{4}-\d\d?-\d\d?([Tt ].*)?)$/;

/** One value as YAML that kubectl and helm read back unchanged. */
export function formatYaml(value: unknown): string {
  const { dump, FAILSAFE_SCHEMA, Type } = jsYaml();
  const literal = new Type("literal", {
    kind: "scalar",
    // The writer quotes each string for which this is true.
    resolve: (text: string) => typeof resolvePlain(text) !== "string" || ambiguous.test(text),
    predicate: (member: unknown) => member === null || ["number", "bigint", "boolean"].includes(typeof member),
    represent: (member: unknown) => String(member),
  });
  return dump(value, {
    schema: FAILSAFE_SCHEMA.extend({ implicit: [literal] }),
    replacer: (_key, member: unknown) => (member instanceof Date ? member.toISOString() : member),
    noRefs: true,
    lineWidth: -1,
    quotingType: '"',
  });
}

/** Objects as one YAML stream that kubectl reads back unchanged. */
export async function formatManifests(objects: readonly object[]): Promise<string> {
  return objects.map(formatYaml).join("---\n");
}

/** Like `JSON.parse`, and exact for an integer beyond 2^53, which becomes a `bigint`. */
export function fromJson(text: string): unknown {
  const mark = randomUUID();
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_, part: unknown) =>
    typeof part === "string" && part.startsWith(mark) ? BigInt(part.slice(mark.length)) : part,
  );
}

/** Like `JSON.stringify`, and exact for a `bigint`. */
export function toJson(value: unknown): string {
  const mark = randomUUID();
  const text = JSON.stringify(value, (_, part: unknown) => (typeof part === "bigint" ? `${mark}${part}` : part));
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}
