import { type Fields, getField, isRecord, sameData, setField } from "@keelson/core";
import { isRespelling } from "./respelling";

// Whoever changes a part of an atomic list or map becomes the manager of all of it. The server then sees a conflict in
// every declared value, though the other manager has only respelt one, or added something of its own.

/** The other manager has changed or removed something that was declared. */
const CLASH = Symbol("clash");

const nameOf = (item: unknown): unknown => getField(item, "name");

const isNamed = (list: unknown[]): boolean => list.every(nameOf) && new Set(list.map(nameOf)).size === list.length;

/** For each declared item: its index among the items that were last applied, or -1 if it is new. */
function origins(base: unknown[], declared: unknown[]): number[] {
  const key = isNamed(base) && isNamed(declared) ? nameOf : (item: unknown): unknown => item;
  const found: number[] = [];
  for (const item of declared)
    found.push(base.findIndex((old, at) => !found.includes(at) && sameData(key(old), key(item))));
  // Where a single item without a name has changed, its place tells which it was.
  const place = found.indexOf(-1);
  const isOnlyChange =
    key !== nameOf && base.length === declared.length && found.every((at, index) => at === index || index === place);
  return isOnlyChange ? [...declared.keys()] : found;
}

function rebaseList(base: unknown[], live: unknown[], declared: unknown[], respells: boolean): unknown {
  const added = [...live];
  const edited = base.map((item) => {
    const index = added.findIndex((other) => rebase(item, other, item, respells) !== CLASH);
    return index < 0 ? CLASH : added.splice(index, 1)[0];
  });
  if (edited.includes(CLASH)) return CLASH;
  const from = origins(base, declared);
  const merged = declared.map((item, index) =>
    from[index]! < 0 ? item : rebase(base[from[index]!], edited[from[index]!], item, respells),
  );
  // An item without a name may have been changed and not removed. What was added within it would then be lost.
  const losesEdits =
    !isNamed(base) &&
    from.includes(-1) &&
    base.some((item, at) => !from.includes(at) && !isRespelling(edited[at], item));
  const staying = added.filter((item) => !merged.some((own) => sameData(own, item)));
  const takesName = isNamed(declared) && staying.some((item) => declared.some((own) => nameOf(own) === nameOf(item)));
  if (merged.includes(CLASH) || losesEdits || takesName) return CLASH;
  // What was put before the declared items stays before them.
  const isEarly = (item: unknown): boolean => live.indexOf(item) < live.indexOf(edited[0]);
  return [...staying.filter(isEarly), ...merged, ...staying.filter((item) => !isEarly(item))];
}

function rebase(base: unknown, live: unknown, declared: unknown, respells: boolean): unknown {
  if (sameData(base, live)) return declared;
  if (base === undefined) return declared === undefined || sameData(declared, live) ? live : CLASH;
  if (Array.isArray(base) && Array.isArray(live) && Array.isArray(declared))
    return rebaseList(base, live, declared, respells);
  if (isRecord(base) && isRecord(live) && isRecord(declared)) {
    const merged: Fields = {};
    for (const key of Object.keys({ ...base, ...live, ...declared })) {
      const value = rebase(getField(base, key), getField(live, key), getField(declared, key), respells);
      if (value === CLASH) return CLASH;
      if (value !== undefined) setField(merged, key, value);
    }
    return merged;
  }
  if (!respells || !isRespelling(live, base)) return CLASH;
  return sameData(base, declared) ? live : declared;
}

/**
 * Carries another manager's respellings and additions over to a declared value. Returns undefined if that manager has
 * done more than that.
 * @param base the value as it was last applied
 * @param respells whether the field's texts may be quantities or durations, and not their very letters
 */
export function withControllerEdits(
  { base, live, declared }: Record<"base" | "live" | "declared", unknown>,
  { respells }: { respells: boolean },
): unknown {
  // A manager that has written the very same value wants that value.
  if (base === undefined || sameData(base, live)) return undefined;
  const merged = rebase(base, live, declared, respells);
  return merged === CLASH ? undefined : merged;
}
