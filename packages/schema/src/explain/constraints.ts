import { listAt } from "@keelson/data";
import { dig, textAt } from "../json";
import type { Shape } from "../shape";

const KEYWORDS = [
  ...["pattern", "format", "minimum", "maximum", "multipleOf", "minLength", "maxLength"],
  ...["minItems", "maxItems", "minProperties", "maxProperties"],
];

/** The bounds, patterns and rules that a CRD gives a value and its items, each as `keyword: value`. */
export function describeConstraints(shape: Shape): string[] {
  const { constraints: schema } = shape;
  const own = KEYWORDS.flatMap((keyword) => {
    const value = dig(schema, keyword);
    // The type tells these formats already.
    if (value == null || (keyword === "format" && /^(int32|int64|date-time)$/.test(String(value)))) return [];
    const isExclusive = dig(schema, `exclusive${keyword[0]!.toUpperCase()}${keyword.slice(1)}`) === true;
    return `${keyword}: ${String(value)}${isExclusive ? " (exclusive)" : ""}`;
  });
  const rules = listAt(schema, "x-kubernetes-validations").map(
    (one) => `rule: ${textAt(one, "message") ?? textAt(one, "rule")}`,
  );
  const inner = shape.type === "list" || shape.type === "map" ? describeConstraints(shape.item) : [];
  return [...own, ...rules, ...inner.map((text) => `each item's ${text}`)];
}
