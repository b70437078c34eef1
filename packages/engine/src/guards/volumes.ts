import type { KubeObject } from "@keelson/cluster";
import { CLAIM, NAMESPACE, groupKindOf, idOf, isBuiltIn, listSome } from "../identity";
import { podPathOf } from "../resolve/pod-references";
import { unless } from "../run/answers";
import { memo } from "../run/memo";
import { KNOWN } from "../run/site";
import type { Deletion, Guard, Objection } from "./guard";

export const ALLOW_DATA_LOSS = "If that data may go, pass --allow-data-loss.";

/** In `up`, a volume is deleted only by leave. Deleting the stack's own is what `destroy` is for. */
export const volumesGuard: Guard = async (deletions, { planner }) => {
  const { options, signal } = planner.session;
  if (options.allowDataLoss) return [];
  const destroying = planner.command === "destroy";
  const listings = new Map<string, Promise<KubeObject[] | undefined>>();

  async function claimsTakenBy({ doomed: { site, identity, live }, orphans }: Deletion): Promise<KubeObject[]> {
    const isNamespace = groupKindOf(identity) === NAMESPACE;
    if (!isNamespace && (orphans || (isBuiltIn(identity) && !podPathOf(identity)))) return [];
    const namespace = isNamespace ? identity.name : identity.namespace;
    const claims = await memo(listings, `${site.id}/${namespace}`, () =>
      site.cluster.list({ resource: KNOWN.claims, namespace }, { signal, metadataOnly: true }).catch(unless(403)),
    );
    return (claims ?? []).filter(
      ({ metadata }) => isNamespace || metadata.ownerReferences?.some(({ uid }) => uid === live.metadata.uid),
    );
  }

  const objections = (destroying ? [] : deletions).map(async (deletion): Promise<Objection[]> => {
    const { about, doomed, verb } = deletion;
    if ([CLAIM, "/PersistentVolume"].includes(groupKindOf(doomed.identity)))
      return [{ about, reason: `${verb} it would destroy its data. ${ALLOW_DATA_LOSS}` }];
    const claims = (await claimsTakenBy(deletion)).map(({ metadata }) => `PersistentVolumeClaim ${idOf(metadata)}`);
    return claims.length > 0
      ? [{ about, reason: `${verb} it would also delete these volumes:${listSome(claims)}\n${ALLOW_DATA_LOSS}` }]
      : [];
  });
  return (await Promise.all(objections)).flat();
};
