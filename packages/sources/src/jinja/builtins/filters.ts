import { fail } from "../errors";
import { Stream, Undefined, asText, defined, iterate, truthy, type Arguments, type Value } from "../python/values";
import { attributeReader, ownAttribute } from "./access";
import { extraFilters } from "./extra-filters";
import { listFilters } from "./list-filters";
import { numberFilters } from "./number-filters";
import { find, taking, type Builtin, type Table } from "./signature";
import { applyTest } from "./tests";
import { textFilters } from "./text-filters";

/** The items of a value. Jinja's `select` and `map` take whatever is false, such as none, for an empty list. */
function* itemsOf(value: Value): Generator<Value> {
  if (truthy(value)) yield* iterate(value);
}

function selecting(keep: boolean, byAttribute: boolean): Builtin {
  function* select(value: Value, { positional, named }: Arguments): Generator<Value> {
    const [attribute, test, ...rest] = byAttribute ? positional : [null, ...positional];
    const read = attributeReader(
      attribute === undefined ? fail("the filter needs the name of an attribute.") : attribute,
    );
    for (const item of itemsOf(value)) {
      const subject = read(item);
      // Without a test, a flag that an item lacks is off.
      const passes =
        test === undefined
          ? !(byAttribute && subject instanceof Undefined) && truthy(subject)
          : applyTest(asText(test), subject, { positional: rest, named });
      if (passes === keep) yield item;
    }
  }
  return (value, args) => new Stream(select(value, args));
}

const readerOf = taking("attribute default?", (_: null, attribute, fallback) => attributeReader(attribute, fallback));

function* map(value: Value, args: Arguments): Generator<Value> {
  const [name, ...positional] = args.positional;
  const change =
    name === undefined
      ? readerOf(null, args, "map")
      : (item: Value): Value => applyFilter(asText(name), item, { ...args, positional });
  for (const item of itemsOf(value)) yield change(item);
}

const withDefault: Builtin = taking("default_value? boolean?", (value, fallback = "", ifFalse = false) =>
  value instanceof Undefined || (truthy(ifFalse) && !truthy(value)) ? fallback : value,
);

const filters: Table = {
  ...textFilters,
  ...numberFilters,
  ...listFilters,
  ...extraFilters,
  default: withDefault,
  d: withDefault,
  attr: taking("name", (value, name) => {
    const attribute = ownAttribute(value, asText(name));
    return attribute === undefined ? new Undefined("what attr reads", "For a key of a map, use map[key].") : attribute;
  }),
  map: (value, args) => new Stream(map(value, args)),
  select: selecting(true, false),
  reject: selecting(false, false),
  selectattr: selecting(true, true),
  rejectattr: selecting(false, true),
};

export function isDefault(name: string): boolean {
  return find(filters, name) === withDefault;
}

export function applyFilter(name: string, value: Value, args: Arguments): Value {
  const filter =
    find(filters, name) ??
    fail(
      `the filter ${name} is unknown or not supported. Compute the value in the program, and pass it in templateContext.`,
    );
  return filter(filter === withDefault ? value : defined(value), args, name);
}
