import { groupBy } from "../../model/collections";
import { type Entry, recordedComponents } from "../../model/entry";
import { ownsObject } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import { isValue } from "../../roles/value/entry";

/**
 * Completes the entries that a user has named for a move: by the rest of a chart or a component whose objects all go,
 * and by the generated values that only they read.
 * @returns the entries to move, and the values that they read and that must stay
 */
export function completeSelection(
  named: ReadonlySet<Entry>,
  all: ReadonlyMap<string, Entry>,
): { entries: Entry[]; staying: Entry[] } {
  const entries = [...all.values()];
  const members = groupBy(
    entries.flatMap((entry) => recordedComponents(entry).map((urn) => ({ urn, entry }))),
    ({ urn }) => urn,
  );
  const whole = [...members.values()]
    .map((group) => group.map(({ entry }) => entry))
    .filter((group) => group.some(ownsObject) && group.filter(ownsObject).every((entry) => named.has(entry)));
  const chosen = new Set([...named, ...whole.flat().filter((entry) => !isValue(entry))]);

  const values = ({ after }: Entry): Entry[] => after.flatMap((key) => all.get(key) ?? []).filter(isValue);
  const wanted = reachableFrom([...chosen, ...whole.flat()], values);
  const needed = reachableFrom(
    entries.filter((entry) => !wanted.has(entry)),
    values,
  );
  const goes = (entry: Entry): boolean => chosen.has(entry) || (wanted.has(entry) && !needed.has(entry));
  return { entries: entries.filter(goes), staying: [...wanted].filter((entry) => !goes(entry)) };
}
