import { refuse } from "../errors";
import { str } from "../python/repr";
import { Markup, Tuple, unmarked, type Arguments, type Value } from "../python/values";
import type { Builtin } from "./signature";

function marked(result: Value): Value {
  if (typeof result === "string") return new Markup(result);
  if (Array.isArray(result)) return result.map(marked);
  return result instanceof Tuple ? new Tuple(result.items.map(marked)) : result;
}

function refuseMixing(name: string): never {
  return refuse(
    `mixing the result of safe, escape or tojson with other text in ${name}`,
    "Apply that filter last, or use json instead of tojson.",
  );
}

/** Refuses arguments that escaping would change, since versions of Jinja differ in which ones they escape. */
function checkArguments(self: Value, { positional, named }: Arguments, name: string): void {
  const mixes = (arg: Value): boolean => arg instanceof Markup || (self instanceof Markup && /[&<>"']/.test(str(arg)));
  if ([...positional, ...named.values()].some(mixes)) refuseMixing(name);
}

/** A filter or method whose result is marked as safe if its text was. */
export function keepingMark(builtin: Builtin): Builtin {
  return (self, args, name) => {
    checkArguments(self, args, name);
    const result = builtin(unmarked(self), args, name);
    return self instanceof Markup ? marked(result) : result;
  };
}

/** A method of strings, for marked text. */
export function onMarked(method: Builtin<string>): Builtin<Markup> {
  const call = keepingMark((text, args, name) => method(str(text), args, name));
  return (self, args, name) => (name === "join" || name === "format" ? refuseMixing(name) : call(self, args, name));
}
