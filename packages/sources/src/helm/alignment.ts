import { layersOf, positionsOf, textsOf } from "./leaves";
import { isCertificate, type RandomCall } from "./random-calls";

/** A random text of a new rendering, and what stands in its place in an earlier one. */
export interface Match {
  call: RandomCall;
  /** The text's index in `textsOf(call)`. */
  part: number;
  was: string;
  /** How much of the text around the two agrees. */
  score: number;
}

const PEM = /-----BEGIN [^-]+-----\n[\w+/=\n]+-----END [^-]+-----/g;

/** How many characters agree, from these two places on in one direction. */
function agreement(a: string, from: number, b: string, otherFrom: number, step: 1 | -1): number {
  let count = 0;
  while (a[from + count * step] !== undefined && a[from + count * step] === b[otherFrom + count * step]) count++;
  return count;
}

/** The spans of `old` that may have stood where `text` now has `own`: after the same words, or of the same sort. */
function candidates(text: string, at: number, own: string, old: string, known: readonly string[]): [number, string][] {
  if (text.trim().length === own.length) return [[0, own.includes("\n") ? old.trim() : unpadded(old, text, at, own)]];
  const escape = (literal: string): string => literal.replace(/\W/g, "\\$&");
  const before = /.{0,12}$/.exec(text.slice(Math.max(0, at - 12), at))![0];
  const after = text[at + own.length];
  const pattern = own.includes("\n")
    ? PEM
    : new RegExp(`(?<=${before ? escape(before) : "^"}).+?(?=${after ? escape(after) : "$"})`, "g");
  const found = [
    ...known.flatMap((one) => positionsOf(one, old).map((index): [number, string] => [index, one])),
    ...[...old.matchAll(pattern)].map((match): [number, string] => [match.index, match[0]]),
  ];
  // A text that the new value still has belongs to another call.
  return found.filter(([, was]) => !text.includes(was));
}

/** The earlier value without the white space that the template puts around it, such as a block's last line break. */
function unpadded(old: string, text: string, at: number, own: string): string {
  const [start, end] = [text.slice(0, at), text.slice(at + own.length)];
  return old.startsWith(start) && old.endsWith(end) ? old.slice(at, old.length - end.length) : old;
}

/**
 * Finds what an earlier value has in the place of each random text of a new one. Each is used once, the best fit first.
 * @param earlierCalls the calls of the earlier rendering, as far as they are known
 */
export function align(
  value: unknown,
  calls: readonly RandomCall[],
  earlier: unknown,
  earlierCalls: readonly RandomCall[],
): Match[] {
  const [layers, oldLayers] = [layersOf(value), layersOf(earlier)];
  const all = calls.flatMap((call) =>
    textsOf(call).flatMap((own, part) => {
      const layer = layers.findIndex((one) => positionsOf(own, one).length > 0);
      const [text = "", old = ""] = [layers[layer], oldLayers[layer]];
      const known = earlierCalls
        .filter(({ name, result }) => name === call.name && !isCertificate(result))
        .flatMap(textsOf);
      return positionsOf(own, text).flatMap((at) =>
        candidates(text, at, own, old, known).map(([index, was]) => {
          const around =
            agreement(text, at - 1, old, index - 1, -1) + agreement(text, at + own.length, old, index + was.length, 1);
          const score = text.trim().length === own.length ? Infinity : around;
          return { call, part, was, score, places: [`new ${layer} ${at}`, `old ${layer} ${index}`] };
        }),
      );
    }),
  );
  const taken = new Set<string>();
  return all
    .filter(({ was }) => was !== "")
    .sort((a, b) => b.score - a.score || 0)
    .filter(({ places }) => places.every((place) => !taken.has(place)) && places.map((place) => taken.add(place)));
}
