/** A JSON object of unchecked content. */
export type JsonObject = Record<string, unknown>;

/** Whether a value is a JSON object, and not a list, a date or a scalar. */
export function isObject(value: unknown): value is JsonObject {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** The value at a path, or undefined if anything on the way is missing or not an object. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((at, key) => (isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), value);
}

/** The string at a path, if there is one. */
export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}
