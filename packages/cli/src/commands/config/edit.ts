import { type Fields, KeelsonError, deepCopy, getField, isRecord, mapFields, sameData, setField } from "@keelson/core";
import { parseSettings } from "@keelson/program";
import { diffArrays } from "diff";
import { type Document, Scalar, YAMLMap, isMap, isNode, isScalar, isSeq, parse, parseDocument } from "yaml";

/** Sets a value or, without one, removes it. A list replaces a list only by gaining items at its end. */
export interface Edit {
  path: readonly (string | number)[];
  value: string | string[] | undefined;
}

/** YAML readers take some of these for spaces or line breaks, and the writer doesn't escape them all. */
const INVISIBLE = /(?![\n ])[\p{Cc}\p{Z}\ufeff\ufffe\uffff]/gu;

function withEscapes(text: string, { value }: Edit): string {
  const quoted = JSON.stringify(value ?? "");
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll(quoted, () => quoted.replace(INVISIBLE, escape));
}

/** `3` and `true` go without quotes. `1.10`, `007` and `null` need them, to stay what they are for every reader. */
function scalarFor(text: string): Scalar {
  const typed: unknown = /^([-+]?[\w.][\w.+-]*|~|)$/.test(text) && !text.startsWith("...") ? parse(text) : text;
  const isExact = typed !== null && String(typed) === text && text.search(INVISIBLE) < 0;
  return Object.assign(new Scalar(text), isExact ? {} : { type: Scalar.QUOTE_DOUBLE });
}

const commentsOf = (node: unknown): object =>
  isNode(node) ? { comment: node.comment, commentBefore: node.commentBefore } : {};

/** Removes a key, but keeps the comment above it, which may be about the later keys too. */
function removeKey(map: YAMLMap, key: string | number): void {
  const index = map.items.findIndex((pair) => isScalar(pair.key) && pair.key.value === key);
  const [removed] = index < 0 ? [] : map.items.splice(index, 1);
  const { commentBefore, spaceBefore } = (removed?.key ?? {}) as Scalar;
  const next = map.items[index]?.key as Scalar | undefined;
  const joined = (other: string | null | undefined): string | undefined =>
    [commentBefore, other].filter(Boolean).join("\n") || undefined;
  if (next)
    Object.assign(next, { commentBefore: joined(next.commentBefore), spaceBefore: spaceBefore || next.spaceBefore });
  else map.comment = joined(map.comment);
}

function editDocument(document: Document, { path, value }: Edit): void {
  for (let depth = 0; depth < path.length; depth++) {
    const node: unknown = document.getIn(path.slice(0, depth), true);
    if (isMap(node) && node.items.length === 0) node.flow = false;
    if (node && !(isScalar(node) && /^(|~|null)$/.test(String(node.value)))) continue;
    const { comment, commentBefore } = (node ?? {}) as Scalar;
    const map = Object.assign(new YAMLMap(), {
      commentBefore: [commentBefore, comment].filter(Boolean).join("\n") || undefined,
    });
    if (depth === 0) document.contents = map;
    else document.setIn(path.slice(0, depth), map);
  }
  const old: unknown = document.getIn(path, true);
  if (value === undefined) removeKey(document.getIn(path.slice(0, -1), true) as YAMLMap, path.at(-1)!);
  else if (!Array.isArray(value)) document.setIn(path, Object.assign(scalarFor(value), commentsOf(old)));
  else if (!isSeq(old)) document.setIn(path, Object.assign(document.createNode(value), commentsOf(old)));
  else {
    old.flow &&= old.items.length > 0;
    old.items.push(...value.slice(old.items.length).map(scalarFor));
  }
}

function editData(data: Fields, { path, value }: Edit): void {
  const parent = path.slice(0, -1).reduce((part: object, key) => {
    const inner = getField(part, key);
    if (typeof inner !== "object" || inner === null) setField(part, key, {});
    return getField(part, key) as object;
  }, data);
  if (value === undefined) delete (parent as Fields)[path.at(-1)!];
  else setField(parent, path.at(-1)!, value);
}

/** The writer evens out spaces and line breaks. A line that it would only have evened out is kept as the user wrote it. */
function withOriginalLines(original: string, before: string, after: string): string {
  const squeezed = (line: string): string => line.replace(/\s/g, "");
  const written = original.split("\n");
  const evened = before.split("\n");
  // For each line that the writer gives: the user's line, preceded by any lines that the writer has dropped.
  const sources: string[][] = [];
  let dropped: string[] = [];
  for (const { added, removed, count } of diffArrays(written.map(squeezed), evened.map(squeezed))) {
    for (let index = 0; index < count; index++) {
      if (removed) dropped.push(written.shift()!);
      else sources.push(added ? dropped.splice(0) : [...dropped.splice(0), written.shift()!]);
    }
  }
  const lines = diffArrays(evened, after.split("\n")).flatMap(({ added, removed, count, value }) => {
    const own = added ? value : sources.splice(0, count).flat();
    return removed ? [] : own;
  });
  dropped = dropped.filter(Boolean);
  return [...lines, ...dropped].join("\n").replace(/\n*$/, "\n");
}

/** An empty map and nothing at all mean the same. */
const comparable = (value: unknown): unknown =>
  isRecord(value) ? (Object.keys(value).length > 0 ? mapFields(value, comparable) : null) : (value ?? null);

/** A settings file's text after some edits, with its comments and its order. Nothing else in it changes its meaning. */
export function editSettings(text: string, name: string, edits: readonly Edit[]): string {
  const expected = deepCopy(parseSettings(text, name).spelled ?? {}) as Fields;
  for (const edit of edits) editData(expected, edit);
  const isRight = (candidate: string): boolean => {
    try {
      return sameData(comparable(parseSettings(candidate, name).spelled), comparable(expected));
    } catch {
      return false;
    }
  };
  const refusal = new KeelsonError(
    `${name} can't be changed there without changing more than that, as where an anchor or an alias is in the way. Edit it by hand.`,
  );

  // Under this schema every scalar is text, so no number is spelt anew.
  const document = parseDocument(text, { schema: "failsafe" });
  const indent = /^( +)[^\s#-]/m.exec(text)?.[1]?.length ?? 2;
  const options = { lineWidth: 0, indent, indentSeq: !/^- /m.test(text), doubleQuotedAsJSON: true };
  let candidates: string[];
  try {
    const before = document.contents ? document.toString(options) : text;
    for (const edit of edits) editDocument(document, edit);
    const after = edits.reduce(withEscapes, document.toString(options));
    candidates = [withOriginalLines(text, before, after), after];
  } catch {
    throw refusal;
  }
  const result = candidates.find(isRight);
  if (result === undefined) throw refusal;
  return result;
}
