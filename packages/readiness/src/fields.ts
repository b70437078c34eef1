import type { Observed } from "./types";

/** The value at a dotted path. A custom resource can hold anything anywhere, so nothing about shapes is assumed. */
export function at(value: unknown, path: string): unknown {
  for (const key of path.split(".")) {
    if (typeof value !== "object" || value === null) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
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

/** The key that rules are filed under: `apps/Deployment`, `/Pod`. A version never changes what ready means. */
export function groupKind({ apiVersion, kind }: Pick<Observed, "apiVersion" | "kind">): string {
  return `${apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")))}/${kind}`;
}

/** Joins the parts that are present into one line. */
export function line(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(": ").replace(/\s+/g, " ").trim();
}
