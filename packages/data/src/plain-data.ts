export type Fields = Record<string, unknown>;
export type Path = readonly (string | number)[];

/** True for an object literal, from any realm; false for arrays, Outputs, dates and other instances. */
export function isRecord(value: unknown): value is Fields {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Assigns a field. `__proto__` is a legal key in a ConfigMap, and plain assignment would drop it. */
export function setField(target: object, key: string | number, value: unknown): void {
  if (key !== "__proto__") (target as Fields)[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Reads an own field: a ConfigMap has no key `constructor` unless someone gave it one. */
export function getField(source: unknown, key: string | number): unknown {
  return typeof source === "object" && source !== null && Object.hasOwn(source, key)
    ? (source as Fields)[key]
    : undefined;
}

export function getPath(source: unknown, path: Path): unknown {
  return path.reduce(getField, source);
}

/**
 * The list at a path, or an empty one.
 * @internal
 */
export function listAt(source: unknown, ...path: string[]): unknown[] {
  const found = getPath(source, path);
  return Array.isArray(found) ? found : [];
}

export function mapFields(source: Fields, change: (value: unknown, key: string) => unknown): Fields {
  const result: Fields = {};
  for (const key of Object.keys(source)) setField(result, key, change(source[key], key));
  return result;
}

/** A deep copy of records and arrays in which every other value has gone through `change`. */
export function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  return isRecord(value) ? mapFields(value, (field) => mapLeaves(field, change)) : change(value);
}

export function deepCopy<T>(value: T): T {
  return mapLeaves(value, (leaf) => leaf) as T;
}

/** One map over another. Maps are merged key by key, anything else is replaced, and undefined changes nothing. */
export function mergeFields(defaults: Fields, given: Fields): Fields {
  const merged = { ...defaults };
  for (const [key, value] of Object.entries(given)) {
    if (value === undefined) continue;
    const base = getField(defaults, key);
    setField(merged, key, isRecord(base) && isRecord(value) ? mergeFields(base, value) : value);
  }
  return merged;
}

export function someLeaf(value: unknown, test: (leaf: unknown) => boolean): boolean {
  if (Array.isArray(value)) {
    for (const item of value) if (someLeaf(item, test)) return true;
  } else if (isRecord(value)) {
    for (const key in value) if (someLeaf(value[key], test)) return true;
  } else return test(value);
  return false;
}

/** Deep equality of records and arrays. Anything else is compared by identity. */
export function sameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let index = 0; index < a.length; index++) if (!sameData(a[index], b[index])) return false;
    return true;
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!Object.hasOwn(b, key) || !sameData(a[key], b[key])) return false;
  for (const key in b) if (!Object.hasOwn(a, key)) return false;
  return true;
}

/** Writes a path as a manifest's reader would: `spec.ports[0].name`, `metadata.labels["a.b/c"]`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === "number") return `[${step}]`;
      return /^[\w$-]+$/.test(step) ? `${index ? "." : ""}${step}` : `[${JSON.stringify(step)}]`;
    })
    .join("");
}
