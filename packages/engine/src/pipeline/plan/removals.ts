import { type Removal, dropEntry } from "../../model/actions";
import { groupBy } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { formatTitle, listSome } from "../../model/identity";
import { NotYet } from "../../model/nodes";
import { EntryStays, type PlanContext, type RemovalContext } from "./context";
import type { Planner } from "./planner";

function unreachable({ cluster }: Entry, { inventory }: PlanContext): EntryStays {
  const context = inventory.facts.contexts[cluster];
  return new EntryStays(
    "no-provider",
    `No provider in the program leads to the cluster ${cluster}${context ? ` (last reached as context "${context}")` : ""} any more, ` +
      "so these objects stay there, and in the inventory",
    "To delete them, declare a Provider for that cluster again and run once more. To leave them there, drop them with the command forget.",
  );
}

/** Plans what becomes of entries that have left the program. An entry that can't be planned is reported and left out. */
export async function planRemovals(
  planner: Planner,
  entries: readonly Entry[],
  staying: readonly Entry[],
): Promise<Removal[]> {
  const { connections, report, signal } = planner.session;
  const planning: RemovalContext = Object.assign(Object.create(planner) as PlanContext, { staying });
  const kept = new Map<Entry, EntryStays>();
  const plan = async (entry: Entry): Promise<Removal | undefined> => {
    const [connection, { planRemoval }] = [connections.forCluster(entry.cluster), planner.roles(entry)];
    try {
      if (!connection) throw unreachable(entry, planner);
      return planRemoval ? await planRemoval(entry, connection, planning) : dropEntry(entry);
    } catch (error) {
      if (error instanceof EntryStays) kept.set(entry, error);
      // A removal that rests on a pending resource is planned in a later stage.
      else if (!signal.aborted && !(error instanceof NotYet)) report.fail(error, entry);
      return undefined;
    }
  };
  const planned = await Promise.all(entries.map(plan));

  // A run must not succeed while an object stays that has left the program.
  for (const [reason, same] of groupBy(
    entries.filter((entry) => kept.has(entry)),
    (entry) => kept.get(entry)!.reason,
  )) {
    const { code, hint } = kept.get(same[0]!)!;
    report.error(code, undefined, `${reason}:${listSome(same.map(formatTitle))}`, `\n${hint}`);
  }
  return planned.filter((removal) => removal !== undefined);
}
