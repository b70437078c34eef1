export const plural = (count: number, word: string): string =>
  `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;

/** The text for a stack in which no drift was found. Nothing is claimed of the objects that can't be compared. */
export const noDrift = (unchecked: number, total?: number): string =>
  unchecked > 0 && unchecked === total
    ? "Can't be measured"
    : unchecked > 0
      ? `No drift found; ${plural(unchecked, "object")} not checked`
      : "No drift";

export const objectName = ({ namespace, name }: { namespace?: string | undefined; name: string }): string =>
  namespace ? `${namespace}/${name}` : name;

/** Whether each word of a search is somewhere in the texts. */
export function matchesSearch(search: string, ...texts: (string | undefined)[]): boolean {
  const all = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

/** `3 minutes ago`, or `in 2 days`. */
export function relativeTime(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  if (!unit || !size) return seconds > 5 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit);
}
