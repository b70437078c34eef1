import type { KubeObject } from "@keelson/cluster";
import { getField, getPath, groupKind as toGroupKind } from "@keelson/core";
import { type Action, type DeletionTarget, makesChanges } from "../../model/actions";
import { groupBy, memo } from "../../model/collections";
import type { Issue } from "../../model/errors";
import { CRD, type Identity, NAMESPACE, formatTitle, identityKey, listSome } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { CheckContext, ClusterReader } from "../../pipeline/check/context";
import { isUpdate } from "../../roles/object/types";
import { Ancestry } from "./ancestry";
import { type Check, type Deletion, listDeletions } from "./deletions";

/** One of the stack's objects that the plan must not lose. */
interface Kept {
  identity: Identity;
  why: string;
  seen: { live: KubeObject; reader: ClusterReader } | undefined;
  /** The UIDs of the owners that this plan frees it from, which happens before anything is pruned. */
  freedFrom?: string[];
}

/** An owner that is unknown is taken for another one, and `recheckFreed` looks again. */
function freedOwners(action: Action): string[] {
  if (!isUpdate(action) || !makesChanges(action)) return [];
  const after: unknown = action.after.metadata.ownerReferences ?? [];
  const stays = (uid: string): boolean =>
    !Array.isArray(after) || after.some((owner) => getField(owner, "uid") === uid);
  return (action.live.metadata.ownerReferences ?? []).map(({ uid }) => uid).filter((uid) => !stays(uid));
}

async function listKept({ actions, removals, untouched }: Plan, context: CheckContext): Promise<Kept[]> {
  const declared = actions.flatMap((action): Kept[] => {
    const { node, entry, live } = action;
    if (!entry || !ownsObject(entry)) return [];
    const seen = live && { live, reader: context.reader(node.connectionKey) };
    return [{ identity: entry, why: "still declared", seen, freedFrom: freedOwners(action) }];
  });
  const leaving = removals.flatMap((removal) => {
    const { entry, steps } = removal;
    const why =
      entry.deletion.protect && !removal.isHarmless ? "protected" : steps[0]?.retained ? "retained" : undefined;
    return ownsObject(entry) && why ? [{ identity: entry, why }] : [];
  });
  const others = untouched.map(({ identity, declared }) => ({
    identity,
    why: declared ? "still declared" : "still in the stack",
  }));
  const read = await Promise.all(
    [...others, ...leaving].map(async (one) => ({ ...one, seen: await context.readOwn(one.identity) })),
  );
  return [...declared, ...read];
}

/** For each deletion, the kept objects that descend from its object. */
async function descendantsAmong(kept: Kept[], ancestry: Ancestry): Promise<Map<Deletion, Kept[]>> {
  const descendants = new Map<Deletion, Kept[]>();
  const cascades = await Promise.all(
    kept.map(({ seen }) => (seen ? ancestry.cascadingDeletions(seen.reader, seen.live) : [])),
  );
  kept.forEach((one, index) => {
    for (const deletion of cascades[index] ?? []) {
      const freed = "tag" in deletion.about && one.freedFrom?.some((uid) => uid === deletion.target.live.metadata.uid);
      if (!freed) memo(descendants, deletion, () => []).push(one);
    }
  });
  return descendants;
}

/** The group and kind of a CRD's instances. */
export function kindDefinedBy(crd: KubeObject): string {
  return `${String(getPath(crd, ["spec", "group"]))}/${String(getPath(crd, ["spec", "names", "kind"]))}`;
}

function cascadeIssue(
  { about, verb }: Pick<Deletion, "about" | "verb">,
  taken: readonly Pick<Kept, "identity" | "why">[],
): Issue {
  const list = listSome(taken.map(({ identity, why }) => `${formatTitle(identity)} (${why})`));
  const hint =
    verb === "Replacing"
      ? "Remove those from the program first."
      : "Keep it in the program, or give it retainOnDelete, or let those be deleted too.";
  return {
    severity: "error",
    code: "cascade",
    about,
    message: `${verb} it would also delete:${list}`,
    hint: `\n${hint}`,
  };
}

/** A deletion takes along a namespace's contents, a CRD's instances and an owner's dependents. No option allows it to take what is kept. */
export const checkCascade: Check = async (plan, context) => {
  const deletions = listDeletions(plan);
  if (deletions.length === 0) return [];
  const kept = await listKept(plan, context);
  const byNamespace = groupBy(kept, ({ identity }) => `${identity.cluster}/${identity.namespace}`);
  const byKind = groupBy(kept, ({ identity }) => `${identity.cluster}/${toGroupKind(identity)}`);
  const ancestry = new Ancestry(deletions);
  const descendants = await descendantsAmong(kept, ancestry);

  const heldBy = ({ identity, live }: DeletionTarget): Kept[] | undefined => {
    if (toGroupKind(identity) === NAMESPACE) return byNamespace.get(`${identity.cluster}/${identity.name}`);
    return toGroupKind(identity) === CRD ? byKind.get(`${identity.cluster}/${kindDefinedBy(live)}`) : undefined;
  };
  const issues = deletions.flatMap((deletion) => {
    const taken = [...new Set([...(heldBy(deletion.target) ?? []), ...(descendants.get(deletion) ?? [])])].filter(
      ({ identity }) => identityKey(identity) !== identityKey(deletion.target.identity),
    );
    return taken.length > 0 ? [cascadeIssue(deletion, taken)] : [];
  });
  return [...ancestry.warnings, ...issues];
};

/** Before an owner is pruned: the objects that the plan was to free from it must be free. */
export async function recheckFreed(
  target: DeletionTarget,
  { actions, removals }: Plan,
  context: CheckContext,
): Promise<Issue[]> {
  const { uid = "" } = target.live.metadata;
  const freed = actions.filter((action) => action.live?.metadata.ownerReferences && freedOwners(action).includes(uid));
  const removal = freed.length > 0 ? removals.find(({ deletes }) => deletes === target) : undefined;
  if (!removal || removal.entry.deletion.propagationPolicy === "Orphan") return [];
  const owned = await Promise.all(
    freed.map(async ({ node: { connectionKey, identity } }) => {
      const owners = identity && (await context.reader(connectionKey).read(identity))?.metadata.ownerReferences;
      return identity && owners?.length && owners.every((owner) => owner.uid === uid)
        ? [{ identity, why: "still declared" }]
        : [];
    }),
  );
  return owned.flat().length > 0 ? [cascadeIssue({ about: removal.entry, verb: "Deleting" }, owned.flat())] : [];
}
