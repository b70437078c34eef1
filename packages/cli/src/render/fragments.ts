import { sameData, parseJson } from "@keelson/core";
import { type Change, listChangesBetween } from "@keelson/engine";
import { parseDocuments } from "@keelson/sources";
import { diffArrays, diffWordsWithSpace } from "diff";
import { inline } from "./values";

/** Leads from a field into the document that its text holds. */
export const INSIDE = " › ";

/** A value up to this long is read at a glance. */
const SHORT = 100;
const CONTEXT = 24;

const isStructure = (value: unknown): boolean => typeof value === "object" && value !== null;

/** The map or list that a text holds as JSON or YAML, if it plainly does. */
function parseEmbedded(text: string): unknown {
  try {
    if (/^\s*[{[]/.test(text)) return parseJson(text);
    let isPlain = text.includes("\n");
    const documents = isPlain
      ? parseDocuments(text, "", () => (isPlain = false), "core").map(({ value }) => value)
      : [];
    return isPlain && documents.length > 0 && documents.every(isStructure)
      ? documents.length > 1
        ? documents
        : documents[0]
      : undefined;
  } catch {
    return undefined;
  }
}

const commentsIn = (text: string): unknown => (/^\s*[{[]/.test(text) ? null : text.match(/(?<=^|\s)#.*/gm));

/** The changes inside a text that holds a document. Returns undefined if paths would miss some, as when a comment has changed. */
function embeddedChanges(before: string, after: string): Change[] | undefined {
  const [old, now] = [parseEmbedded(before), parseEmbedded(after)];
  if (!old || !now || Array.isArray(old) !== Array.isArray(now) || !sameData(commentsIn(before), commentsIn(after)))
    return undefined;
  const changes = listChangesBetween(old, now);
  return changes.length > 0 ? changes : undefined;
}

/** The items that come and go. Where as many come as go, they are compared. */
function itemChanges(before: unknown[], after: unknown[]): Change[] | undefined {
  const parts = diffArrays(before, after, { comparator: sameData, maxEditLength: 500 });
  let index = 0;
  return parts?.flatMap(({ added, removed, value, count }, at): Change[] => {
    const start = removed ? index : (index += count) - count;
    const replaced = parts[at + (removed ? 1 : -1)];
    const isPaired = replaced?.count === count && (removed ? replaced.added : replaced.removed);
    if ((!added && !removed) || (removed && isPaired)) return [];
    return value.flatMap((item, offset) => {
      const path = `[${start + offset}]`;
      if (!isPaired) return [removed ? { path, before: item } : { path, after: item }];
      return listChangesBetween(replaced.value[offset], item).map((change) => ({
        ...change,
        path: joined(path, change.path),
      }));
    });
  });
}

const joined = (outer: string, inner: string): string =>
  inner === "" || inner.startsWith("[") ? outer + inner : `${outer}.${inner}`;

/** Cuts the common start and end off two texts, but leaves a little context. */
export function trimAlike(before: string, after: string): [string, string] {
  let [start, end] = [0, 0];
  const shorter = Math.min(before.length, after.length);
  while (start < shorter && before[start] === after[start]) start++;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [from, cut] = [Math.max(0, start - CONTEXT), Math.max(0, end - CONTEXT)];
  const trim = (text: string): string =>
    `${from > 0 ? "…" : ""}${text.slice(from, text.length - cut)}${cut > 0 ? "…" : ""}`.toWellFormed();
  return [trim(before), trim(after)];
}

/** The places where two long lines differ, each with a little around it. */
function lineFragments(before: string, after: string): Change[] {
  const pieces: [string, string][] = [["", ""]];
  for (const { added, removed, value } of diffWordsWithSpace(before, after, { maxEditLength: 300 }) ?? []) {
    const piece = pieces.at(-1)!;
    const isGap = !added && !removed && value.length > 3 * CONTEXT && piece[0] !== piece[1];
    if (!added) piece[0] += value;
    if (!removed) piece[1] += value;
    if (isGap) pieces.push([value, value]);
  }
  const changed = pieces.filter(([old, now]) => old !== now);
  return (changed.length > 0 ? changed : [[before, after] as const]).map(([old, now]) => {
    const [from, to] = trimAlike(old, now);
    return { path: "", before: from, after: to };
  });
}

/** A change of a long value as the changes of its parts: of a list's items, of a document inside a text, or of a line's words. */
export function refine(change: Change): Change[] {
  const { path, before, after, ...marks } = change;
  const within = (parts: Change[], join: (inner: string) => string): Change[] =>
    parts.map((part) => ({ ...part, ...marks, path: join(part.path) }));
  if (
    Array.isArray(before) &&
    Array.isArray(after) &&
    !path.endsWith("(order)") &&
    inline([before, after]).length > SHORT
  ) {
    const parts = itemChanges(before, after);
    return parts ? within(parts, (inner) => path + inner).flatMap(refine) : [change];
  }
  if (typeof before !== "string" || typeof after !== "string") return [change];
  const hasLines = before.includes("\n") || after.includes("\n");
  if (!hasLines && before.length + after.length <= SHORT) return [change];
  const embedded = embeddedChanges(before, after);
  if (embedded) return within(embedded, (inner) => (inner ? path + INSIDE + inner : path)).flatMap(refine);
  return hasLines || Math.max(before.length, after.length) <= 2 * SHORT
    ? [change]
    : within(lineFragments(before, after), () => path);
}
