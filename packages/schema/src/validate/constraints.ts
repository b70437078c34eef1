import { Script, createContext } from "node:vm";
import { plural } from "@keelson/data";
import { dig, isObject, textAt } from "../json";

/** What Go's regular expressions read otherwise than JavaScript's do. */
const GO_ONLY = /\[:|\(\?[^:]|\\[AzQCpP]|\\x\{|\[\^?\]/;

let matcher: { script: Script; context: object } | undefined;

/** Whether a text surely fails a CRD's pattern. The server has the last word where the two engines may differ. */
function failsPattern(text: string, pattern: string): boolean {
  if (GO_ONLY.test(pattern) || /[^ -~]/.test(text)) return false;
  try {
    // Go takes linear time, where JavaScript may backtrack without end.
    matcher ??= { script: new Script("!new RegExp(pattern).test(text)"), context: createContext() };
    return matcher.script.runInContext(Object.assign(matcher.context, { pattern, text }), { timeout: 200 }) as boolean;
  } catch {
    return false;
  }
}

function outOfRange(size: number, schema: unknown, [least, most]: [string, string], unit?: string): string | undefined {
  const [low, high] = [least, most].map((keyword) => Number(dig(schema, keyword) ?? NaN)) as [number, number];
  const [isAbove, isBelow] = ["exclusiveMinimum", "exclusiveMaximum"].map(
    (keyword) => !unit && dig(schema, keyword) === true,
  );
  const must = (relation: string, bound: number): string =>
    unit ? `must have ${relation} ${plural(bound, unit)}.` : `must be ${relation} ${bound}.`;
  if (size < low || (isAbove && size === low)) return must(isAbove ? "above" : "at least", low);
  return size > high || (isBelow && size === high) ? must(isBelow ? "below" : "at most", high) : undefined;
}

/** Which of a CRD's bounds or patterns a value breaks, as the rest of a sentence that starts with its path. */
export function constraintProblem(value: unknown, schema: unknown): string | undefined {
  if (typeof value === "number" || typeof value === "bigint")
    return outOfRange(Number(value), schema, ["minimum", "maximum"]);
  if (Array.isArray(value)) return outOfRange(value.length, schema, ["minItems", "maxItems"], "item");
  // Defaults may add fields, so only the upper bound is certain.
  if (isObject(value))
    return outOfRange(Object.values(value).filter((one) => one != null).length, schema, ["", "maxProperties"], "field");
  if (typeof value !== "string") return undefined;
  const pattern = textAt(schema, "pattern");
  return (
    outOfRange([...value].length, schema, ["minLength", "maxLength"], "character") ??
    (pattern && failsPattern(value, pattern) ? `must match ${pattern}.` : undefined)
  );
}
