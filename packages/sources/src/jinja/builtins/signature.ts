import { fail } from "../errors";
import type { Arguments, Value } from "../python/values";

/** A filter, a test or a method. `name` is what the template called it. */
export type Builtin<Self = Value, Result = Value> = (self: Self, args: Arguments, name: string) => Result;

export type Table<Self = Value, Result = Value> = Record<string, Builtin<Self, Result>>;

/**
 * Matches arguments to parameters, by position or by name.
 * @param signature Python's names, with a `?` after those that have a default: `"old new count?"`.
 */
export function taking<Self = Value, Result = Value>(
  signature: string,
  body: (self: Self, ...values: Value[]) => Result,
): Builtin<Self, Result> {
  const parameters = signature.split(" ").filter(Boolean);
  const names = parameters.map((parameter) => parameter.replace("?", ""));
  return (self, { positional, named }, name) => {
    const values = names.map((parameter, at) => (at < positional.length ? positional[at] : named.get(parameter)));
    const fits =
      positional.length <= names.length &&
      [...named.keys()].every((key) => names.indexOf(key) >= positional.length) &&
      parameters.every((parameter, at) => parameter.endsWith("?") || values[at] !== undefined);
    if (!fits) fail(`the arguments don't fit ${name}(${parameters.join(", ")}).`);
    // Missing arguments get the body's defaults.
    return body(self, ...(values as Value[]));
  };
}

export function find<T>(table: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
