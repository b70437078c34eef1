import { getPath } from "@keelson/data";

/** The value at a dotted path. A custom resource can hold anything anywhere, so nothing about shapes is assumed. */
export function at(value: unknown, path: string): unknown {
  return getPath(value, path.split("."));
}

export function textAt(value: unknown, path: string): string | undefined {
  const found = at(value, path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

export function numberAt(value: unknown, path: string): number | undefined {
  const found = at(value, path);
  return typeof found === "number" ? found : undefined;
}

export function listAt(value: unknown, path: string): unknown[] {
  const found = at(value, path);
  return Array.isArray(found) ? found : [];
}

/** Joins the parts that are present into one line. */
export function line(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ").replace(/\s+/g, " ").trim();
}
