export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Fields {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** Assigns like `target[key] = value`, except that `__proto__` is a key like any other. */
export function put<T>(target: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}
