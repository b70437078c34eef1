import type { ApiResource, KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { CRD, NAMESPACE, groupKindOf, listSome, titleOf } from "../identity";
import type { Plan } from "../plan/plan";
import { FEW_NAMESPACES } from "../plan/survey";
import { reachableFrom } from "../resolve/order";
import type { Doomed } from "../roles/role";
import { answered } from "../run/answers";
import { groupBy, memo } from "../run/memo";
import { stackOf } from "../run/owner";
import { Refusal } from "../run/report";
import type { Site } from "../run/site";
import { kindDefinedBy } from "./cascade";
import { ALLOW_DATA_LOSS, type Deletion, type Guard, type Objection } from "./guard";

/** What the cluster puts in every namespace, or keeps only as a by-product. */
const INCIDENTAL_KINDS = [
  "/Event",
  "events.k8s.io/Event",
  "coordination.k8s.io/Lease",
  "/Endpoints",
  "discovery.k8s.io/EndpointSlice",
];
const INCIDENTAL_OBJECTS = ["ServiceAccount/default", "ConfigMap/kube-root-ca.crt"];

interface Contents {
  objects: KubeObject[];
  /** The kinds and API groups that could not be listed. */
  unseen: string[];
}

/** Lists what namespaces and CRDs hold. */
class Inspector {
  private readonly listings = new Map<string, Promise<KubeObject[] | undefined>>();

  constructor(
    private readonly plan: Plan,
    /** Many namespaces go at once, so one list of each kind across the cluster is cheaper. */
    private readonly wide: boolean,
  ) {}

  async contentsOf({ site, identity, live }: Doomed): Promise<Contents> {
    const { resources, unreachable } = await site.cluster.discovery.all();
    const preferred = [...groupBy(resources, groupKindOf).values()].map(([first]) => first!);
    const isNamespace = groupKindOf(identity) === NAMESPACE;
    const kinds = preferred.filter((resource) =>
      isNamespace
        ? resource.namespaced &&
          resource.verbs.includes("list") &&
          resource.verbs.includes("delete") &&
          !INCIDENTAL_KINDS.includes(groupKindOf(resource))
        : groupKindOf(resource) === kindDefinedBy(live),
    );
    const lists = await Promise.all(
      kinds.map((resource) => this.list(site, resource, isNamespace ? identity.name : undefined)),
    );
    const unserved =
      !isNamespace &&
      kinds.length === 0 &&
      (getPath(live, ["spec", "versions"]) as { served?: boolean }[]).every(({ served }) => !served);
    return {
      objects: lists.flatMap((list) => list ?? []),
      unseen: [
        ...kinds.filter((_, index) => !lists[index]).map(({ kind }) => kind),
        ...(isNamespace ? unreachable.filter((apiVersion) => this.mayStoreObjects(site, apiVersion)) : []),
        ...(unserved ? ["its instances, since no version is served"] : []),
      ],
    };
  }

  /** Metrics are computed, not stored; and an API that this plan deletes goes with its objects in any case. */
  private mayStoreObjects(site: Site, apiVersion: string): boolean {
    const service = apiVersion.split("/").reverse().join(".");
    const going = [...this.plan.removals.keys()].some(
      ({ cluster, kind, name }) => cluster === site.id && kind === "APIService" && name === service,
    );
    return !going && !/(^|\.)metrics\.k8s\.io\//.test(apiVersion);
  }

  private async list(
    site: Site,
    resource: ApiResource,
    namespace: string | undefined,
  ): Promise<KubeObject[] | undefined> {
    const everywhere = this.wide && namespace ? await this.list(site, resource, undefined) : undefined;
    if (everywhere) return everywhere.filter(({ metadata }) => metadata.namespace === namespace);
    const { signal } = this.plan.planner.session;
    return memo(this.listings, `${site.id}/${groupKindOf(resource)}/${namespace}`, () =>
      site.cluster
        .list({ resource, namespace }, { signal, metadataOnly: true, retryUntil: Date.now() + 10_000 })
        .catch((error: unknown) => {
          signal.throwIfAborted();
          return answered(error, 404) ? [] : undefined;
        }),
    );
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
    (children.get(uid!) ?? []).map(({ object }) => object.metadata.uid),
  );
  return objects.filter(
    ({ kind, metadata }) => !covered.has(metadata.uid) && !INCIDENTAL_OBJECTS.includes(`${kind}/${metadata.name}`),
  );
}

/** The UIDs of what the plan deletes, and of what the stack's hooks left. */
function uidsIn({ nodes, removals }: Plan): Set<string | undefined> {
  const intents = [...nodes.values(), ...removals.values()];
  return new Set(intents.flatMap(({ doomed, owned = [] }) => [doomed?.live.metadata.uid, ...owned]));
}

const uidsOf = (objects: readonly KubeObject[]): (string | undefined)[] => objects.map(({ metadata }) => metadata.uid);

const nameOf = ({ kind, metadata }: KubeObject): string => titleOf({ kind, ...metadata });

/** A Namespace or a CRD that holds other people's objects, or may, is deleted only by leave. */
export const contentsGuard: Guard = async (deletions, plan) => {
  const containers = deletions.filter(
    ({ doomed }) => [NAMESPACE, CRD].includes(groupKindOf(doomed.identity)) && !doomed.live.metadata.deletionTimestamp,
  );
  if (plan.planner.session.options.allowDataLoss || containers.length === 0) return [];
  const inspector = new Inspector(
    plan,
    containers.filter(({ doomed }) => doomed.identity.kind === "Namespace").length > FEW_NAMESPACES,
  );
  const { owner } = plan.planner.session;
  const planned = uidsIn(plan);
  const recorded = new Set([...plan.planner.inventory.entries.values()].map(({ tag, uid }) => tag === "object" && uid));

  const judge = async ({ about, doomed, verb }: Deletion): Promise<Objection[]> => {
    const isNamespace = groupKindOf(doomed.identity) === NAMESPACE;
    const { objects, unseen } = await inspector.contentsOf(doomed);
    // An entry's object may since have been adopted by another stack.
    const ours = objects.filter((object) => recorded.has(object.metadata.uid) && owner.marks(object));
    const foreign = foreignAmong(objects, new Set([...planned, ...uidsOf(ours)]), isNamespace);

    // Minutes may pass before its turn comes.
    doomed.recheck = async () => {
      doomed.site.cluster.discovery.invalidate();
      const now = (await new Inspector(plan, false).contentsOf(doomed)).objects;
      const known = new Set([
        ...uidsIn(plan),
        ...uidsOf([...objects, ...now.filter((one) => stackOf(one) === owner.id)]),
      ]);
      for (const object of now) if ((stackOf(object) ?? owner.id) !== owner.id) known.delete(object.metadata.uid);
      const added = listSome(foreignAmong(now, known, isNamespace).map(nameOf));
      if (added)
        throw new Refusal(`It is not deleted, because it has gained these since the plan:${added}\n${ALLOW_DATA_LOSS}`);
    };

    if (foreign.length + unseen.length === 0) return [];
    const loss =
      foreign.length > 0
        ? `${verb} it would also delete objects that are not this stack's:${listSome(foreign.map(nameOf), 25)}`
        : `It may hold objects that are not this stack's, since these can't be listed:${listSome(unseen)}`;
    return [{ about, reason: `${loss}\n${ALLOW_DATA_LOSS}` }];
  };
  return (await Promise.all(containers.map(judge))).flat();
};
