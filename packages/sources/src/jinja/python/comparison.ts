import { spend, spendOn } from "../budget";
import { fail, refuse } from "../errors";
import {
  Dict,
  Range,
  Tuple,
  View,
  asText,
  defined,
  describe,
  indexed,
  iterate,
  numeric,
  truthy,
  unmarked,
  type Value,
} from "./values";

/** The items of two sequences of one type. */
function alike(a: Value, b: Value): [Value[], Value[]] | undefined {
  const [left, right] = [indexed(a), indexed(b)];
  const same = a instanceof Tuple === b instanceof Tuple && a instanceof Range === b instanceof Range;
  return left && right && same ? [left, right] : undefined;
}

export function equal(left: Value, right: Value): boolean {
  spend();
  const [a, b] = [unmarked(defined(left)), unmarked(defined(right))];
  if (typeof a === "string") return spendOn(a) === b;
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (a === b) return true;
  if (a instanceof View && b instanceof View)
    refuse("comparing the keys or values of two maps", "Add `| sort` to both.");
  if (a instanceof Dict && b instanceof Dict) {
    const matches = ([key, value]: [Value, Value]): boolean => {
      const other = b.get(key);
      return other !== undefined && equal(value, other);
    };
    return a.entries.size === b.entries.size && a.pairs().every(matches);
  }
  const [first, second] = alike(a, b) ?? [];
  return !!first && first.length === second?.length && first.every((item, at) => equal(item, second[at] ?? null));
}

/**
 * Compares two values. The result is negative if the first comes first, positive if the second does, and NaN if one is
 * NaN.
 */
export function order(left: Value, right: Value): number {
  spend();
  const [a, b] = [unmarked(left), unmarked(right)];
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : x >= y ? 0 : NaN;
  if (typeof a === "string" && typeof b === "string") {
    let at = 0;
    for (const { length } = spendOn(a); at < length && a[at] === b[at];) at++;
    return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
  }
  const [first, second] = (a instanceof Range ? undefined : alike(a, b)) ?? [];
  if (!first || !second)
    return fail(`${describe(a)} and ${describe(b)} have no order. Convert one, as with \`| int\`.`);
  for (const [at, item] of first.entries()) {
    const other = second[at];
    if (other !== undefined && !equal(item, other)) return order(item, other);
  }
  return first.length - second.length;
}

export function sorted(items: Value[], key: (item: Value) => Value, reverse: Value): Value[] {
  const direction = truthy(reverse) ? -1 : 1;
  const compare = (a: Value, b: Value): number => {
    const result = order(a, b);
    return Number.isNaN(result) ? refuse("sorting NaN") : result;
  };
  return items
    .map((item) => ({ item, key: key(item) }))
    .sort((a, b) => direction * compare(a.key, b.key))
    .map(({ item }) => item);
}

export function contains(container: Value, item: Value): boolean {
  if (typeof unmarked(container) === "string") return asText(container).includes(asText(item));
  if (container instanceof Dict) return container.get(item) !== undefined;
  if (container instanceof View && container.part === "keys") return contains(container.dict, item);
  for (const candidate of iterate(container)) if (equal(candidate, item)) return true;
  return false;
}

export const comparisons = {
  "==": equal,
  "!=": (a, b) => !equal(a, b),
  "<": (a, b) => order(a, b) < 0,
  "<=": (a, b) => order(a, b) <= 0,
  ">": (a, b) => order(a, b) > 0,
  ">=": (a, b) => order(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
} satisfies Record<string, (a: Value, b: Value) => boolean>;
