import { getField, isRecord, isUnknown, mapFields } from "@keelson/core";

/** `top` laid over `base`: records field by field, and lists item by item, matched by name where they have one. */
export function overlay(base: unknown, top: unknown): unknown {
  if (top === undefined || (isUnknown(top) && base !== undefined)) return base;
  if (Array.isArray(top) && Array.isArray(base))
    return top.map((item, index) => overlay(counterpart(base, item, index), item));
  if (!isRecord(top) || !isRecord(base)) return top;
  return { ...base, ...mapFields(top, (field, key) => overlay(getField(base, key), field)) };
}

/** The item of another list that corresponds to this one. */
export function counterpart(list: readonly unknown[], item: unknown, index: number): unknown {
  const name = getField(item, "name");
  if (typeof name !== "string" || name === "") return list[index];
  // Not every name is a key: one volume may be mounted twice.
  return getField(list[index], "name") === name ? list[index] : list.find((other) => getField(other, "name") === name);
}
