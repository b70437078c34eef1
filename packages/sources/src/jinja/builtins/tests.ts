import { fail, refuse } from "../errors";
import { comparisons, equal } from "../python/comparison";
import { operators } from "../python/operators";
import { str } from "../python/repr";
import { isLower, isUpper } from "../python/strings";
import {
  Dict,
  Instance,
  Markup,
  Stream,
  Tuple,
  Undefined,
  View,
  defined,
  numeric,
  size,
  truthy,
  unmarked,
  type Arguments,
  type Value,
} from "../python/values";
import { find, taking, type Builtin, type Table } from "./signature";

type Test = Builtin<Value, boolean>;

const plain = (test: (value: Value) => boolean): Test => taking("", test);
const comparing = (symbol: keyof typeof comparisons): Test => taking("other", comparisons[symbol]);
const leaves = (value: Value, divisor: Value, rest: bigint): boolean => equal(operators["%"](value, divisor), rest);

function sameAs(a: Value, b: Value): boolean {
  const shared = typeof a === "boolean" || (typeof a === "bigint" && a >= -5n && a <= 256n);
  const uncertain = a instanceof Tuple ? a !== b && equal(a, b) : typeof a !== "object" && !shared && a === b;
  return uncertain ? refuse("sameas on equal texts, tuples or large numbers", "Use ==.") : a === defined(b);
}

export const tests: Table<Value, boolean> = {
  defined: plain((value) => !(value instanceof Undefined)),
  undefined: plain((value) => value instanceof Undefined),
  none: plain((value) => value === null),
  boolean: plain((value) => typeof value === "boolean"),
  true: plain((value) => value === true),
  false: plain((value) => value === false),
  integer: plain((value) => typeof value === "bigint"),
  float: plain((value) => typeof value === "number"),
  number: plain((value) => numeric(value) !== undefined),
  string: plain((value) => typeof unmarked(value) === "string"),
  mapping: plain((value) => value instanceof Dict),
  sequence: plain((value) => size(value) !== undefined && !(value instanceof View)),
  iterable: plain((value) => size(value) !== undefined || value instanceof Stream),
  callable: plain((value) => value instanceof Undefined || (value instanceof Instance && value.call !== undefined)),
  escaped: plain((value) => value instanceof Markup),
  lower: plain((value) => isLower(str(value))),
  upper: plain((value) => isUpper(str(value))),
  odd: plain((value) => leaves(value, 2n, 1n)),
  even: plain((value) => leaves(value, 2n, 0n)),
  divisibleby: taking("num", (value, divisor) => leaves(value, divisor, 0n)),
  sameas: taking("other", sameAs),
  in: taking("seq", comparisons.in),
  "==": comparing("=="),
  eq: comparing("=="),
  equalto: comparing("=="),
  "!=": comparing("!="),
  ne: comparing("!="),
  "<": comparing("<"),
  lt: comparing("<"),
  lessthan: comparing("<"),
  "<=": comparing("<="),
  le: comparing("<="),
  ">": comparing(">"),
  gt: comparing(">"),
  greaterthan: comparing(">"),
  ">=": comparing(">="),
  ge: comparing(">="),
  // Jinja lacks these three tests.
  null: plain((value) => value === null),
  truthy: plain(truthy),
  falsy: plain((value) => !truthy(value)),
};

export function acceptsUndefined(name: string): boolean {
  return name === "defined" || name === "undefined";
}

export function applyTest(name: string, value: Value, args: Arguments): boolean {
  const test =
    find(tests, name) ??
    fail(`the test ${name} is unknown or not supported. The tests are: ${Object.keys(tests).join(", ")}.`);
  return test(acceptsUndefined(name) ? value : defined(value), args, name);
}
