import { type Path, getField, isRecord } from "@keelson/core";

/** Finds the item that `[name="web"]`, `[port=80,protocol="TCP"]`, `[="text"]` or `[2]` means. */
function indexIn(list: readonly unknown[], selector: string): number {
  if (/^\d+$/.test(selector)) return Number(selector);
  const pairs = [...selector.matchAll(/([\w-]*)=("(?:[^"\\]|\\.)*"|[^,]*)/g)];
  return list.findIndex((item) =>
    pairs.every(([, key, text]) => {
      const value = key ? getField(item, key) : item;
      return value === undefined || JSON.stringify(value) === text;
    }),
  );
}

/**
 * Follows a field as the server spells it, such as `.spec.containers[name="web"].image`, through an object. The
 * server doesn't quote keys that hold dots, so only the object can tell where one ends.
 */
export function pathIn(value: unknown, text: string): Path | undefined {
  if (text === "") return [];
  const [bracket, selector = ""] = /^\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]/.exec(text) ?? [];
  const rest = text.replace(/^\./, "");
  const candidates: [string | number, string][] = [];
  if (bracket)
    candidates.push([Array.isArray(value) ? indexIn(value, selector) : selector, text.slice(bracket.length)]);
  else if (isRecord(value)) {
    for (const key of Object.keys(value)) {
      if (rest.startsWith(key) && /^([.[]|$)/.test(rest.slice(key.length)))
        candidates.push([key, rest.slice(key.length)]);
    }
  }
  for (const [step, remainder] of candidates) {
    const inner = getField(value, step);
    const path = inner === undefined ? undefined : pathIn(inner, remainder);
    if (path) return [step, ...path];
  }
  return undefined;
}
