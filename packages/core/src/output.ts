import { KeelsonError } from "./errors";
import { EXPRESSION, type Evaluated, type Expression, compute, evaluate, expressionOf } from "./evaluation";
import { currentGraph } from "./graph";
import type { Input, Output as OutputType, Unwrap } from "./output-types";
import { sameData } from "./plain-data";
import { processState } from "./process-state";
import { WHOLLY_SECRET, secretsOfMember } from "./secrecy";
import { UNKNOWN, callOnKnownParts, knownProperty } from "./unknown";

function notAValue(use: string): KeelsonError {
  return new KeelsonError(
    `An Output can't be ${use}, because it has no value while the program runs. ` +
      "Build text with interpolate`…${output}…` or jsonStringify(…), or use output.apply((value) => …).",
  );
}

class LazyOutput {
  declare readonly [EXPRESSION]: Expression;

  constructor(expression: Expression) {
    this[EXPRESSION] = expression;
  }

  apply(callback: (value: unknown) => unknown): OutputType<unknown> {
    const graph = currentGraph();
    let last: { input: unknown; result: Promise<unknown> } | undefined;
    const derived = derive(this, (input) => {
      // A plan and an apply often see the same input, and the callback may be costly or have effects.
      if (!last || !sameData(last.input, input)) {
        const call = (): Promise<unknown> => callOnKnownParts(input, callback);
        last = { input, result: processState.context.run({ graph, insideApply: true }, call) };
      }
      return last.result;
    });
    graph.noteCallback(derived, this);
    return derived;
  }

  get(): never {
    throw notAValue("read with get()");
  }

  toString(): never {
    throw notAValue("turned into a string");
  }

  toJSON(): never {
    throw notAValue("turned into JSON");
  }

  [Symbol.toPrimitive](): never {
    throw notAValue("turned into a string or a number");
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return "Output { use apply() to see the value }";
  }
}

const lifting: ProxyHandler<LazyOutput> = {
  get(target, key) {
    if (typeof key === "symbol" || key in target) return Reflect.get(target, key);
    // `await` asks for `then`, and module loaders and test runners probe for markers.
    if (key === "then" || key.startsWith("__") || key === "$$typeof" || key === "asymmetricMatch") return undefined;
    return lazy(async (scope) => {
      const whole = await compute(target[EXPRESSION], scope);
      const value = knownProperty(whole.value, key);
      const secrets = secretsOfMember(whole.secrets, key, value);
      // A property of a resource is an Output itself.
      const inner = expressionOf(value);
      return inner ? taint(await compute(inner, scope), secrets.length > 0) : { value, secrets };
    });
  },
};

function taint(result: Evaluated, secret: boolean): Evaluated {
  return secret ? { value: result.value, secrets: WHOLLY_SECRET } : result;
}

/** Makes an Output from the function that computes it. */
export function lazy<T>(expression: Expression): OutputType<T> {
  return new Proxy(new LazyOutput(expression), lifting) as unknown as OutputType<T>;
}

/** An Output computed from an input. It is wholly secret if any part of the input is. */
export function derive<T>(input: unknown, change: (value: unknown) => unknown): OutputType<T> {
  return lazy(async (scope) => {
    const source = await evaluate(input, scope);
    const result = source.value === UNKNOWN ? source : await evaluate(change(source.value), scope);
    return taint(result, source.secrets.length > 0 || result.secrets.length > 0);
  });
}

/** Turns any input into an Output, unwrapping the promises and Outputs nested in it. */
export function output<T>(value: Input<T>): OutputType<Unwrap<T>>;
export function output<T>(value: Input<T> | undefined): OutputType<Unwrap<T | undefined>>;
export function output(value: unknown): unknown {
  return expressionOf(value) ? value : derive(value, (plain) => plain);
}

/** A value that may depend on deployed resources. It carries its dependencies and its secrecy. */
export type Output<T> = OutputType<T>;

/** Creates and recognises Outputs. */
export const Output = {
  /** The same as `output`. */
  create: output,
  /** True for an Output, also one from another installed copy of Keelson. */
  isInstance<T>(value: unknown): value is OutputType<T> {
    return expressionOf(value) !== undefined;
  },
};
