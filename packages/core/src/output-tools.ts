import { setField } from "@keelson/data";
import { KeelsonError } from "./errors";
import { type Expression, evaluate } from "./evaluation";
import { registerCallback } from "./callbacks";
import { lazy, output, type Output } from "./output";
import type { Input } from "./output-types";

/** An Output, and the function that later says where its value comes from. It lets two components refer to each other. */
export function deferredOutput<T>(): [Output<T>, (source: Output<T>) => void] {
  let source: Output<T> | undefined;
  const expression: Expression = async (scope) => {
    const { deferring = [] } = scope;
    if (!source) throw new KeelsonError("A deferredOutput was never given its source. Call its second half.");
    if (deferring.includes(expression)) throw new KeelsonError("A deferredOutput is derived from itself.");
    // With the results so far, an Output that is derived from itself would wait for its own result for ever.
    return evaluate(source, { ...scope, computed: undefined, deferring: [...deferring, expression] });
  };
  return [lazy(expression), (given) => void (source = given)];
}

/** The value of an Output or, if one of its callbacks or promises fails, what `fallback` makes of the error. */
export function recover<T>(value: Output<T>, fallback: (error: unknown) => Input<T>): Output<T> {
  const recovered = lazy<T>(async (scope) => {
    // A resource's failure fails the run, and must not put a fallback into the resources that read it.
    const failures = new Set<unknown>();
    const noted = (error: unknown): never => {
      failures.add(error);
      throw error;
    };
    try {
      return await evaluate(value, {
        ...scope,
        computed: undefined,
        read: (resource, field) => scope.read(resource, field).catch(noted),
        expanded: (resource) => scope.expanded(resource).catch(noted),
      });
    } catch (error) {
      if (failures.has(error)) throw error;
      return evaluate(fallback(error), scope);
    }
  });
  // Evaluated on its own, the failing callback would still be reported.
  registerCallback(recovered, value);
  return recovered;
}

type Selector<T, V> = (item: T) => Input<[Input<string>, Input<V>]>;

function selectPairs<T, V>(items: Input<Input<T>[]>, select: Selector<T, V>): Output<[string, V][]> {
  return output(output(items).apply((all) => (all as T[]).map((item) => select(item)))) as Output<[string, V][]>;
}

/** Turns lists of inputs into records. */
export const iterable = {
  /** A record of the key and value that `select` gives for each item. */
  toObject<T, V>(items: Input<Input<T>[]>, select: Selector<T, V>): Output<Record<string, V>> {
    return selectPairs(items, select).apply((pairs) => Object.fromEntries(pairs), { declares: false });
  },
  /** A record that lists, under each key that `select` gives, all the values for that key. */
  groupBy<T, V>(items: Input<Input<T>[]>, select: Selector<T, V>): Output<Record<string, V[]>> {
    return selectPairs(items, select).apply(
      (pairs) => {
        const groups: Record<string, V[]> = {};
        for (const [key, value] of pairs) {
          if (!Object.hasOwn(groups, key)) setField(groups, key, []);
          groups[key]!.push(value);
        }
        return groups;
      },
      { declares: false },
    );
  },
};
