import { spend } from "../budget";
import { fail, refuse } from "../errors";
import { braceFormat } from "../python/brace-format";
import * as strings from "../python/strings";
import { Tuple, asCount, asText, characters, toList, truthy, type Value } from "../python/values";
import { taking, type Builtin, type Table } from "./signature";

type Method = Builtin<string>;

const optionalText = (value: Value): string | undefined => (value === null ? undefined : asText(value));
const separator = (value: Value): string => asText(value) || fail("the separator is empty.");
const matching = (pattern: RegExp): Method => taking("", (text) => pattern.test(text));

function stripping(side: "left" | "right" | "both"): Method {
  return taking("chars?", (text, set = null) => strings.strip(text, side, optionalText(set)));
}

function padding(layOut: (text: string, width: number, fill: string) => string): Method {
  return taking("width fillchar?", (text, width, fill = " ") => {
    if (characters(asText(fill)).length !== 1) fail("the fill must be one character.");
    return layOut(text, asCount(width), asText(fill));
  });
}

/** A method that looks between `start` and `end`. It is given no part if that starts beyond its end. */
function searching(search: (part: string | undefined, sought: Value, offset: number) => Value): Method {
  return taking("sub start? end?", (text, sought, start = null, end = null) => {
    const { length } = characters(text);
    const place = (value: Value): number =>
      asCount(value) < 0 ? Math.max(0, asCount(value) + length) : asCount(value);
    const [from, to] = [start === null ? 0 : place(start), end === null ? length : Math.min(length, place(end))];
    return search(from > to ? undefined : strings.substring(text, from, to), sought, from);
  });
}

function finding(how: "indexOf" | "lastIndexOf", missing: () => Value): Method {
  return searching((part, sought, offset) => {
    const text = asText(sought);
    const at = part?.[how](text) ?? -1;
    return part === undefined || at < 0 ? missing() : BigInt(offset + characters(part.slice(0, at)).length);
  });
}

function affix(how: "startsWith" | "endsWith"): Method {
  return searching((part, sought) =>
    (sought instanceof Tuple ? sought.items : [sought]).map(asText).some((text) => part?.[how](text)),
  );
}

function partitioning(how: "indexOf" | "lastIndexOf"): Method {
  return taking("sep", (text, given) => {
    const mark = separator(given);
    const at = text[how](mark);
    if (at < 0) return new Tuple(how === "indexOf" ? [text, "", ""] : ["", "", text]);
    return new Tuple([text.slice(0, at), mark, text.slice(at + mark.length)]);
  });
}

/**
 * A method that tests for digits. Python also counts some signs that JavaScript's classes can't tell from others, such
 * as ² but not ½.
 */
function digits(pattern: RegExp): Method {
  return taking("", (text) =>
    /^[\p{N}\p{Lo}]+$/u.test(text) && !pattern.test(text) ? refuse("testing such digits") : pattern.test(text),
  );
}

const notFound = (): never => fail("index() didn't find the text. Test with `in` first, or use find().");

export const stringMethods: Table<string> = {
  upper: taking("", (text) => text.toUpperCase()),
  lower: taking("", (text) => text.toLowerCase()),
  capitalize: taking("", strings.capitalize),
  title: taking("", (text) => text.replace(/\p{Cased}+/gu, (word) => (spend(), strings.capitalize(word)))),
  swapcase: taking("", (text) => {
    if (text.includes("Σ")) refuse("swapcase() of a sigma");
    return text.replace(/(\p{Uppercase}+)|\p{Lowercase}+/gu, (run, upper) =>
      upper ? run.toLowerCase() : run.toUpperCase(),
    );
  }),
  strip: stripping("both"),
  lstrip: stripping("left"),
  rstrip: stripping("right"),
  removeprefix: taking("prefix", (text, part) =>
    text.startsWith(asText(part)) ? text.slice(asText(part).length) : text,
  ),
  removesuffix: taking("suffix", (text, part) =>
    text.endsWith(asText(part)) ? text.slice(0, text.length - asText(part).length) : text,
  ),
  center: padding(strings.center),
  ljust: padding((text, width, fill) => strings.pad(text, width, "<", fill)),
  rjust: padding((text, width, fill) => strings.pad(text, width, ">", fill)),
  zfill: taking("width", (text, width) => {
    const sign = /^[+-]/.exec(text)?.[0] ?? "";
    return sign + strings.pad(text.slice(sign.length), asCount(width) - sign.length, ">", "0");
  }),
  split: taking("sep? maxsplit?", (text, mark = null, limit = -1n) =>
    strings.split(text, mark === null ? undefined : separator(mark), asCount(limit)),
  ),
  rsplit: taking("sep? maxsplit?", (text, mark = null, limit = -1n) =>
    strings
      .split(strings.reverse(text), mark === null ? undefined : strings.reverse(separator(mark)), asCount(limit))
      .map(strings.reverse)
      .reverse(),
  ),
  splitlines: taking("keepends?", (text, keep = false) => strings.splitLines(text, truthy(keep))),
  partition: partitioning("indexOf"),
  rpartition: partitioning("lastIndexOf"),
  join: taking("iterable", (text, items) => strings.join(toList(items).map(asText), text)),
  replace: taking("old new count?", (text, old, replacement, limit = -1n) =>
    strings.replace(text, asText(old), asText(replacement), asCount(limit)),
  ),
  format: braceFormat,
  startswith: affix("startsWith"),
  endswith: affix("endsWith"),
  find: finding("indexOf", () => -1n),
  rfind: finding("lastIndexOf", () => -1n),
  index: finding("indexOf", notFound),
  rindex: finding("lastIndexOf", notFound),
  count: searching((part, given) => {
    const sought = asText(given);
    if (part === undefined) return 0n;
    return BigInt(sought ? strings.split(part, sought, -1).length - 1 : characters(part).length + 1);
  }),
  islower: taking("", strings.isLower),
  isupper: taking("", strings.isUpper),
  isalpha: matching(/^\p{L}+$/u),
  isalnum: matching(/^[\p{L}\p{N}]+$/u),
  isascii: matching(/^\p{ASCII}*$/u),
  isspace: matching(new RegExp(`^[${strings.SPACE}]+$`)),
  isdecimal: matching(/^\p{Nd}+$/u),
  isdigit: digits(/^\p{Nd}+$/u),
  isnumeric: digits(/^\p{N}+$/u),
};
