import { type Path, isRecord, mapFields, setField } from "@keelson/data";
import { KeelsonError } from "./errors";
import { pulumiProblem } from "./foreign";
import type { Declaration } from "./graph";
import { type Evaluated, toSecretPath } from "./secrecy";
import { processState } from "./process-state";
import { awaitProgram } from "./promises";
import { UnusableValue } from "./unusable-value";

/**
 * Answers an Output's questions about resources. The planner answers from live and dry-run objects and the applier
 * from real ones. One scope serves one consumer, so what it is asked are that consumer's dependencies.
 */
export interface Scope {
  read(resource: Declaration, field: string): Promise<Evaluated>;
  /** Resolves once a deferred resource has declared its children, or to false if it can't yet. */
  expanded(resource: Declaration): Promise<boolean>;
  /** Called with each value that is secret in its own right. */
  noteSecret?(value: unknown): void;
  /** The results so far, kept by `evaluate` so that an Output which is used twice is computed once. */
  computed?: Map<Expression, Promise<Evaluated>> | undefined;
  /** The deferred Outputs whose sources are being evaluated. */
  deferring?: readonly Expression[];
}

export type Expression = (scope: Scope) => Promise<Evaluated>;

export const EXPRESSION: unique symbol = Symbol.for("keelson.output");

export function outputExpression(value: unknown): Expression | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const expression = (value as { [EXPRESSION]?: Expression })[EXPRESSION];
  // Only spreading puts the mark on a plain object, whose other fields would then be dropped in silence.
  if (expression && isRecord(value)) {
    throw new KeelsonError(
      "An Output can't be spread into an object, because it has no fields while the program runs. " +
        "Use output.apply((value) => ({ ...value, more })).",
    );
  }
  return expression;
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

export function compute(expression: Expression, scope: Scope): Promise<Evaluated> {
  const computed = (scope.computed ??= new Map());
  let result = computed.get(expression);
  // Starting from a resolved promise unwinds the stack, so a chain of any length can be evaluated.
  if (!result) computed.set(expression, (result = Promise.resolve(scope).then(expression)));
  return result;
}

/** Replaces every Output and promise in an input, at any depth, by its value. The input is left as it is. */
export async function evaluate(input: unknown, scope: Scope): Promise<Evaluated> {
  const pending: { path: Path; result: Promise<Evaluated> }[] = [];
  const path: (string | number)[] = [];
  const member = (value: unknown, key: string | number): unknown => {
    if (typeof value !== "object" || value === null) return value;
    path.push(key);
    const copy = walk(value);
    path.pop();
    return copy;
  };
  const walk = (value: object): unknown => {
    const expression = outputExpression(value);
    if (expression) pending.push({ path: [...path], result: compute(expression, scope) });
    else if (Array.isArray(value)) return value.map(member);
    else if (isThenable(value)) pending.push({ path: [...path], result: settle(value, scope) });
    else if (isRecord(value)) return processState.open.has(value) ? value : mapFields(value, member);
    else if (pulumiProblem(value))
      pending.push({ path: [...path], result: Promise.reject(new UnusableValue(pulumiProblem(value)!)) });
    return value;
  };

  const root = { value: member(input, "value") };
  if (pending.length === 0) return { value: root.value, secrets: [] };
  const results = await Promise.all(
    pending.map(({ path, result }) =>
      result.catch((error: unknown) => {
        throw error instanceof UnusableValue ? error.at(path.slice(1)) : error;
      }),
    ),
  );
  pending.forEach(({ path }, index) => {
    const holder = path
      .slice(0, -1)
      .reduce((part, key) => part[key] as never, root as Record<string | number, unknown>);
    setField(holder, path.at(-1)!, results[index]!.value);
  });
  const secrets = pending.flatMap(({ path }, index) =>
    results[index]!.secrets.map((inner) => [...toSecretPath(root.value, path.slice(1)), ...inner]),
  );
  return { value: root.value, secrets };
}

async function settle(promise: PromiseLike<unknown>, scope: Scope): Promise<Evaluated> {
  return evaluate(await awaitProgram(promise), scope);
}
