import { nested } from "./budget";
import { fail } from "./errors";
import { evaluate } from "./evaluate";
import { Dict, Instance, Tuple, Undefined, type Arguments, type Value } from "./python/values";
import { Scope } from "./scope";
import type { Macro } from "./syntax/tree";

function bind({ name, parameters, body }: Macro, { positional, named }: Arguments, scope: Scope): void {
  const rest = new Map(named);
  const take = (key: string): Value | undefined => {
    const value = rest.get(key);
    rest.delete(key);
    return value;
  };
  const given = parameters.map((parameter, at) => (at < positional.length ? positional[at] : take(parameter.name)));
  const missing = (key: string): Value => new Undefined(key, `Pass it to ${name}, or give it a default.`);
  parameters.forEach((parameter, at) =>
    scope.assign(parameter.name, given[at] === undefined ? missing(parameter.name) : given[at]),
  );

  // A macro takes these three special variables only if its body mentions them.
  const wants = (key: string): boolean => body.frame.reads.has(key) && !scope.variables.has(key);
  const signature = `${name}(${parameters.map((parameter) => parameter.name).join(", ")})`;
  if (wants("caller")) scope.assign("caller", take("caller") ?? new Undefined("caller", `Use ${name} in a call tag.`));
  if (wants("kwargs")) scope.assign("kwargs", new Dict(rest));
  else if (rest.size > 0) fail(`a named argument doesn't fit the macro ${signature}.`);
  if (wants("varargs")) scope.assign("varargs", new Tuple(positional.slice(parameters.length)));
  else if (positional.length > parameters.length) fail(`there are too many arguments for the macro ${signature}.`);

  parameters.forEach(({ name: key, fallback }, at) => {
    if (given[at] === undefined && fallback) scope.assign(key, evaluate(fallback, scope));
  });
}

/** A macro as a value. It sees the variables of the place where it stands, as they are when it is called. */
export function defineMacro(macro: Macro, outer: Scope, render: (scope: Scope) => string): Value {
  return new Instance("macro", undefined, (args) =>
    nested(() => {
      const scope = new Scope(outer, macro.body.frame);
      bind(macro, args, scope);
      return render(scope);
    }),
  );
}
