import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind, listAt } from "@keelson/core";
import { parseQuantity } from "../manifests/quantities";
import { PVC } from "../model/identity";
import { quotaAmountsIn } from "./details";

const toAmount = (quantity: unknown): number => parseQuantity(quantity) ?? 0;

export function podUsage(pod: KubeObject, resource: string): number {
  if (["Succeeded", "Failed"].includes(getPath(pod, ["status", "phase"]) as string)) return 0;
  if (resource === "pods") return 1;
  const [, side = "requests", name = ""] = /^(?:(requests|limits)\.)?(.*)$/.exec(resource)!;
  // A request that is left out is the limit.
  const amount = (container: unknown): number =>
    toAmount(getPath(container, ["resources", side, name]) ?? getPath(container, ["resources", "limits", name]));
  const initial = listAt(pod, "spec", "initContainers");
  const sidecars = initial.filter((container) => getPath(container, ["restartPolicy"]) === "Always");
  const together = [...listAt(pod, "spec", "containers"), ...sidecars].reduce(
    (sum: number, one) => sum + amount(one),
    0,
  );
  return Math.max(together, ...initial.map(amount));
}

function claimUsage(claim: KubeObject, resource: string): number {
  const [, storageClass, name] = /^(?:(.*)\.storageclass\.storage\.k8s\.io\/)?(.*)$/.exec(resource)!;
  if (storageClass && storageClass !== getPath(claim, ["spec", "storageClassName"])) return 0;
  return name === "requests.storage" ? toAmount(getPath(claim, ["spec", "resources", "requests", "storage"])) : 1;
}

/** How much of a quota's resource an object takes up, at least. */
function quotaUsage(object: KubeObject, resource: string): number {
  if (resource.startsWith("count/")) return 1;
  if (toGroupKind(object) === "/Pod") return podUsage(object, resource);
  if (toGroupKind(object) === PVC) return claimUsage(object, resource);
  if (resource === "services.loadbalancers") return Number(getPath(object, ["spec", "type"]) === "LoadBalancer");
  if (resource === "services.nodeports")
    return listAt(object, "spec", "ports").filter((port) => getPath(port, ["nodePort"])).length;
  return 1;
}

/** Whether the object that a quota has refused with this message will fit once the old one is gone. */
export function fitsOnceFreed(message: string, old: KubeObject): boolean {
  const amounts = quotaAmountsIn(message);
  if (!amounts) return false;
  const { requested, used, limited } = amounts;
  return [...requested].every(([resource, quantity]) => {
    const afterwards = toAmount(used.get(resource)) - quotaUsage(old, resource) + toAmount(quantity);
    // Thousandths of a CPU don't add up exactly in floating point.
    return afterwards <= toAmount(limited.get(resource)) + 1e-6;
  });
}
