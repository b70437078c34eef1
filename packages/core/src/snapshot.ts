import { mapFields } from "@keelson/data";
import { KeelsonError } from "./errors";
import { outputExpression, isThenable } from "./evaluation";
import { holdsFields } from "./foreign";

const MAX_DEPTH = 500;

/** Keeps a promise that rejects early from ending the process. The engine awaits it later, and reports the failure. */
export function deferRejection(value: unknown): void {
  if (isThenable(value)) value.then(undefined, () => {});
}

/**
 * Copies an input, so that neither a later change by the program nor a transformation of one resource reaches another
 * that shares it.
 */
export function snapshot<T>(input: T): T {
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null || outputExpression(value)) return value;
    if (depth > MAX_DEPTH) {
      throw new KeelsonError(`The arguments contain themselves, or are nested over ${MAX_DEPTH} deep.`);
    }
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    deferRejection(value);
    return !isThenable(value) && holdsFields(value) ? mapFields(value, (field) => copy(field, depth + 1)) : value;
  };
  return copy(input, 0) as T;
}
