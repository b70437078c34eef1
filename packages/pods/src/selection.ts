import { setTimeout as sleep } from "node:timers/promises";
import type { ApiResource, Cluster, KubeObject, Mirror } from "@keelson/cluster";
import { KeelsonError, getPath } from "@keelson/core";
import { type LabelSelector, podOwners, selectorMatches } from "@keelson/readiness";

/** A live object that has pods, and its cluster. */
export interface PodOwner {
  object: KubeObject;
  cluster: Cluster;
}

export const PODS: ApiResource = {
  apiVersion: "v1",
  group: "",
  kind: "Pod",
  plural: "pods",
  shortNames: [],
  namespaced: true,
  verbs: ["list", "watch"],
};

export const titleOf = ({ kind, metadata: { namespace, name } }: KubeObject): string => `${kind} ${namespace}/${name}`;

export function isPodOf(owner: KubeObject, pod: KubeObject): boolean {
  const {
    kind,
    metadata: { name, namespace },
  } = owner;
  if (pod.metadata.namespace !== namespace) return false;
  if (kind === "Pod") return pod.metadata.name === name;
  if (kind === "Service" && owner.apiVersion === "v1") {
    const selector = getPath(owner, ["spec", "selector"]) as LabelSelector | undefined;
    return selector !== undefined && selectorMatches(selector, pod.metadata.labels);
  }
  return podOwners(pod).includes(`${kind}/${name}`);
}

export async function followPods({ cluster, object }: PodOwner): Promise<Mirror> {
  const mirror = cluster.follow({ resource: PODS, namespace: object.metadata.namespace });
  await mirror.synced;
  return mirror;
}

const isReady = (pod: KubeObject): boolean =>
  ((getPath(pod, ["status", "conditions"]) ?? []) as { type: string; status: string }[]).some(
    ({ type, status }) => type === "Ready" && status === "True",
  );

/** The newest running pod, preferring a ready one. Waits up to `wait` milliseconds for one. */
export async function choosePod(owner: PodOwner, wait: number, signal: AbortSignal): Promise<KubeObject> {
  const mirror = await followPods(owner);
  const rank = (pod: KubeObject): string =>
    `${Number(isReady(pod))} ${pod.metadata.creationTimestamp} ${pod.metadata.name}`;
  for (const deadline = Date.now() + wait; ; await sleep(100, undefined, { signal })) {
    const running = [...mirror.objects()].filter(
      (pod) =>
        isPodOf(owner.object, pod) &&
        !pod.metadata.deletionTimestamp &&
        getPath(pod, ["status", "phase"]) === "Running",
    );
    const [best] = running.sort((a, b) => rank(b).localeCompare(rank(a)));
    if (best) return best;
    if (Date.now() >= deadline)
      throw new KeelsonError(`${titleOf(owner.object)} has no running pod. The command status says why.`);
  }
}

export interface Container {
  name: string;
  ports?: { name?: string; containerPort: number; protocol?: string }[];
}

export const containersOf = (pod: KubeObject, list = "containers"): Container[] =>
  (getPath(pod, ["spec", list]) ?? []) as Container[];
