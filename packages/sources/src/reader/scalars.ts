import { jsYaml } from "./library";

/** A scalar as kubectl types it. Integers are all `bigint` here, so that `1` and `1.0` stay apart as keys. */
export type Typed = string | boolean | null | bigint | number;

const spellings: [Typed, string][] = [
  [true, "y Y yes Yes YES on On ON true True TRUE"],
  [false, "n N no No NO off Off OFF false False FALSE"],
  [null, " ~ null Null NULL"],
  [NaN, ".nan .NaN .NAN"],
  [Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"],
  [-Infinity, "-.inf -.Inf -.INF"],
];
const words = new Map(spellings.flatMap(([value, list]) => list.split(" ").map((word) => [word, value] as const)));

const integer = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
// After a leading dot, an underscore counts only between two digits.
const fraction = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = integer.exec(text.replace(/^0b([-+])(?=[01]+$)/, "$10b")) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  return fitsInt64(value) || (sign === "" && size < 2n ** 64n) ? value : undefined;
}

/** What an unquoted scalar means to kubectl: YAML 1.1 without sexagesimals and dates, plus Go's number literals. */
export function resolvePlain(text: string): Typed {
  const word = text.length <= 5 ? words.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text) || (text.startsWith(".") && !fraction.test(text))) return text;
  const digits = text.replaceAll("_", "");
  return parseInteger(digits) ?? (float.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text);
}

/** The JSON value that kubectl sends: exact within 64 signed bits, and a `bigint` only where a number can't be. */
export function asValue(typed: Typed): Typed {
  if (typeof typed !== "bigint" && typeof typed !== "number") return typed;
  const number = Number(typed);
  if (Number.isSafeInteger(number)) return number || 0;
  if (!Number.isInteger(number) || Math.abs(number) >= 1e21) return number;
  const exact = BigInt(String(typed));
  return fitsInt64(exact) ? exact : number;
}

/** The text that kubectl makes of a key. It prints a float in Go's shortest form for 32 bits. */
export function asKey(typed: Exclude<Typed, null>): string {
  if (typeof typed !== "number") return String(typed);
  const single = Math.fround(typed);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? ".nan" : single > 0 ? ".inf" : "-.inf";
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  const shortest = Number(single.toPrecision(digits));
  if (shortest === 0) return Object.is(single, -0) ? "-0" : "0";
  const plain = Math.abs(shortest) >= 1e-4 && Math.abs(shortest) < 1e6;
  return plain ? String(shortest) : shortest.toExponential().replace(/([-+])(\d)$/, "$10$2");
}

/** What an unquoted scalar means in YAML 1.2's core schema, in which `yes` and `on` are text. */
export function resolveCore(text: string): Typed {
  // Only these characters occur in a number, a boolean or a null, and none of them gives YAML a structure.
  return /^([-+]?[\w.][\w.+-]*|~)$/.test(text) && !text.startsWith("...")
    ? (jsYaml().load(text, { schema: jsYaml().CORE_SCHEMA }) as Typed)
    : text;
}

const TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(\.\d*[1-9])?\.?0*Z?)?$/;

/** What an unquoted scalar means in Pulumi's config: numbers as in Go, `yes` as text, and a date as Go prints a time. */
export function resolvePulumi(text: string): Typed {
  const [, year, ...rest] = TIME.exec(text) ?? [];
  const [month, day, hour, minute, second] = rest.map((part = "0") => part.padStart(2, "0"));
  if (year) return `${year}-${month}-${day} ${hour}:${minute}:${second}${rest[5] ?? ""} +0000 UTC`;
  const typed = resolvePlain(text);
  return typeof typed === "boolean" && !/^(true|false)$/i.test(text) ? text : typed;
}
