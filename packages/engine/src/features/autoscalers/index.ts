import type { KubeObject } from "@keelson/cluster";
import { apiGroup, getPath, groupKind as toGroupKind } from "@keelson/core";
import { groupBy, memo } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { type Identity, identityKey } from "../../model/identity";
import { type KeyedNode, isKeyedNode, ownsObject } from "../../model/nodes";
import type { LiveObjects } from "../../pipeline/live/live-objects";
import type { Program } from "../../pipeline/resolve/program";
import { unless } from "../../refusals/answers";
import type { ManagedObject } from "../../roles/object/requests/managed-object";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { Session } from "../../session/session";

/** KEDA makes a HorizontalPodAutoscaler for each ScaledObject, but only after this plan's steps. */
const AUTOSCALERS = ["autoscaling/HorizontalPodAutoscaler", "keda.sh/ScaledObject"];

function scaleTarget(autoscaler: unknown): string {
  const [apiVersion = "apps/v1", kind = "Deployment", name] = ["apiVersion", "kind", "name"].map((field) =>
    getPath(autoscaler, ["spec", "scaleTargetRef", field]),
  );
  return `${apiGroup(String(apiVersion))}/${String(kind)}/${String(name)}`;
}

/** Knows which objects an autoscaler has, or is about to have, the `replicas` of. */
class Autoscalers {
  private readonly listings = new Map<string, Promise<KubeObject[] | undefined>>();
  private readonly declared: Map<string, KeyedNode[]>;

  constructor(
    private readonly session: Session,
    private readonly program: Program,
    private readonly entries: ReadonlyMap<string, Entry>,
  ) {
    const nodes = program.nodes
      .filter(isKeyedNode)
      .filter((node) => ownsObject(node) && AUTOSCALERS.includes(toGroupKind(node.identity)));
    this.declared = groupBy(nodes, ({ identity }) => `${identity.cluster}/${identity.namespace}`);
  }

  /** Scaling to zero records no manager, so an autoscaler is found by its target. */
  async controls(connection: ClusterConnection, identity: Identity): Promise<boolean> {
    const { namespace } = identity;
    if (namespace === undefined) return false;
    const { signal, options } = this.session;
    const key = `${connection.id}/${namespace}`;
    const live = await memo(this.listings, key, () =>
      connection.cluster.list({ resource: KNOWN.autoscalers, namespace }, { signal }).catch(unless(403, 404)),
    );
    // An autoscaler of this stack counts as it is declared, and not at all if this run prunes it. Nothing is pruned
    // while something is pending.
    const stays = options.targets !== undefined || this.program.nodes.some(({ status }) => status === "pending");
    const isForeign = ({ apiVersion, kind, metadata }: KubeObject): boolean => {
      const own = { cluster: connection.id, apiVersion, kind, namespace, name: metadata.name };
      return !this.program.declared.object(own) && (stays || !this.entries.has(identityKey(own)));
    };
    return [
      ...(this.declared.get(key) ?? []).map(({ inputs }) => inputs.value),
      ...(live ?? []).filter(isForeign),
    ].some((autoscaler) => scaleTarget(autoscaler) === `${toGroupKind(identity)}/${identity.name}`);
  }
}

const byPlan = new WeakMap<LiveObjects, Autoscalers>();

/** Whether an autoscaler has, or is about to have, an object's `replicas`. */
export function hasAutoscaler(
  liveObjects: LiveObjects,
  connection: ClusterConnection,
  identity: Identity,
): Promise<boolean> {
  const { session, program, entries } = liveObjects;
  return memo(byPlan, liveObjects, () => new Autoscalers(session, program, entries)).controls(connection, identity);
}

export const isAutoscaled = ({ liveObjects, connection, identity }: ManagedObject): Promise<boolean> =>
  hasAutoscaler(liveObjects, connection, identity);
