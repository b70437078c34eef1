import type { ApiResource, KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import type { DeletionTarget } from "../../model/actions";
import { groupBy } from "../../model/collections";
import type { Issue } from "../../model/errors";
import { CRD, NAMESPACE, formatTitle, isInEveryNamespace, listSome } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import { owningStack } from "../../model/owner";
import type { Plan } from "../../model/plan";
import type { CheckContext, ClusterReader } from "../../pipeline/check/context";
import type { WriteContext } from "../../pipeline/check/write-checks";
import { FEW_NAMESPACES } from "../../pipeline/live/listings";
import { answered } from "../../refusals/answers";
import { kindDefinedBy } from "./cascade";
import { type Check, type Deletion, dataLoss, listDeletions } from "./deletions";

/** What the cluster puts in every namespace, or keeps only as a by-product. */
const INCIDENTAL_KINDS = [
  "/Event",
  "events.k8s.io/Event",
  "coordination.k8s.io/Lease",
  "/Endpoints",
  "discovery.k8s.io/EndpointSlice",
];

interface Contents {
  objects: KubeObject[];
  /** The kinds and API groups that could not be listed. */
  unseen: string[];
}

/** Lists what namespaces and CRDs hold. */
class Inspector {
  constructor(
    private readonly plan: Plan,
    private readonly context: CheckContext,
    /** Many namespaces go at once, so one list of each kind across the cluster is cheaper. */
    private readonly wide: boolean,
  ) {}

  async listContents({ connectionKey, identity, live }: DeletionTarget): Promise<Contents> {
    const reader = this.context.reader(connectionKey);
    const { resources, unreachable } = await reader.resources();
    const preferred = [...groupBy(resources, toGroupKind).values()].flatMap((versions) => versions.slice(0, 1));
    const isNamespace = toGroupKind(identity) === NAMESPACE;
    const kinds = preferred.filter((resource) =>
      isNamespace
        ? resource.namespaced &&
          resource.verbs.includes("list") &&
          resource.verbs.includes("delete") &&
          !INCIDENTAL_KINDS.includes(toGroupKind(resource))
        : toGroupKind(resource) === kindDefinedBy(live),
    );
    const lists = await Promise.all(
      kinds.map((resource) => this.list(reader, resource, isNamespace ? identity.name : undefined)),
    );
    const unserved =
      !isNamespace &&
      kinds.length === 0 &&
      (getPath(live, ["spec", "versions"]) as { served?: boolean }[]).every(({ served }) => !served);
    return {
      objects: lists.flatMap((list) => list ?? []),
      unseen: [
        ...kinds.filter((_, index) => !lists[index]).map(({ kind }) => kind),
        ...(isNamespace ? unreachable.filter((apiVersion) => this.mayStoreObjects(reader, apiVersion)) : []),
        ...(unserved ? ["its instances, since no version is served"] : []),
      ],
    };
  }

  /** Metrics are computed, not stored; and an API that this plan deletes goes with its objects in any case. */
  private mayStoreObjects(reader: ClusterReader, apiVersion: string): boolean {
    const service = apiVersion.split("/").reverse().join(".");
    const going = this.plan.removals.some(
      ({ entry: { cluster, kind, name } }) => cluster === reader.id && kind === "APIService" && name === service,
    );
    return !going && !/(^|\.)metrics\.k8s\.io\//.test(apiVersion);
  }

  private async list(
    reader: ClusterReader,
    resource: ApiResource,
    namespace: string | undefined,
  ): Promise<KubeObject[] | undefined> {
    const everywhere = this.wide && namespace ? await this.list(reader, resource, undefined) : undefined;
    if (everywhere) return everywhere.filter(({ metadata }) => metadata.namespace === namespace);
    return reader
      .list({ resource, namespace }, { metadataOnly: true, patience: 10_000 })
      .catch((error: unknown) => (answered(error, 404) ? [] : undefined));
  }
}

/** The objects that are neither the stack's, nor descendants of those, nor already on their way out. */
function foreignAmong(
  objects: readonly KubeObject[],
  ours: ReadonlySet<string | undefined>,
  whole: boolean,
): KubeObject[] {
  const children = groupBy(
    objects.flatMap((object) => (object.metadata.ownerReferences ?? []).map(({ uid }) => ({ uid, object }))),
    ({ uid }) => uid,
  );
  const present = new Set(objects.map(({ metadata }) => metadata.uid));
  // A pod outlives its deleted ReplicaSet for a moment.
  const abandoned = ({ metadata: { ownerReferences = [] } }: KubeObject): boolean =>
    whole &&
    ownerReferences.length > 0 &&
    ownerReferences.every(({ uid, apiVersion }) => !present.has(uid) && /^(apps|batch)\//.test(apiVersion));
  const going = objects
    .filter((object) => object.metadata.deletionTimestamp || abandoned(object))
    .map(({ metadata }) => metadata.uid);
  const covered = reachableFrom([...ours, ...going], (uid) =>
    (children.get(uid ?? "") ?? []).map(({ object }) => object.metadata.uid),
  );
  return objects.filter(
    ({ kind, metadata }) => !covered.has(metadata.uid) && !isInEveryNamespace({ kind, name: metadata.name }),
  );
}

/** The UIDs of what the plan deletes, and of what the stack's hooks left. */
function plannedUids({ actions, removals }: Plan): (string | undefined)[] {
  return [...actions, ...removals].flatMap(({ deletes, owned = [] }) => [deletes?.live.metadata.uid, ...owned]);
}

/** The UIDs of the objects that the inventory has on record. */
function recordedUids({ actions, removals, untouched }: Plan): Set<string | undefined> {
  const entries = [
    ...actions.flatMap(({ entry, desired }) => [entry, desired?.previous]),
    ...removals.map(({ entry }) => entry),
  ];
  return new Set([...entries.filter((entry) => entry && ownsObject(entry)), ...untouched].map((one) => one?.uid));
}

const listUids = (objects: readonly KubeObject[]): (string | undefined)[] =>
  objects.map(({ metadata }) => metadata.uid);

const objectTitle = ({ kind, metadata }: KubeObject): string => formatTitle({ kind, ...metadata });

function isContainer({ identity, live }: DeletionTarget): boolean {
  return [NAMESPACE, CRD].includes(toGroupKind(identity)) && !live.metadata.deletionTimestamp;
}

function inspectorFor(plan: Plan, context: CheckContext): Inspector {
  const namespaces = listDeletions(plan).filter(
    ({ target }) => isContainer(target) && target.identity.kind === "Namespace",
  );
  return new Inspector(plan, context, namespaces.length > FEW_NAMESPACES);
}

/**
 * Refuses to delete a Namespace or a CRD that holds other people's objects, or may hold some, unless `allowDataLoss`
 * is set.
 */
export const checkContents: Check = async (plan, context) => {
  const containers = listDeletions(plan).filter(({ target }) => isContainer(target));
  if (context.options.allowDataLoss || containers.length === 0) return [];
  const [inspector, planned, recorded] = [inspectorFor(plan, context), plannedUids(plan), recordedUids(plan)];
  const judge = async ({ about, target, verb }: Deletion): Promise<Issue[]> => {
    const { objects, unseen } = await inspector.listContents(target);
    // An entry's object may since have been adopted by another stack.
    const ours = objects.filter(
      (object) =>
        (recorded.has(object.metadata.uid) && context.owner.labels(object)) || context.isDeletedFirst?.(object),
    );
    const foreign = foreignAmong(
      objects,
      new Set([...planned, ...listUids(ours)]),
      toGroupKind(target.identity) === NAMESPACE,
    );
    if (foreign.length > 0)
      return [
        dataLoss(
          about,
          `${verb} it would also delete objects that are not this stack's:${listSome(foreign.map(objectTitle), 25)}\n`,
        ),
      ];
    if (unseen.length === 0) return [];
    return [
      dataLoss(
        about,
        `It may hold objects that are not this stack's, since these can't be listed:${listSome(unseen)}\n`,
      ),
    ];
  };
  return (await Promise.all(containers.map(judge))).flat();
};

/** Minutes may pass between the plan and a deletion. */
export async function recheckContents(
  target: DeletionTarget,
  { plan, planned, made }: WriteContext,
  current: CheckContext,
): Promise<Issue[]> {
  if (current.options.allowDataLoss || !isContainer(target)) return [];
  const { id } = current.owner;
  const before = (await inspectorFor(plan, planned).listContents(target)).objects;
  const now = (await new Inspector(plan, current, false).listContents(target)).objects;
  const known = new Set([
    ...plannedUids(plan),
    ...made,
    ...listUids([...before, ...now.filter((one) => owningStack(one) === id)]),
  ]);
  for (const object of now) if ((owningStack(object) ?? id) !== id) known.delete(object.metadata.uid);
  const added = listSome(foreignAmong(now, known, toGroupKind(target.identity) === NAMESPACE).map(objectTitle));
  return added ? [dataLoss(undefined, `It is not deleted, because it has gained these since the plan:${added}\n`)] : [];
}
