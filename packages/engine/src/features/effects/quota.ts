import type { KubeObject } from "@keelson/cluster";
import { getPath, isRecord, plural } from "@keelson/core";
import { parseQuantity } from "../../manifests/quantities";
import { quotaAmountsIn } from "../../refusals/details";
import { podUsage } from "../../refusals/quota";
import type { Found, ObjectChange } from "./changes";
import { runningPods, strategyFor, wantedPods } from "./workloads";

/** A workload whose pods change, in number or in kind. */
export interface Demand {
  change: ObjectChange;
  /** One of the new pods, with the defaults of admission if the server has given them. */
  pod: KubeObject;
  /** The pods that the workload has now. */
  old: readonly KubeObject[];
  /** The server's message, if it has refused the sample pod for a quota. */
  refusal?: string | undefined;
}

const OF_PODS = /^(pods|count\/pods|cpu|memory|ephemeral-storage|(requests|limits)\.(?!storage$).+)$/;

const amount = (quantity: unknown): number =>
  typeof quantity === "symbol" ? Infinity : (parseQuantity(quantity) ?? 0);

/** Thousandths of a CPU don't add up exactly in floating point. */
const fitting = (room: number, each: number): number => Math.max(0, Math.floor(room / each + 1e-6));

function judge(
  { change, pod, old, refusal }: Demand,
  quota: string,
  resource: string,
  free: number,
): { found: Found[]; taken: number } {
  const usage = (one: KubeObject): number => podUsage(one, resource.replace("count/", ""));
  const stated = refusal?.includes(`quota: ${quota},`) ? quotaAmountsIn(refusal)?.requested.get(resource) : undefined;
  const each = stated ? amount(stated) : usage(pod);
  const held = old.reduce((sum, one) => sum + usage(one), 0);
  const { replaced, surge, unavailable } = strategyFor(change);
  const wanted = wantedPods(change);
  const staying = Math.max(0, Math.min(runningPods(change.before), wanted) - replaced);
  const eachOld = old.length > 0 ? held / old.length : 0;
  const [coming, room] = [wanted - staying, free + held - staying * eachOld];
  const result = (severity: "warning" | "error", text: string): ReturnType<typeof judge> => ({
    found: [
      {
        id: change.id,
        type: "quota",
        severity,
        message: `${text}: the quota ${quota} has too little ${resource} left`,
      },
    ],
    taken: Math.min(room, coming * each) + staying * eachOld - held,
  });
  if (each === 0 || coming <= 0) return { found: [], taken: Math.min(0, staying * eachOld - held) };
  // Before its first new pod, a controller may stop the pods that are above the new size, and those that may be
  // unavailable.
  const stopped = Math.min(old.length, Math.max(0, old.length - wanted) + (replaced > 0 ? unavailable : 0));
  if (fitting(free + stopped * eachOld, each) === 0)
    return result(
      stated ? "error" : "warning",
      stopped < old.length && replaced > 0
        ? "its rollout would be stuck, with no room for a new pod beside the old ones"
        : "its new pods would be refused",
    );
  if (fitting(room, each) < coming)
    return result("warning", `only ${fitting(room, each)} of its ${plural(coming, "new pod")} would fit`);
  const extra = Math.min(surge, replaced);
  if (fitting(free, each) < extra)
    return result("warning", `its surge of ${plural(extra, "pod")} doesn't fit, so the rollout is slower`);
  return { found: [], taken: coming * each + staying * eachOld - held };
}

/**
 * Whether the pods of one namespace's workloads fit its quotas, during their rollouts and after.
 * @param quotas as the plan leaves them, with their live status
 */
export function quotaEffects(demands: readonly Demand[], quotas: readonly KubeObject[]): Found[] {
  const all = quotas.flatMap((quota) => {
    const { name } = quota.metadata;
    const hard = getPath(quota, ["spec", "hard"]);
    // Which pods a scope covers is the server's to say.
    const isScoped = getPath(quota, ["spec", "scopes"]) ?? getPath(quota, ["spec", "scopeSelector"]);
    const covered = demands.filter(({ refusal }) => !isScoped || refusal?.includes(`quota: ${name},`));
    return Object.entries(isRecord(hard) ? hard : {})
      .filter(([resource]) => OF_PODS.test(resource))
      .flatMap(([resource, limit]) => {
        const start = amount(limit) - amount(getPath(quota, ["status", "used", resource]));
        // What shrinks makes room for what grows.
        const ordered = covered
          .map((demand) => ({ demand, ...judge(demand, name, resource, start) }))
          .sort((a, b) => a.taken - b.taken);
        let free = start;
        return ordered.flatMap(({ demand, found: alone }) => {
          const { found, taken } = judge(demand, name, resource, free);
          free -= taken;
          // The server has judged it by itself.
          return found.map((one): Found => (alone[0]?.severity === "error" ? one : { ...one, severity: "warning" }));
        });
      });
  });
  const worst = all.toSorted((a, b) => Number(a.severity === "error") - Number(b.severity === "error"));
  return [...new Map(worst.map((found) => [found.id, found])).values()];
}
