import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { type Identity, groupKindOf, groupOf, keyOf } from "../identity";
import type { Planning } from "../roles/role";
import { unless } from "../run/answers";
import { memo } from "../run/memo";
import { KNOWN, type Site } from "../run/site";

/** KEDA makes a HorizontalPodAutoscaler for each ScaledObject, but only after this plan's steps. */
const AUTOSCALERS = ["autoscaling/HorizontalPodAutoscaler", "keda.sh/ScaledObject"];

const targetsByPlan = new WeakMap<Planning, Map<string, Promise<Set<string>>>>();

function targetOf(autoscaler: unknown): string {
  const [apiVersion = "apps/v1", kind = "Deployment", name] = ["apiVersion", "kind", "name"].map((field) =>
    getPath(autoscaler, ["spec", "scaleTargetRef", field]),
  );
  return `${groupOf(String(apiVersion))}/${String(kind)}/${String(name)}`;
}

async function targetsIn(planning: Planning, site: Site, namespace: string): Promise<Set<string>> {
  const { session, program, inventory, declared } = planning;
  const planned = program.nodes.filter(
    ({ body, identity }) =>
      body.role === "object" &&
      identity?.cluster === site.id &&
      identity.namespace === namespace &&
      AUTOSCALERS.includes(groupKindOf(identity)),
  );
  const live = await site.cluster
    .list({ resource: KNOWN.autoscalers, namespace }, { signal: session.signal })
    .catch(unless(403, 404));
  // One of our own counts as it is declared, and not at all if this run prunes it.
  const foreign = ({ apiVersion, kind, metadata }: KubeObject): boolean => {
    const identity = { cluster: site.id, apiVersion, kind, namespace, name: metadata.name };
    return (
      !declared.object(identity) && (!inventory.entries.has(keyOf(identity)) || session.options.targets !== undefined)
    );
  };
  return new Set([...planned.map(({ inputs }) => inputs.value), ...(live ?? []).filter(foreign)].map(targetOf));
}

/** Whether an autoscaler has, or is about to have, an object's `replicas`. Scaling to zero records no manager, so it is found by its target. */
export async function isAutoscaled(planning: Planning, site: Site, identity: Identity): Promise<boolean> {
  const { namespace } = identity;
  if (namespace === undefined) return false;
  if (!targetsByPlan.has(planning)) targetsByPlan.set(planning, new Map());
  const targets = await memo(targetsByPlan.get(planning)!, `${site.id}/${namespace}`, () =>
    targetsIn(planning, site, namespace),
  );
  return targets.has(`${groupKindOf(identity)}/${identity.name}`);
}
