import { reserve } from "../budget";
import { fail } from "../errors";
import { equal, sorted } from "../python/comparison";
import {
  Dict,
  Tuple,
  View,
  asCount,
  hash,
  iterate,
  toList,
  unpack,
  type Arguments,
  type Value,
} from "../python/values";
import { taking, type Table } from "./signature";

function position(items: Value[], sought: Value): number {
  const at = items.findIndex((item) => equal(item, sought));
  return at >= 0 ? at : fail("the item is not in the list. Test with `in` first.");
}

/** The methods of lists, tuples and ranges. */
export const sequenceMethods: Table<Value[]> = {
  count: taking("value", (items, sought) => BigInt(items.filter((item) => equal(item, sought)).length)),
  index: taking("value", (items, sought) => BigInt(position(items, sought))),
};

/** A method that changes its object in place, and gives none. */
function changing<Self>(signature: string, change: (self: Self, ...values: Value[]) => unknown): Table<Self>[string] {
  return taking(signature, (self, ...values) => (change(self, ...values), null));
}

export const listMethods: Table<Value[]> = {
  ...sequenceMethods,
  append: changing("object", (list, item) => list.push(item)),
  extend: changing("iterable", (list, items) => toList(items).forEach((item) => list.push(item))),
  insert: changing("index object", (list, index, item) => (reserve(list.length), list.splice(asCount(index), 0, item))),
  remove: changing("value", (list, item) => (reserve(list.length), list.splice(position(list, item), 1))),
  clear: changing("", (list) => (list.length = 0)),
  reverse: changing("", (list) => (reserve(list.length), list.reverse())),
  sort: (list, args, name) => {
    if (args.positional.length > 0) fail("sort() takes only reverse=. Use the filter sort for more.");
    const sort = changing<Value[]>("reverse?", (_, reverse = false) =>
      sorted(list, (item) => item, reverse).forEach((item, at) => (list[at] = item)),
    );
    return sort(list, args, name);
  },
  copy: taking("", toList),
  pop: taking("index?", (list, index = -1n) => {
    const at = asCount(index);
    if (at >= list.length || at < -list.length) fail("pop() has no item at that index.");
    if (at !== -1) reserve(list.length);
    return list.splice(at, 1)[0] ?? null;
  }),
};

/** Adds what `dict(…)` and `update(…)` take: a map or pairs, and named values. */
export function update(dict: Dict, { positional, named }: Arguments): Dict {
  if (positional.length > 1) fail("a map is made of one map or list of pairs, and of named values.");
  for (const source of positional) {
    for (const pair of source instanceof Dict ? source.pairs() : iterate(source)) {
      const [key = null, value = null] = unpack(pair, 2);
      dict.set(key, value);
    }
  }
  for (const [key, value] of named) dict.set(key, value);
  return dict;
}

export const dictMethods: Table<Dict> = {
  keys: taking("", (dict) => new View(dict, "keys")),
  values: taking("", (dict) => new View(dict, "values")),
  items: taking("", (dict) => new View(dict, "items")),
  get: taking("key default?", (dict, key, fallback = null) => {
    const value = dict.get(key);
    return value === undefined ? fallback : value;
  }),
  setdefault: taking("key default?", (dict, key, fallback = null) => {
    if (dict.get(key) === undefined) dict.set(key, fallback);
    return dict.get(key) ?? null;
  }),
  update: (dict, args) => (update(dict, args), null),
  pop: taking("key default?", (dict, key, fallback?: Value) => {
    const [, value = fallback] = dict.entries.get(hash(key)) ?? [];
    dict.entries.delete(hash(key));
    return value === undefined ? fail("pop() didn't find the key. Give it a default.") : value;
  }),
  popitem: taking("", (dict) => {
    const pair = dict.pairs().at(-1) ?? fail("popitem() needs a map that is not empty.");
    dict.entries.delete(hash(pair[0]));
    return new Tuple(pair);
  }),
  clear: changing("", (dict) => dict.entries.clear()),
  copy: taking("", (dict) => new Dict(dict.pairs())),
};
