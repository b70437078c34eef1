import type { ApiResource, KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { findReferences, podTemplatePath } from "@keelson/schema";
import { deletesClaims } from "../../manifests/claims";
import { makesChanges } from "../../model/actions";
import { memo } from "../../model/collections";
import type { Issue } from "../../model/errors";
import { CRD, NAMESPACE, PVC, formatTitle, isBuiltIn, listSome } from "../../model/identity";
import type { ResolvedNode } from "../../model/nodes";
import type { CheckContext, ClusterReader } from "../../pipeline/check/context";
import { unless } from "../../refusals/answers";
import { isVolume } from "../../roles/hooks/hook-objects";
import { isUpdate } from "../../roles/object/types";
import { KNOWN } from "../../session/connection";
import { Ancestry } from "./ancestry";
import { type Check, type Deletion, dataLoss, listDeletions, uncheckedWarning } from "./deletions";

const listTitles = (volumes: readonly KubeObject[]): string =>
  listSome(volumes.map(({ kind, metadata }) => formatTitle({ kind, ...metadata })));

/** Lists claims or volumes. Resolves to undefined if the user may not. */
function listVolumes(
  reader: ClusterReader,
  resource: ApiResource,
  namespace?: string,
): Promise<KubeObject[] | undefined> {
  return reader.list({ resource, namespace }, { metadataOnly: true }).catch(unless(403));
}

/** Finds the claims and volumes that a plan deletes without naming them. */
class Volumes {
  private readonly cascades = new Map<KubeObject, Promise<Deletion[]>>();
  readonly ancestry: Ancestry;

  constructor(
    private readonly context: CheckContext,
    deletions: readonly Deletion[],
  ) {
    this.ancestry = new Ancestry(deletions);
  }

  /** The volumes that are seen to go with it and, if the user can't see all, what is hidden. */
  async takenBy(deletion: Deletion): Promise<{ taken: KubeObject[]; unseen: string | undefined }> {
    const { connectionKey, identity } = deletion.target;
    const reader = this.context.reader(connectionKey);
    const isNamespace = toGroupKind(identity) === NAMESPACE;
    // An owner is in its dependent's namespace, or in none.
    const namespace = isNamespace ? identity.name : identity.namespace;
    const claims = await listVolumes(reader, KNOWN.claims, namespace);
    const volumes = namespace ? [] : await listVolumes(reader, KNOWN.volumes);
    const where = namespace ? `in ${namespace}` : "in all namespaces";
    const unlisted = !claims ? `list claims ${where}` : !volumes ? "list volumes" : undefined;
    if (isNamespace) return { taken: claims ?? [], unseen: unlisted };

    const owned = [...(claims ?? []), ...(volumes ?? [])].filter(({ metadata }) => metadata.ownerReferences);
    const cascades = await Promise.all(
      owned.map((volume) => memo(this.cascades, volume, () => this.ancestry.cascadingDeletions(reader, volume))),
    );
    const { unseenIn } = this.ancestry;
    const unread = (namespace ? unseenIn.has(namespace) : unseenIn.size > 0)
      ? `read the owners of all claims ${where}`
      : undefined;
    return { taken: owned.filter((_, index) => cascades[index]?.includes(deletion)), unseen: unlisted ?? unread };
  }
}

/** Any object can be made a claim's owner. These are the ones that operators and controllers do make one. */
function mayOwnClaims({ target: { identity, live }, orphans }: Deletion): boolean {
  if ([NAMESPACE, CRD].includes(toGroupKind(identity))) return true;
  const mountsClaim =
    podTemplatePath(live) !== undefined && findReferences(live, live).some(({ groupKind }) => groupKind === PVC);
  return !orphans && (!isBuiltIn(identity) || mountsClaim || deletesClaims(live, "whenDeleted"));
}

async function judgeDeletion(deletion: Deletion, volumes: Volumes): Promise<Issue[]> {
  const { target, verb, about } = deletion;
  if (isVolume(target.identity)) return [dataLoss(about, `${verb} it would destroy its data.`)];
  const { taken, unseen } = await volumes.takenBy(deletion);
  if (taken.length > 0) return [dataLoss(about, `${verb} it would also delete these volumes:${listTitles(taken)}\n`)];
  // A StatefulSet that has yet to be created again has no UID, and is on record as no claim's owner.
  if ((unseen || !target.live.metadata.uid) && !deletion.orphans && deletesClaims(target.live, "whenDeleted"))
    return [dataLoss(about, `${verb} it would also delete its claims, as its retention policy says.`)];
  if (!unseen) return [];
  if (mayOwnClaims(deletion))
    return [dataLoss(about, `${verb} it may also delete volumes, and this user may not ${unseen} to find out.`)];
  return [
    uncheckedWarning(
      `This user may not ${unseen}, so it is not checked whether one belongs to an object that is deleted.`,
    ),
  ];
}

/** The ordinals of a StatefulSet's pods: from the first, up to but without the second. */
function podOrdinals(set: unknown): [number, number] {
  const [start = 0, replicas = 1] = [["ordinals", "start"], ["replicas"]].map((path) =>
    getPath(set, ["spec", ...path]),
  );
  return typeof start === "number" && typeof replicas === "number" ? [start, start + replicas] : [0, Infinity];
}

/**
 * A StatefulSet with `whenScaled: Delete` loses volumes in a mere update. What is unknown in the plan passes here, and
 * is checked on the final manifest.
 */
export async function checkScaling(
  node: ResolvedNode,
  live: KubeObject,
  after: unknown,
  context: CheckContext,
): Promise<Issue[]> {
  if (context.options.allowDataLoss || !deletesClaims(after, "whenScaled")) return [];
  const [[oldStart, oldEnd], [start, end]] = [podOrdinals(live), podOrdinals(after)];
  const goes = (ordinal: number): boolean =>
    ordinal >= oldStart && ordinal < oldEnd && (ordinal < start || ordinal >= end);
  if (!goes(oldStart) && !goes(oldEnd - 1)) return [];
  const templates = (getPath(live, ["spec", "volumeClaimTemplates"]) ?? []) as KubeObject[];
  const prefixes = templates.map(({ metadata }) => `${metadata.name}-${live.metadata.name}-`);
  const taken = (await listVolumes(context.reader(node.connectionKey), KNOWN.claims, live.metadata.namespace))?.filter(
    ({ metadata: { name } }) =>
      prefixes.some((prefix) => name.startsWith(prefix) && goes(Number(name.slice(prefix.length)))),
  );
  if (!taken) return [dataLoss(node, "Scaling it down would delete claims, as its retention policy says.")];
  return taken.length > 0 ? [dataLoss(node, `Scaling it down would delete these volumes:${listTitles(taken)}\n`)] : [];
}

/**
 * Refuses an `up` that deletes a volume, unless `allowDataLoss` is set. A `destroy` is meant to delete the stack's
 * own volumes.
 */
export const checkVolumes: Check = async (plan, context) => {
  if (context.options.allowDataLoss || plan.command === "destroy") return [];
  const deletions = listDeletions(plan);
  const volumes = new Volumes(context, deletions);
  const scaling = plan.actions.flatMap((action) =>
    isUpdate(action) && makesChanges(action) && toGroupKind(action.live) === "apps/StatefulSet"
      ? [checkScaling(action.node, action.live, action.after, context)]
      : [],
  );
  const issues = await Promise.all([...deletions.map((deletion) => judgeDeletion(deletion, volumes)), ...scaling]);
  return [...volumes.ancestry.warnings, ...issues.flat()];
};
