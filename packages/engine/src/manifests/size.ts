/** About how many characters a value has as JSON, without making that. */
export function jsonSize(value: unknown): number {
  if (typeof value === "string") return value.length + 2;
  if (typeof value !== "object" || value === null) return 4;
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += jsonSize(item) + 1;
  else
    for (const key in value) {
      const field = (value as Record<string, unknown>)[key];
      if (field !== undefined) size += key.length + 4 + jsonSize(field);
    }
  return size;
}

/** The size of a large value in kB. Returns undefined for a value of ordinary size. */
export function kilobytesIfLarge(value: unknown): number | undefined {
  const kilobytes = Math.round(jsonSize(value) / 1000);
  return kilobytes > 16 ? kilobytes : undefined;
}
