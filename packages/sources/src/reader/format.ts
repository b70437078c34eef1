import { jsYaml } from "./library";
import { resolvePlain } from "./scalars";

// kubectl reads these scalars as text, but other YAML readers, which may get the output first, do not.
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
