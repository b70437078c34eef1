import { spend, spendOn } from "../budget";
import { fail, refuse } from "../errors";
import { percentFormat } from "../python/percent-format";
import { escapeHtml, str } from "../python/repr";
import * as strings from "../python/strings";
import {
  Dict,
  Markup,
  Stream,
  Tuple,
  asCount,
  asText,
  characters,
  size,
  toList,
  truthy,
  unmarked,
  unpack,
  type Value,
} from "../python/values";
import { keepingMark } from "./marked-text";
import { taking, type Builtin, type Table } from "./signature";
import { wrap } from "./word-wrap";

const WORD = new RegExp(`[^-${strings.SPACE}({[<]+`, "g");
const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#34;": '"',
  "&#39;": "'",
  "&nbsp;": "\xa0",
};

function onText(signature: string, change: (text: string, ...values: Value[]) => Value): Builtin {
  return taking(signature, (value, ...values) => change(spendOn(str(value)), ...values));
}

function indent(value: Value, width: Value = 4n, first: Value = false, blank: Value = false): string {
  const margin = typeof width === "string" ? width : strings.repeat(" ", asCount(width));
  const lines = strings.splitLines(`${asText(value)}\n`);
  const indented = (line: string, at: number): boolean => (at === 0 ? truthy(first) : line !== "" || truthy(blank));
  return strings.join(
    lines.map((line, at) => (indented(line, at) ? margin + line : line)),
    "\n",
  );
}

function truncate(
  value: Value,
  length: Value = 255n,
  killWords: Value = false,
  end: Value = "...",
  leeway: Value = null,
): string {
  const [text, spare] = [asText(value), asCount(leeway ?? 5n)];
  const room = asCount(length) - characters(asText(end)).length;
  if (room < 0 || spare < 0) fail("truncate needs a length no less than that of its end, and a leeway of 0 or more.");
  if (characters(text).length <= asCount(length) + spare) return text;
  const kept = strings.substring(text, 0, room);
  return (truthy(killWords) || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + asText(end);
}

function title(word: string): string {
  spend();
  const [first = ""] = word;
  return first.toUpperCase() + word.slice(first.length).toLowerCase();
}

function stripTags(text: string): string {
  let rest = text;
  for (const [open, close] of [
    ["<!--", "-->"],
    ["<", ">"],
  ] as const) {
    for (
      let start = rest.indexOf(open), end;
      start >= 0 && (end = rest.indexOf(close, start)) >= 0;
      start = rest.indexOf(open)
    ) {
      // Versions of MarkupSafe differ on such texts.
      if (open === "<" && rest.slice(start, end).includes("\n")) refuse("striptags on a tag of several lines");
      rest = spendOn(rest.slice(0, start) + rest.slice(end + close.length));
    }
  }
  const plain = strings.split(rest, undefined, -1).join(" ");
  return plain.replace(/&[#\w]+;?/g, (entity) => ENTITIES[entity] ?? refuse("striptags on this character entity"));
}

function urlEncode(value: Value): string {
  const quote = (part: Value): string =>
    encodeURIComponent(spendOn(str(part)).toWellFormed()).replace(
      /[!'()*]/g,
      (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  if (typeof unmarked(value) === "string" || (size(value) === undefined && !(value instanceof Stream))) {
    return quote(value).replaceAll("%2F", "/");
  }
  const pairs = value instanceof Dict ? value.pairs() : toList(value).map((pair) => unpack(pair, 2));
  return strings
    .join(
      pairs.map((pair) => pair.map(quote).join("=")),
      "&",
    )
    .replaceAll("%20", "+");
}

export const textFilters: Table = {
  string: keepingMark(onText("", (text) => text)),
  upper: keepingMark(onText("", (text) => text.toUpperCase())),
  lower: keepingMark(onText("", (text) => text.toLowerCase())),
  capitalize: keepingMark(onText("", strings.capitalize)),
  title: onText("", (text) => text.replace(WORD, title)),
  trim: keepingMark(
    onText("chars?", (text, set = null) => strings.strip(text, "both", set === null ? undefined : asText(set))),
  ),
  center: keepingMark(onText("width?", (text, width = 80n) => strings.center(text, asCount(width)))),
  indent: keepingMark(taking("width? first? blank?", indent)),
  truncate: keepingMark(taking("length? killwords? end? leeway?", truncate)),
  replace: onText("old new count?", (text, old, replacement, limit = null) =>
    strings.replace(text, str(old), str(replacement), asCount(limit ?? -1n)),
  ),
  format: keepingMark((value, { positional, named }) => {
    if (positional.length > 0 && named.size > 0) fail("format takes values by position or by name, but not both.");
    return percentFormat(str(value), named.size > 0 ? new Dict(named) : new Tuple(positional));
  }),
  wordcount: onText("", (text) => BigInt(text.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
  wordwrap: taking(
    "width? break_long_words? wrapstring? break_on_hyphens?",
    (value, width = 79n, breakWords = true, mark = null, breakHyphens = true) => {
      if (mark instanceof Markup) refuse("a wrapstring that went through safe or escape", "Leave that filter out.");
      const options = { width: asCount(width), breakWords: truthy(breakWords), breakHyphens: truthy(breakHyphens) };
      const end = asText(mark ?? "\n");
      return strings.join(
        strings.splitLines(asText(value)).map((line) => strings.join(wrap(line, options), end)),
        end,
      );
    },
  ),
  striptags: onText("", stripTags),
  urlencode: taking("", urlEncode),
  safe: onText("", (text) => new Markup(text)),
  escape: taking("", escapeHtml),
  e: taking("", escapeHtml),
  forceescape: onText("", escapeHtml),
};
