import type { RequestOptions } from "@keelson/cluster";
import { memo } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { type Identity, identityKey } from "../../model/identity";
import type { Owner } from "../../model/owner";
import { makeStep, withStepIds } from "../../model/steps";
import type { ApplyContext } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import type { RemovalContext } from "../../pipeline/plan/context";
import type { Reassignment } from "../../pipeline/role";
import type { ClusterConnection } from "../../session/connection";
import { removeOwnershipLabels } from "../object/apply/disown";
import { reassignOwned } from "../object/apply/reassign";
import { leftByHooks } from "./entry";
import { isKept } from "./hook-objects";
import type { ClearHooks, Leftover } from "./types";

const assignedByPlan = new WeakMap<RemovalContext, Set<string>>();

/** One hook may belong to several phases. These are the keys of the objects whose removal the plan has already, or must not have. */
const assignedIn = (planning: RemovalContext): Set<string> =>
  memo(assignedByPlan, planning, () => new Set(planning.staying.flatMap(leftByHooks).map(identityKey)));

/** Plans the deletion of what an entry's hooks have left, but for the objects that are `spared`. */
export async function planLeftovers<E extends Entry>(
  entry: E,
  connection: ClusterConnection,
  planning: RemovalContext,
  spared: readonly Identity[] = [],
): Promise<ClearHooks<E>> {
  const { session, program, inventory } = planning;
  const assignedLeftovers = assignedIn(planning);
  const candidates = leftByHooks(entry).filter((identity) => {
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
    isHarmless: leftovers.length === 0,
    steps: withStepIds(entry.key, steps),
    alsoDeletes: going,
    owned: going.map(({ live }) => live.metadata.uid),
    basis: leftovers.length > 0 ? leftovers.map(({ live }) => live.metadata.uid) : undefined,
  };
}

export async function clearLeftovers(entry: Entry, leftovers: readonly Leftover[], work: ApplyContext): Promise<void> {
  const { owner, connections } = work.session;
  const clear = (one: Leftover): Promise<unknown> =>
    one.stays
      ? work.write((request) => removeOwnershipLabels(connections.get(one.connectionKey), one.identity, owner, request))
      : deleteObject(work, one, entry.deletion, (current) => owner.labels(current));
  // All at once, since a claim goes only after the pods that use it.
  for (const result of await Promise.allSettled(leftovers.map(clear)))
    if (result.status === "rejected") throw result.reason;
}

/** Takes the ownership labels off what an entry's hooks have left. */
export async function forgetLeftovers(
  entry: Entry,
  connection: ClusterConnection,
  owner: Owner,
  request: RequestOptions,
): Promise<void> {
  for (const identity of leftByHooks(entry))
    await removeOwnershipLabels(connection, identity, owner, request, owner.manager);
}

/** Gives what an entry's hooks have left to another stack, whose next run of those hooks must be able to replace it. */
export async function reassignLeftovers(entry: Entry, reassignment: Reassignment): Promise<object> {
  for (const identity of leftByHooks(entry)) await reassignOwned(identity, reassignment);
  return {};
}
