import { isRecord, visible, stringifyJson } from "@keelson/core";

/** Text goes without quotes, unless it could be taken for something else. */
const isPlain = (text: string): boolean =>
  text !== "" && text.trim() === text && !/^(true|false|null|[-+]?\d*\.?\d+)$|^["{]|[\n\t]| → /.test(text);

/** A value on one line. */
export function inline(value: unknown): string {
  if (typeof value === "string") return visible(isPlain(value) ? value : JSON.stringify(value));
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isRecord(value)) return value === undefined ? "" : stringifyJson(value);
  return `{${Object.entries(value)
    .map(([key, field]) => `${inline(key)}: ${inline(field)}`)
    .join(", ")}}`;
}

/** A value on as many lines as it takes, laid out like a manifest. */
export function block(value: unknown, width: number): string[] {
  if (typeof value === "string" && value.includes("\n")) return value.replace(/\n$/, "").split("\n").map(visible);
  const line = inline(value);
  if (line.length <= width || typeof value !== "object" || value === null) return [line];
  if (Array.isArray(value))
    return value.flatMap((item) => block(item, width - 2).map((text, index) => `${index ? " " : "-"} ${text}`));
  return Object.entries(value).flatMap(([key, field]) => {
    const lines = block(field, width - key.length - 2);
    const fits = lines.length === 1 && (typeof field !== "object" || lines[0] === inline(field));
    return fits ? [`${inline(key)}: ${lines[0]}`] : [`${inline(key)}:`, ...lines.map((text) => `  ${text}`)];
  });
}
