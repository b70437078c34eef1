import { isRecord, mapFields, someLeaf } from "@keelson/data";
import { processState } from "./process-state";

/** The placeholder, at any depth of a value, for something that only the server can assign. */
export const UNKNOWN: unique symbol = Symbol.for("keelson.unknown");

/** Whether a value is the placeholder for what is not known yet. A callback never sees such a value. */
export function isUnknown(value: unknown): value is typeof UNKNOWN {
  return value === UNKNOWN;
}

/** Whether any part of a value is unknown. */
export function containsUnknown(value: unknown): boolean {
  return someLeaf(value, isUnknown);
}

/** Maps that hold exactly what was declared. The server adds defaults to everything else. */
const CLOSED = new Set(["data", "binaryData", "stringData", "labels", "matchLabels"]);

/** A copy of a declared object that the server has not seen. A field that it lacks is unknown, not undefined. */
export function opened<T>(value: T): T {
  if (Array.isArray(value)) return value.map(opened) as T;
  if (!isRecord(value)) return value;
  const copy = mapFields(value, (field, key) => (CLOSED.has(key) ? field : opened(field)));
  processState.open.add(copy);
  return copy as T;
}

/** The properties that JavaScript itself asks for, which are never fields. */
const PROTOCOL = new Set(["then", "toJSON"]);

/** Reads a property, as far as it is known. */
export function knownProperty(value: unknown, key: string): unknown {
  if (value === UNKNOWN) return UNKNOWN;
  if (value === undefined || value === null) return undefined;
  const found = (value as Record<string, unknown>)[key];
  return processState.open.has(value as object) && !(key in (value as object)) && !PROTOCOL.has(key) ? UNKNOWN : found;
}

/** Whether a value has an unknown part, or may gain fields that the server has yet to add. */
export function isPartial(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(isPartial);
  return isRecord(value) ? processState.open.has(value) || Object.values(value).some(isPartial) : value === UNKNOWN;
}

class NotKnownYet extends Error {
  constructor() {
    super("This value is not known until the resource is deployed.");
  }
}

/**
 * Runs a user's callback on a copy of a value that may be known only in part. The result is unknown if, and only
 * if, the callback looked at an unknown part, so `metadata.apply((m) => m.name)` is known before the `uid` is.
 */
export async function callOnKnownParts(value: unknown, callback: (value: unknown) => unknown): Promise<unknown> {
  let touched = false;
  const originals = new WeakMap<object, unknown>();
  const stop = (): never => {
    touched = true;
    throw new NotKnownYet();
  };
  const view = (part: unknown): unknown => {
    if (!Array.isArray(part) && !isRecord(part)) return part;
    const copy = Array.isArray(part) ? part.map(view) : mapFields(part, view);
    if (!isPartial(part)) return copy;
    const open = processState.open.has(part);
    const lacks = (key: string | symbol): boolean =>
      open && typeof key === "string" && !(key in copy) && !PROTOCOL.has(key);
    const guarded = new Proxy(copy, {
      get: (target, key) => (lacks(key) || Reflect.get(target, key) === UNKNOWN ? stop() : Reflect.get(target, key)),
      has: (target, key) => (lacks(key) ? stop() : key in target),
      ownKeys: (target) => (open ? stop() : Reflect.ownKeys(target)),
    });
    originals.set(guarded, part);
    return guarded;
  };
  const unview = (part: unknown): unknown => {
    if (originals.has(part as object)) return originals.get(part as object);
    if (Array.isArray(part)) return part.map(unview);
    return isRecord(part) ? mapFields(part, unview) : part;
  };

  try {
    const result = unview(await callback(view(value)));
    return touched ? UNKNOWN : result;
  } catch (error) {
    // A callback may also look at what the one around it was given.
    if (touched || error instanceof NotKnownYet) return UNKNOWN;
    throw error;
  }
}
