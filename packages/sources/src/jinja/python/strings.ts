import { checkLength, reserve, spend, spendOn } from "../budget";
import { refuse } from "../errors";
import { characters } from "./values";

/** What Python takes for white space, as the inside of a character class. */
export const SPACE = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const IS_SPACE = new RegExp(`[${SPACE}]`);
const LINE_END = "\\r\\n|[\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029]";

export function substring(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === "string" ? part : part.join("");
}

export function repeat(text: string, times: number): string {
  if (times <= 0 || !text) return "";
  checkLength(text.length * times);
  return spendOn(text.repeat(times));
}

export function join(parts: readonly string[], separator: string): string {
  checkLength(parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length));
  return spendOn(parts.join(separator));
}

export function strip(text: string, side: "left" | "right" | "both" = "both", set?: string): string {
  const all = set === undefined ? text : characters(text);
  const goes = (character = ""): boolean => (spend(0.25), set?.includes(character) ?? IS_SPACE.test(character));
  let [start, end] = [0, all.length];
  while (side !== "right" && start < end && goes(all[start])) start++;
  while (side !== "left" && start < end && goes(all[end - 1])) end--;
  return typeof all === "string" ? all.slice(start, end) : all.slice(start, end).join("");
}

/** Fills a text up to a width. `<`, `>` and `^` say where the text goes. */
export function pad(text: string, width: number, align: string, fill = " "): string {
  const room = Math.max(0, width - characters(text).length);
  const before = align === "<" ? 0 : align === ">" ? room : Math.floor(room / 2);
  return repeat(fill, before) + text + repeat(fill, room - before);
}

/** Python's `center`. Unlike a format's `^`, it puts an odd space on the left where the width is odd. */
export function center(text: string, width: number, fill = " "): string {
  const room = width - characters(text).length;
  return pad(room > 0 && room % 2 && width % 2 ? fill + text : text, width, "^", fill);
}

export function splitLines(text: string, keepEnds = false): string[] {
  const parts = text.split(new RegExp(`(${LINE_END})`));
  reserve(parts.length / 2);
  const lines = parts.flatMap((part, at) => (at % 2 ? [] : [keepEnds ? part + (parts[at + 1] ?? "") : part]));
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

/** Splits at a separator, or else at white space, at most `limit` times unless that is negative. */
export function split(text: string, separator: string | undefined, limit: number): string[] {
  const parts: string[] = [];
  const rest = separator === undefined ? strip(text, "left") : text;
  const spaces = new RegExp(`[${SPACE}]+`, "g");
  let from = 0;
  while (parts.length !== limit) {
    spend();
    const start = separator === undefined ? (spaces.exec(rest)?.index ?? -1) : rest.indexOf(separator, from);
    if (start < 0) break;
    parts.push(rest.slice(from, start));
    from = separator === undefined ? spaces.lastIndex : start + separator.length;
  }
  return separator === undefined && from === rest.length ? parts : [...parts, rest.slice(from)];
}

export function reverse(text: string): string {
  spend(text.length / 4);
  return [...text].reverse().join("");
}

export function replace(text: string, old: string, replacement: string, limit: number): string {
  if (old) return join(split(text, old, limit), replacement);
  reserve(text.length);
  const parts = ["", ...text, ""];
  return join(
    limit < 0 || limit >= parts.length ? parts : [...parts.slice(0, limit), parts.slice(limit).join("")],
    replacement,
  );
}

export function capitalize(text: string): string {
  const [first = ""] = text;
  const upper = first === "ß" ? "Ss" : first.toUpperCase();
  // These letters have a title case that is not their upper case, and JavaScript doesn't know it.
  if (first !== "ß" && (upper.length > first.length || /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff]/.test(first))) {
    refuse("capitalizing a ligature, a digraph or Georgian text");
  }
  return upper + text.toLowerCase().slice(first.toLowerCase().length);
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}
