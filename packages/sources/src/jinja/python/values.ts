import { reserve, spend, spendOn } from "../budget";
import { TemplateError, fail } from "../errors";

/** A value as Python has it. An `int` is a `bigint`, a `float` is a `number`, and `None` is `null`. */
export type Value =
  | null
  | boolean
  | bigint
  | number
  | string
  | Value[]
  | Markup
  | Tuple
  | Range
  | Dict
  | View
  | Stream
  | Instance
  | Undefined;

export interface Arguments {
  positional: Value[];
  named: Map<string, Value>;
}

/** Text that went through `safe`, `escape` or `tojson`. */
export class Markup {
  constructor(readonly text: string) {}
}

export class Tuple {
  constructor(
    readonly items: Value[],
    readonly fields: readonly string[] = [],
  ) {}
}

export class Range {
  readonly items: Value[] = [];

  constructor(
    readonly start: bigint,
    readonly stop: bigint,
    readonly step: bigint,
  ) {
    reserve(Math.max(0, Number((stop - start) / step)));
    for (let at = start; step > 0n ? at < stop : at > stop; at += step) this.items.push(at);
    spend(this.items.length);
  }
}

/** Python's dict. It keeps its keys in order, and takes `1`, `1.0` and `true` for one key. */
export class Dict {
  readonly entries = new Map<string, [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    for (const [key, value] of entries) this.set(key, value);
  }

  get(key: Value): Value | undefined {
    return this.entries.get(hash(key))?.[1];
  }

  set(key: Value, value: Value): void {
    spend();
    const id = hash(key);
    this.entries.set(id, [(this.entries.get(id) ?? [key])[0], value]);
  }

  pairs(): [Value, Value][] {
    spend(this.entries.size);
    return [...this.entries.values()];
  }
}

/** What `keys()`, `values()` and `items()` give. It follows changes to its map. */
export class View {
  constructor(
    readonly dict: Dict,
    readonly part: "keys" | "values" | "items",
  ) {}

  *[Symbol.iterator](): Generator<Value> {
    const { entries } = this.dict;
    const { size } = entries;
    for (const [key, value] of entries.values()) {
      yield this.part === "items" ? new Tuple([key, value]) : this.part === "keys" ? key : value;
      if (entries.size !== size) fail("a map changed its size during a loop over it. Loop over `… | list`.");
    }
  }
}

/** A generator, as `select` and `map` give: lazy, always true, and good for one pass. */
export class Stream {
  private used = false;

  constructor(private items: Iterable<Value>) {}

  /**
   * Takes the items, and refuses a second pass. Jinja would go on with what is left, which is mostly nothing, and so
   * drop objects.
   */
  take(): Iterable<Value> {
    if (this.used) fail("the result of a filter such as select or map can be read only once. Add `| list` to it.");
    this.used = true;
    return this.items;
  }

  /** All the items, which stay to be taken. */
  peek(): Value[] {
    const items = [...this.take()];
    this.used = false;
    return (this.items = items);
  }
}

/** A function, a macro, a loop, a namespace or a module. */
export class Instance {
  constructor(
    readonly type: string,
    readonly attribute?: (name: string) => Value | undefined,
    readonly call?: (args: Arguments) => Value,
  ) {}
}

export function callable(call: (args: Arguments) => Value): Instance {
  return new Instance("function", undefined, call);
}

export class Namespace extends Instance {
  constructor(readonly fields: Dict) {
    super("namespace", (name) => fields.get(name));
  }
}

/** An undefined value. It may be passed around, and is an error when it is used. */
export class Undefined {
  constructor(
    readonly name: string,
    private readonly remedy = "Add it to templateContext, or use `| default(…)` or `is defined`.",
  ) {}

  fail(): never {
    throw new TemplateError(`${this.name} is undefined. ${this.remedy}`);
  }
}

/** What `a if b` gives when b is false. It alone may be printed, tested and looped over, as nothing. */
export const NO_ELSE = new Undefined("the value of an `if` without `else`", "Add an `else`.");

export function defined(value: Value): Value {
  return value instanceof Undefined && value !== NO_ELSE ? value.fail() : value;
}

export function unmarked(value: Value): Value {
  return value instanceof Markup ? value.text : value;
}

/** A value's type, for a message. An undefined value fails with its own. */
export function describe(value: Value): string {
  if (value instanceof Undefined) return value.fail();
  if (value === null) return "none";
  if (typeof value === "bigint") return "an integer";
  if (typeof value === "number") return "a float";
  if (typeof value !== "object") return `a ${typeof value}`;
  if (value instanceof Instance) return `a ${value.type}`;
  if (value instanceof Markup) return "the result of safe, escape or tojson";
  if (value instanceof Stream) return "a generator (add `| list`)";
  if (value instanceof View) return `a map's ${value.part} (add \`| list\`)`;
  if (value instanceof Dict) return "a map";
  return value instanceof Tuple ? "a tuple" : value instanceof Range ? "a range" : "a list";
}

export function expected(what: string, value: Value): never {
  return fail(`${what} is needed here, but this is ${describe(value)}. Check the value, or convert it.`);
}

export function hash(given: Value): string {
  const key = unmarked(given);
  if (typeof key === "string") return `"${spendOn(key)}`;
  if (key === null) return "none";
  if (typeof key === "number" && !Number.isInteger(key)) return String(key);
  if (typeof key !== "object") return String(BigInt(key));
  if (key instanceof Tuple) return spendOn(JSON.stringify(key.items.map(hash)));
  return expected("a string, a number or a tuple", key);
}

/** A value as a number, if it is one. Python takes booleans for the integers 0 and 1. */
export function numeric(value: Value): bigint | number | undefined {
  if (typeof value === "boolean") return BigInt(value);
  return typeof value === "bigint" || typeof value === "number" ? value : undefined;
}

export function asInteger(value: Value): bigint {
  const number = numeric(value);
  return typeof number === "bigint" ? number : expected("an integer", value);
}

export function asCount(value: Value): number {
  return Number(asInteger(value));
}

export function asText(value: Value): string {
  const text = unmarked(value);
  return typeof text === "string" ? spendOn(text) : expected("a string", value);
}

export function asDict(value: Value): Dict {
  return value instanceof Dict ? value : expected("a map", value);
}

/** The items of a list, a tuple or a range. */
export function indexed(value: Value): Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Tuple || value instanceof Range ? value.items : undefined;
}

/** A text by code points, which is how Python counts. */
export function characters(text: string): string | string[] {
  if (!/[\ud800-\udfff]/.test(spendOn(text))) return text;
  spend(text.length / 4);
  return [...text];
}

export function size(given: Value): number | undefined {
  const value = unmarked(given);
  if (typeof value === "string") return characters(value).length;
  if (value instanceof View) return value.dict.entries.size;
  if (value instanceof Dict) return value.entries.size;
  return value === NO_ELSE ? 0 : indexed(value)?.length;
}

export function truthy(given: Value): boolean {
  const value = unmarked(defined(given));
  if (typeof value === "number") return value !== 0;
  return typeof value !== "object" || value === null ? Boolean(value) : size(value) !== 0;
}

export function* iterate(given: Value): Generator<Value> {
  const value = unmarked(given);
  let items: Iterable<Value>;
  if (typeof value === "string" || value instanceof View) items = value;
  else if (value instanceof Dict) items = new View(value, "keys");
  else if (value instanceof Stream) items = value.take();
  else items = value === NO_ELSE ? [] : (indexed(value) ?? expected("a list, a map or a string", value));
  for (const item of items) {
    spend();
    yield item;
  }
}

export function toList(value: Value): Value[] {
  return [...iterate(value)];
}

export function unpack(value: Value, count: number): Value[] {
  const items = toList(value);
  return items.length === count ? items : fail(`${count} values are needed to unpack, but there are ${items.length}.`);
}
