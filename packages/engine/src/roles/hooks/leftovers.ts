import { hookData, isKept } from "./hook-objects";
import type { Leftover, RemovalOfType } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { type Identity, identityKey } from "../../model/identity";
import { makeStep, withStepIds } from "../../model/steps";
import type { ClusterConnection } from "../../session/connection";
import type { PlanContext } from "../../pipeline/plan/context";

/** Plans the removal of entries. */
export interface RemovalPlanning extends PlanContext {
  /** One hook may belong to several phases. By key: the objects whose removal the plan has already, or must not have. */
  readonly assignedLeftovers: Set<string>;
}

/** Plans the deletion of what an entry's hooks have left, but for the objects that are `spared`. */
export async function planLeftovers(
  entry: Entry,
  connection: ClusterConnection,
  planning: RemovalPlanning,
  spared: readonly Identity[] = [],
): Promise<RemovalOfType<"clear-hooks">> {
  const { session, program, inventory, assignedLeftovers } = planning;
  const candidates = (hookData(entry).left ?? []).filter((identity) => {
    const key = identityKey(identity);
    const stays =
      spared.some((other) => identityKey(other) === key) ||
      program.declared.object(identity) ||
      inventory.entries.has(key);
    return !stays && !assignedLeftovers.has(key) && assignedLeftovers.add(key);
  });
  const lives = await Promise.all(candidates.map((identity) => connection.read(identity)));
  const leftovers = candidates.flatMap((identity, index): Leftover[] => {
    const live = lives[index];
    if (!live || !session.owner.labels(live)) return [];
    return [
      { connectionKey: connection.key, identity, live, stays: Boolean(entry.deletion.retainOnDelete) || isKept(live) },
    ];
  });
  const going = leftovers.filter(({ stays }) => !stays);
  const steps = leftovers.map(({ identity, stays }) =>
    makeStep(
      "delete",
      { ...entry, namespace: undefined, ...identity },
      { note: "left by a hook", ...(stays && { retained: true }) },
    ),
  );
  return {
    type: "clear-hooks",
    entry,
    leftovers,
    steps: withStepIds(entry.key, steps),
    alsoDeletes: going,
    owned: going.map(({ live }) => live.metadata.uid),
    basis: leftovers.length > 0 ? leftovers.map(({ live }) => live.metadata.uid) : undefined,
  };
}
