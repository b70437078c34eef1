import type { ApiError, ApiResource, KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { groupBy } from "../../model/collections";
import { CRD, type Identity, formatTitle, identityKey, listSome } from "../../model/identity";
import type { ClusterReader } from "../../pipeline/check/context";
import { answered } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import { flatMapInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import { dataLoss } from "../guards/deletions";
import { type Found, type ObjectChange, isKind } from "./changes";
import { definitionEffects, droppedFields, instancesLosingValues } from "./definitions";
import { bindingEffects, isBinding, isRole, roleEffects, roleOf } from "./grants";
import { deletesConfig, inUseEffects } from "./in-use";
import { changesAny, makesNewPods, refusalEffects, samplePod } from "./pods";
import { type Demand, quotaEffects } from "./quota";
import { growthEffects, restartEffects } from "./restarts";
import { addressEffects, backendEffects, mayStrandService } from "./services";
import { belongsTo, hasEnded, podTemplate, runningPods } from "./workloads";

/** Asks one cluster what the rules need to know, and only for the changes that they are about. */
export class Observer {
  private readonly byKey: Map<string, ObjectChange>;
  /** The few changes that bear on admission. */
  private readonly admission: Pick<ObjectChange, "identity">[];

  constructor(
    private readonly changes: readonly ObjectChange[],
    private readonly reader: ClusterReader,
    private readonly session: Session,
  ) {
    this.byKey = new Map(changes.map((change) => [identityKey(change.identity), change]));
    const earlier = session.upstream?.data.objects?.filter(({ identity }) => identity.cluster === reader.id) ?? [];
    this.admission = [...changes, ...earlier].filter(({ identity }) =>
      /^(Namespace|ResourceQuota|LimitRange|ServiceAccount|(Priority|Runtime)Class)$/.test(identity.kind),
    );
  }

  async effects(): Promise<Found[]> {
    const own = flatMapInBatches(this.changes, async (change) => {
      const effects = [
        ...restartEffects(change),
        ...growthEffects(change),
        ...addressEffects(change),
        ...(await this.observedEffects(change)),
      ];
      return effects.map((effect) => ({ ...effect, id: change.id }));
    });
    const namespaces = [...groupBy(this.changes, ({ identity }) => identity.namespace)];
    const together = namespaces.map(([namespace, changes]) =>
      namespace ? this.namespaceEffects(namespace, changes) : [],
    );
    return (await Promise.all([own, ...together])).flat();
  }

  /**
   * Lists objects, or resolves to undefined if the server won't. A rule that can't look stays silent, since no
   * effect is worth failing a plan for.
   */
  private list(resource: ApiResource, namespace?: string): Promise<KubeObject[] | undefined> {
    return this.reader.list({ resource, namespace }, { patience: 1_000 }).catch(() => undefined);
  }

  private async observedEffects(change: ObjectChange): Promise<ReturnType<typeof roleEffects>> {
    const { identity, before, after } = change;
    if (!after) return [];
    if (isBinding(change)) {
      const { kind, name } = roleOf(after);
      const role: Identity = { ...identity, kind, name, namespace: kind === "Role" ? identity.namespace : undefined };
      return bindingEffects(
        change,
        this.byKey.get(identityKey(role))?.after ?? (await this.reader.read(role).catch(() => undefined)),
      );
    }
    if (isRole(change)) {
      const lists = [
        this.list(KNOWN.roleBindings, identity.namespace),
        identity.namespace ? [] : this.list(KNOWN.clusterRoleBindings),
      ];
      return roleEffects(
        change,
        (await Promise.all(lists)).flatMap((list) => list ?? []),
      );
    }
    if (!isKind(change, CRD) || !before) return [];
    const { version, fields } = droppedFields(change);
    const [group, kind] = [getPath(before, ["spec", "group"]), getPath(before, ["spec", "names", "kind"])];
    const resource =
      fields.length > 0
        ? await this.session.connections
            .get(change.connectionKey)
            .findResource({ apiVersion: `${String(group)}/${version}`, kind: String(kind) })
        : undefined;
    const instances = resource && (await this.list(resource));
    const { options, owner, report } = this.session;
    const losing = instances && instancesLosingValues(change, instances, owner);
    if (resource && losing?.length !== 0 && !options.allowDataLoss)
      report.add(
        dataLoss(
          { title: formatTitle(identity) },
          losing
            ? `It drops fields, and with them values of objects that are not this stack's:${listSome(losing)}\n`
            : "It drops fields, and its instances can't be listed to see whether they use them.",
        ),
      );
    return definitionEffects(change, instances);
  }

  private async namespaceEffects(namespace: string, changes: readonly ObjectChange[]): Promise<Found[]> {
    const { op } =
      this.byKey.get(identityKey({ cluster: this.reader.id, apiVersion: "v1", kind: "Namespace", name: namespace })) ??
      {};
    if (op === "delete") return [];
    const list = async (resource: ApiResource): Promise<KubeObject[]> =>
      op === "create" ? [] : ((await this.list(resource, namespace)) ?? []);
    const found = await Promise.all([
      changes.some(mayStrandService)
        ? Promise.all([list(KNOWN.services), list(KNOWN.pods)]).then((lists) => backendEffects(changes, ...lists))
        : [],
      changes.some(deletesConfig)
        ? Promise.all([list(KNOWN.pods), list(KNOWN.jobs)]).then((lists) => inUseEffects(changes, ...lists))
        : [],
      changes.some(makesNewPods) && !this.session.options.skipPreview
        ? this.podEffects(changes, list, op !== "create")
        : [],
    ]);
    return found.flat();
  }

  private async dryRunPod(
    { connectionKey, identity }: ObjectChange,
    pod: KubeObject,
  ): Promise<{ pod: KubeObject; refusal?: ApiError }> {
    const { connections, limit, signal } = this.session;
    const collection = { resource: KNOWN.pods, namespace: identity.namespace };
    try {
      return {
        pod: await limit(() =>
          connections.get(connectionKey).cluster.create(collection, pod, { dryRun: true, signal, retryUntil: 0 }),
        ),
      };
    } catch (error) {
      return answered(error, 400, 403, 422) ? { pod, refusal: error } : { pod };
    }
  }

  private async podEffects(
    changes: readonly ObjectChange[],
    list: (resource: ApiResource) => Promise<KubeObject[]>,
    canAsk: boolean,
  ): Promise<Found[]> {
    const workloads = changes.filter((change) => podTemplate(change.after) && !isKind(change, "/Pod"));
    const trials = workloads.map(async (change) => {
      const pod = samplePod(change.after!);
      return {
        change,
        ...(canAsk && makesNewPods(change) ? await this.dryRunPod(change, pod) : { pod, refusal: undefined }),
      };
    });
    const [tried, live] = await Promise.all([Promise.all(trials), list(KNOWN.quotas)]);
    const refused = tried.flatMap(({ change, refusal }) =>
      (refusal ? refusalEffects(change, refusal, this.admission) : []).map((effect) => ({ ...effect, id: change.id })),
    );
    // Pruning comes last, so a quota that goes still counts.
    const declared = changes.filter((change) => isKind(change, "/ResourceQuota") && change.after);
    const quotas = [
      ...live.filter(({ metadata }) => !declared.some(({ identity }) => identity.name === metadata.name)),
      ...declared.map(({ before, after }) => ({ ...after!, status: before?.status })),
    ];
    if (quotas.length === 0) return refused;
    const pods = workloads.some(({ before }) => before) ? (await list(KNOWN.pods)).filter((pod) => !hasEnded(pod)) : [];
    const demands = tried
      .filter(({ change }) => !isKind(change, "batch/CronJob") && !refused.some(({ id }) => id === change.id))
      .map(({ change, pod, refusal }): Demand => {
        const { before } = change;
        const seen = before ? pods.filter((one) => belongsTo(one, before)) : [];
        // A user who may not list pods still knows how many there should be.
        const old =
          seen.length > 0 || !before || pods.length > 0
            ? seen
            : Array<KubeObject>(runningPods(before)).fill(samplePod(before));
        const isCurrent = !changesAny(this.admission, change, ["/ResourceQuota", "/LimitRange"]);
        return { change, pod, old, refusal: isCurrent ? refusal?.message : undefined };
      });
    return [...refused, ...quotaEffects(demands, quotas)];
  }
}
