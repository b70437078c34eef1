import { distance } from "fastest-levenshtein";

const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");
const letters = (name: string): string => [...name].sort().join("");

/** The candidate that a misspelt name most likely meant, if any is close. */
function closest(name: string, candidates: Iterable<string>): string | undefined {
  const wanted = plain(name);
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.max(1, Math.floor(wanted.length / 4))) + 1;
  for (const candidate of candidates) {
    const other = plain(candidate);
    if (Math.abs(other.length - wanted.length) >= bestDistance) continue;
    const edits = distance(wanted, other);
    // Two swapped letters are one slip, though they take two edits.
    const slips = edits === 2 && letters(wanted) === letters(other) ? 1 : edits;
    if (slips < bestDistance) [best, bestDistance] = [candidate, slips];
  }
  return best;
}

/** A sentence to append to an error, with its leading space, or nothing. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const suggestion = closest(name, candidates);
  return suggestion === undefined ? "" : ` Did you mean ${suggestion}?`;
}
