import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { CRD, type Identity, NAMESPACE, groupKindOf, keyOf, listSome, titleOf } from "../identity";
import type { Plan } from "../plan/plan";
import { reachableFrom } from "../resolve/order";
import { groupBy } from "../run/memo";
import type { Deletion, Guard } from "./guard";

interface Kept {
  identity: Identity;
  why: string;
  live?: KubeObject | undefined;
}

/** The stack's objects that this plan must not lose. */
function keptIn({ planner, removals, nodes }: Plan): Kept[] {
  const { program, inventory } = planner;
  const declared = program.nodes.filter(({ body, identity }) => body.role === "object" && identity);
  const keys = new Set(program.nodes.map(({ key }) => key));
  const others = [...inventory.entries.values()].filter((entry) => entry.tag === "object" && !keys.has(entry.key));
  return [
    ...declared.map((node) => ({ identity: node.identity!, why: "still declared", live: nodes.get(node)?.live })),
    ...others.flatMap((entry): Kept[] => {
      const removal = removals.get(entry);
      if (!removal) return [{ identity: entry, why: "still in the stack" }];
      if (removal.perform && entry.deletion.protect)
        return [{ identity: entry, why: "protected", live: removal.doomed?.live }];
      return removal.steps[0]?.retained ? [{ identity: entry, why: "retained", live: removal.live }] : [];
    }),
  ];
}

/** The group and kind of a CRD's instances. */
export function kindDefinedBy(crd: KubeObject): string {
  return `${String(getPath(crd, ["spec", "group"]))}/${String(getPath(crd, ["spec", "names", "kind"]))}`;
}

/** A deletion takes along a namespace's contents, a CRD's instances and an owner's dependents. No flag allows it to take what is kept. */
export const cascadeGuard: Guard = (deletions, plan) => {
  if (deletions.length === 0) return [];
  const kept = keptIn(plan);
  const byNamespace = groupBy(kept, ({ identity }) => `${identity.cluster}/${identity.namespace}`);
  const byKind = groupBy(kept, ({ identity }) => `${identity.cluster}/${groupKindOf(identity)}`);
  const byOwner = groupBy(
    kept.flatMap((one) => (one.live?.metadata.ownerReferences ?? []).map(({ uid }) => ({ uid, one }))),
    ({ uid }) => uid,
  );
  const dependentsOf = (uid: string | undefined): Kept[] => (byOwner.get(uid!) ?? []).map(({ one }) => one);

  const takenBy = ({ doomed: { identity, live }, orphans }: Deletion): Kept[] => [
    ...((groupKindOf(identity) === NAMESPACE && byNamespace.get(`${identity.cluster}/${identity.name}`)) || []),
    ...((groupKindOf(identity) === CRD && byKind.get(`${identity.cluster}/${kindDefinedBy(live)}`)) || []),
    ...(orphans ? [] : reachableFrom(dependentsOf(live.metadata.uid), (one) => dependentsOf(one.live?.metadata.uid))),
  ];
  return deletions.flatMap((deletion) => {
    const taken = takenBy(deletion).filter(({ identity }) => keyOf(identity) !== keyOf(deletion.doomed.identity));
    if (taken.length === 0) return [];
    const list = listSome(taken.map(({ identity, why }) => `${titleOf(identity)} (${why})`));
    const remedy =
      deletion.verb === "Replacing"
        ? "Remove those from the program first."
        : "Keep it in the program, give it retainOnDelete, or remove those too.";
    return [{ about: deletion.about, reason: `${deletion.verb} it would also delete:${list}\n${remedy}` }];
  });
};
