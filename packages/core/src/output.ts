import { isRecord } from "@keelson/data";
import { KeelsonError } from "./errors";
import { EXPRESSION, type Expression, compute, evaluate, outputExpression } from "./evaluation";
import { callbackRunner, registerCallback } from "./callbacks";
import { type Graph, currentGraph } from "./graph";
import { thrownOnSecret } from "./masking/callback-errors";
import type { ApplyOptions, Input, Output as OutputType, Unwrap } from "./output-types";
import { processState } from "./process-state";
import { type Evaluated, WHOLLY_SECRET, secretParts, secretsOfMember } from "./secrecy";
import { snapshot } from "./snapshot";
import { UNKNOWN, knownProperty } from "./unknown";
import { UnusableValue } from "./unusable-value";

function notAValue(use: string): KeelsonError {
  return new KeelsonError(
    `An Output can't be ${use}, because it has no value while the program runs. ` +
      "Build text with interpolate`…${output}…` or jsonStringify(…), or use output.apply((value) => …).",
  );
}

const AS_RETURNED: unique symbol = Symbol.for("keelson.output.as-returned");

/** How an `apply` sees an Output: what an earlier callback returned still holds its Outputs, as its type says. */
function asReturned(value: unknown): Expression | undefined {
  const expression = outputExpression(value);
  return expression && ((value as LazyOutput)[AS_RETURNED] ?? expression);
}

class LazyOutput {
  declare readonly [EXPRESSION]: Expression;
  declare readonly [AS_RETURNED]: Expression | undefined;

  constructor(expression: Expression, returned?: Expression) {
    this[EXPRESSION] = expression;
    this[AS_RETURNED] = returned;
  }

  apply(callback: (value: unknown) => unknown, options?: ApplyOptions): unknown {
    if (typeof callback !== "function") throw new KeelsonError("apply takes a function: output.apply((value) => …).");
    const returned: Expression = async (scope) => {
      const source = await compute(asReturned(this)!, scope);
      const value = await call(source).catch((error: unknown) => failedOn(source, error));
      const inner = asReturned(value);
      const result = inner ? await compute(inner, scope) : { value, secrets: [] };
      return secretIfAny(result, source);
    };
    const unwrapped: Expression = async (scope) => {
      const source = await compute(returned, scope);
      return secretIfAny(await evaluate(source.value, scope), source);
    };
    const derived = new Proxy(new LazyOutput(unwrapped, returned), lifting);
    const call = callbackRunner(registerCallback(derived, this, callback, options?.declares), callback);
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
    // Pulumi's tests await an Output through this method, which its types hide.
    const mocked = key === "promise" && (processState.ambient as Graph | undefined)?.mocked;
    if (mocked) return async () => (await mocked.evaluate(target)).value;
    return lazy(async (scope) => {
      const whole = await compute(target[EXPRESSION], scope);
      const value = knownProperty(whole.value, key);
      const secrets = secretsOfMember(whole.secrets, key, value);
      if (isRecord(whole.value) || Array.isArray(whole.value)) return { value, secrets };
      // A property of a resource is an Output itself, and that of a component may hold some.
      const inner = await evaluate(value, scope);
      return secrets.length > 0 ? { value: inner.value, secrets: WHOLLY_SECRET } : inner;
    });
  },
};

/**
 * Handles a callback's failure, whose message may quote its input. If that input may be a stand-in, the result is
 * unknown.
 */
function failedOn(input: Evaluated, error: unknown): typeof UNKNOWN {
  if (input.secrets.length === 0 || error instanceof UnusableValue) throw error;
  const graph = currentGraph();
  if (graph.standIns.length > 0 && graph.settings.standIns === "secrets") return UNKNOWN;
  throw thrownOnSecret(error, secretParts(input));
}

function changed(source: Evaluated, change: (value: unknown) => unknown): unknown {
  try {
    return change(source.value);
  } catch (error) {
    return failedOn(source, error);
  }
}

/**
 * Marks a callback's whole result as secret if it had or returned any secret, since the secret may be anywhere in it.
 */
function secretIfAny(result: Evaluated, source: Evaluated): Evaluated {
  return result.secrets.length + source.secrets.length > 0 ? { value: result.value, secrets: WHOLLY_SECRET } : result;
}

/** Makes an Output from the function that computes it. */
export function lazy<T>(expression: Expression): OutputType<T> {
  return new Proxy<object>(new LazyOutput(expression), lifting) as OutputType<T>;
}

/** An Output computed from an input. It is wholly secret if any part of the input is. */
export function derive<T>(input: unknown, change: (value: unknown) => unknown): OutputType<T> {
  return lazy(async (scope) => {
    const source = await evaluate(input, scope);
    const result = source.value === UNKNOWN ? source : await evaluate(changed(source, change), scope);
    return secretIfAny(result, source);
  });
}

/** Turns any input into an Output, unwrapping the promises and Outputs nested in it. */
export function output<T>(value: Input<T>): OutputType<Unwrap<T>>;
export function output<T>(value: Input<T> | undefined): OutputType<Unwrap<T | undefined>>;
export function output(value: unknown): unknown {
  const expression = outputExpression(value);
  if (!expression) return derive(snapshot(value), (plain) => plain);
  return asReturned(value) === expression ? value : lazy((scope) => compute(expression, scope));
}

/** A value that may depend on deployed resources. It carries its dependencies and its secrecy. */
export type Output<T> = OutputType<T>;

/** Creates and recognises Outputs. */
export const Output = {
  /** The same as `output`. */
  create: output,
  /** True for an Output, also one from another installed copy of Keelson. */
  isInstance<T>(value: unknown): value is OutputType<T> {
    return outputExpression(value) !== undefined;
  },
};
