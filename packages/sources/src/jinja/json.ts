import { spend, spendOn } from "./budget";
import { fail } from "./errors";
import { HostObject } from "./host";
import { order } from "./python/comparison";
import { floatText } from "./python/float-text";
import { str } from "./python/repr";
import { join, repeat } from "./python/strings";
import {
  Dict,
  Instance,
  Markup,
  NO_ELSE,
  Stream,
  Tuple,
  defined,
  describe,
  toList,
  unmarked,
  type Value,
} from "./python/values";

function quote(text: string, escaped: RegExp): string {
  return JSON.stringify(spendOn(text)).replace(
    escaped,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

interface Style {
  /** The characters that are written as escapes, beside those that JSON demands. */
  escaped: RegExp;
  sortKeys: boolean;
  float: (number: number) => string;
  /** The indentation of each level. Without it, the JSON is on one line. */
  indent?: string | undefined;
}

function write(given: Value, style: Style, depth: number): string {
  const { indent } = style;
  spend();
  const value = given === NO_ELSE ? "" : unmarked(defined(given));
  if (typeof value === "string") return quote(value, style.escaped);
  if (typeof value === "number") {
    if (!Number.isFinite(value)) fail("JSON has no infinity and no NaN.");
    return style.float(value);
  }
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof HostObject) return JSON.stringify(value.object);
  if (value instanceof Instance) fail(`${describe(value)} can't be written as JSON.`);

  const inner = (item: Value): string => write(item, style, depth + 1);
  const enclose = (open: string, parts: string[], close: string): string => {
    if (indent === undefined || parts.length === 0) return open + join(parts, ", ") + close;
    const margin = `\n${repeat(indent, depth)}`;
    return open + margin + indent + join(parts, `,${margin}${indent}`) + margin + close;
  };
  if (!(value instanceof Dict))
    return enclose("[", (value instanceof Stream ? value.peek() : toList(value)).map(inner), "]");
  const pairs = style.sortKeys ? value.pairs().sort(([a], [b]) => order(a, b)) : value.pairs();
  const field = ([key, item]: [Value, Value]): string => {
    if (key instanceof Tuple) fail("a tuple can't be a key in JSON.");
    return `${inner(typeof unmarked(key) === "string" ? key : inner(key))}: ${inner(item)}`;
  };
  return enclose("{", pairs.map(field), "}");
}

const FOR_YAML: Style = {
  escaped: /[\x7f-\x9f\u2028\u2029]/g,
  sortKeys: false,
  float: (number) => (Number.isInteger(number) ? floatText(number) : String(number)),
};

/** JSON on one line, exact for any integer, and with no character that YAML takes for a line end. */
export function json(value: Value): string {
  return write(value, FOR_YAML, 0);
}

/** Jinja's `tojson`: with sorted keys, and in ASCII that is safe in HTML and between single quotes. */
export function htmlSafeJson(value: Value, indent: string | undefined): Markup {
  return new Markup(write(value, { escaped: /[<>&'\x7f-\uffff]/g, sortKeys: true, float: floatText, indent }, 0));
}

/** What `{{ value }}` prints. Where Jinja prints Python's `True`, `None` or `['a']`, it is JSON, which YAML reads. */
export function printed(value: Value): string {
  if (value instanceof HostObject) return String(value.object);
  const plain = typeof value === "string" || typeof value === "number" || value instanceof Markup;
  return plain || value instanceof Instance ? str(value) : value === NO_ELSE ? "" : json(value);
}
