/** An empty list that resources share, so that each needn't have its own. */
export const NONE: readonly never[] = [];

/** The map's value for the key, made on first use. */
export function memo<K, V>(
  map: { get(key: K): V | undefined; has(key: K): boolean; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined && !map.has(key)) map.set(key, (value = make()));
  return value!;
}

export function groupBy<T, K>(items: Iterable<T>, identityKey: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = identityKey(item);
    // Most groups have one item, and pushing to an empty array makes room for 17.
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** A copy that is going to get more fields. On Node 20, adding them to a spread copy takes several times the time and memory. */
export function shallowCopy<T extends object>(source: T | undefined): T {
  return (source && Object.hasOwn(source, "__proto__") ? { ...source } : Object.assign({}, source)) as T;
}
