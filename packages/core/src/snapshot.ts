import { KeelsonError } from "./errors";
import { expressionOf, isThenable } from "./evaluation";
import { type Fields, isRecord, mapFields } from "./plain-data";

const MAX_DEPTH = 500;

/**
 * Copies a resource's arguments, so that neither a later change by the program nor a transformation of one resource
 * reaches another that shares them.
 */
export function snapshot(args: Fields): Fields {
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null || expressionOf(value)) return value;
    if (depth > MAX_DEPTH)
      throw new KeelsonError(`The arguments contain themselves, or are nested over ${MAX_DEPTH} deep.`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    // The engine awaits the promise later, and reports a rejection under the resource's name.
    if (isThenable(value)) value.then(undefined, () => {});
    return isRecord(value) ? mapFields(value, (field) => copy(field, depth + 1)) : value;
  };
  return mapFields(args, (field) => copy(field, 1));
}
