import { spendOn } from "../budget";
import { refuse } from "../errors";
import {
  Dict,
  Instance,
  Markup,
  Range,
  Tuple,
  Undefined,
  callable,
  characters,
  defined,
  describe,
  indexed,
  numeric,
  size,
  unmarked,
  type Value,
} from "../python/values";
import { dictMethods, listMethods, sequenceMethods } from "./collection-methods";
import { onMarked } from "./marked-text";
import { find, type Table } from "./signature";
import { stringMethods } from "./string-methods";

/** Python's attributes that are not implemented. Calling them undefined would be a wrong answer. */
const UNSUPPORTED = {
  string: /^(casefold|encode|expandtabs|format_map|isidentifier|isprintable|istitle|maketrans|translate)$/,
  markup: /^(escape|unescape|striptags)$/,
  number: /^(real|imag|numerator|denominator|conjugate|as_integer_ratio|is_integer|bit_\w+|(to|from)_bytes|hex)$/,
  special: /^__(?!proto__)\w+__$/,
};

function method<Self>(table: Table<Self>, self: Self, name: string): Value | undefined {
  const body = find(table, name);
  return body && callable((args) => body(typeof self === "string" ? (spendOn(self) as Self) : self, args, name));
}

/** Python's `getattr`: never a key of a map. */
export function ownAttribute(value: Value, name: string): Value | undefined {
  if (value instanceof Undefined) value.fail();
  const unsupported = (): never => refuse(`this attribute of ${describe(value)}`);
  if (value instanceof Dict) {
    const special = UNSUPPORTED.special.test(name) && value.get(name) === undefined;
    return special || name === "fromkeys" ? unsupported() : method(dictMethods, value, name);
  }
  if (UNSUPPORTED.special.test(name)) unsupported();
  if (value instanceof Instance) return (value.attribute ?? unsupported)(name);
  if (value instanceof Markup) {
    if (UNSUPPORTED.string.test(name) || UNSUPPORTED.markup.test(name)) unsupported();
    const body = find(stringMethods, name);
    return body && callable((args) => onMarked(body)(value, args, name));
  }
  if (typeof value === "string")
    return UNSUPPORTED.string.test(name) ? unsupported() : method(stringMethods, value, name);
  if (Array.isArray(value)) return method(listMethods, value, name);
  if (value instanceof Tuple && value.fields.includes(name)) return value.items[value.fields.indexOf(name)];
  if (value instanceof Range && (name === "start" || name === "stop" || name === "step")) return value[name];
  if (value instanceof Tuple || value instanceof Range) return method(sequenceMethods, value.items, name);
  return numeric(value) !== undefined && UNSUPPORTED.number.test(name) ? unsupported() : undefined;
}

function ownItem(value: Value, key: Value): Value | undefined {
  if (value instanceof Undefined) value.fail();
  if (value instanceof Dict) return Array.isArray(key) || key instanceof Dict ? undefined : value.get(key);
  const index = numeric(defined(key));
  if (typeof index !== "bigint") return undefined;
  const text = unmarked(value);
  const item = (typeof text === "string" ? characters(text) : indexed(value))?.at(Number(index));
  return value instanceof Markup && typeof item === "string" ? new Markup(item) : item;
}

/** `value.name`: the attribute, or else the item. */
export function getAttribute(value: Value, name: string): Value | undefined {
  const attribute = ownAttribute(value, name);
  return attribute === undefined ? ownItem(value, name) : attribute;
}

/** `value[key]`: the item, or else the attribute. */
export function getItem(value: Value, key: Value): Value | undefined {
  const [item, name] = [ownItem(value, key), unmarked(key)];
  return item === undefined && typeof name === "string" ? ownAttribute(value, name) : item;
}

const OTHER_NAMES: Record<string, string> = {
  iteritems: "items",
  iterkeys: "keys",
  itervalues: "values",
  push: "append",
  toUpperCase: "upper",
  toLowerCase: "lower",
  startsWith: "startswith",
  endsWith: "endswith",
  trim: "strip",
};

/** An attribute that only Python 2 or JavaScript has. It is used only where Jinja would fail. */
export function foreignAttribute(value: Value, name: string): Value | undefined {
  if (value instanceof Dict && name === "has_key")
    return callable(({ positional: [key = null] }) => value.get(key) !== undefined);
  const length = name === "length" && !(value instanceof Dict) ? size(value) : undefined;
  if (length !== undefined) return BigInt(length);
  const other = value instanceof Instance ? undefined : find(OTHER_NAMES, name);
  return other === undefined ? undefined : ownAttribute(value, other);
}

/** Reads what a filter's `attribute` names: `"a.b"`, `"ports.0"` or an index. */
export function attributeReader(attribute: Value, fallback: Value = null): (item: Value) => Value {
  const text = unmarked(attribute);
  const path =
    typeof text === "string"
      ? text.split(".").map((part) => (/^\d+$/.test(part) ? BigInt(part) : part))
      : text === null
        ? []
        : [text];
  const missing = new Undefined(
    "the attribute that the filter reads from an item",
    "Give it to every item, or leave the others out first with `selectattr(…, 'defined')`.",
  );
  return (item) =>
    path.reduce<Value>((value, key) => {
      const found = getItem(value, key);
      return found !== undefined ? found : (fallback ?? missing);
    }, item);
}
