import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { type LabelSelector, podOwners, selectorMatches } from "@keelson/readiness";
import { podTemplatePath } from "@keelson/schema";
import type { ObjectChange } from "./changes";

export const numberAt = (object: unknown, ...path: string[]): number | undefined => {
  const value = getPath(object, path);
  return typeof value === "number" ? value : undefined;
};

export function podTemplate(workload: KubeObject | undefined): KubeObject | undefined {
  const path = workload && podTemplatePath(workload);
  return path && (getPath(workload, path) as KubeObject | undefined);
}

export const changesTemplate = ({ before, after }: ObjectChange): boolean =>
  !sameData(podTemplate(before), podTemplate(after));

export const hasEnded = (pod: KubeObject): boolean =>
  pod.metadata.deletionTimestamp !== undefined ||
  ["Succeeded", "Failed"].includes(getPath(pod, ["status", "phase"]) as string);

/** How many pods a live workload has. */
export function runningPods(live: KubeObject | undefined): number {
  if (live?.kind === "Pod") return Number(!hasEnded(live));
  const field = live?.kind === "DaemonSet" ? "currentNumberScheduled" : live?.kind === "Job" ? "active" : "replicas";
  return numberAt(live, "status", field) ?? 0;
}

/** How many pods a workload is to have at once. A new DaemonSet has at least one, as far as anybody can tell. */
export function wantedPods({ before, after }: Pick<ObjectChange, "before" | "after">): number {
  if (!after || getPath(after, ["spec", "suspend"]) === true) return 0;
  if (after.kind === "DaemonSet") return numberAt(before, "status", "desiredNumberScheduled") ?? 1;
  if (after.kind !== "Job") return numberAt(after, "spec", "replicas") ?? 1;
  return Math.min(numberAt(after, "spec", "parallelism") ?? 1, numberAt(after, "spec", "completions") ?? Infinity);
}

/** How an update takes old pods out. `surge` and `unavailable` are numbers of pods. */
export interface Strategy {
  /** How many of the old pods are replaced at all. */
  replaced: number;
  surge: number;
  unavailable: number;
}

function resolved(value: unknown, fallback: string | number, total: number, round: (count: number) => number): number {
  const given = typeof value === "string" || typeof value === "number" ? value : fallback;
  return typeof given === "number" ? given : round((parseInt(given, 10) * total) / 100);
}

export function strategyFor(change: ObjectChange): Strategy {
  const { op, before, after, orphans } = change;
  const [running, wanted] = [runningPods(before), wantedPods(change)];
  const spec = (...path: string[]): unknown => getPath(after, ["spec", ...path]);
  const none = { replaced: 0, surge: 0, unavailable: 0 };
  if (op === "replace") return orphans ? none : { replaced: running, surge: 0, unavailable: running };
  if (op !== "update" || !after || !changesTemplate(change)) return none;
  const replaced = Math.min(running, wanted);
  const kind = toGroupKind(after);
  if (kind === "apps/Deployment") {
    if (spec("paused") === true) return none;
    if (spec("strategy", "type") === "Recreate") return { replaced, surge: 0, unavailable: Math.max(running, wanted) };
    const surge = resolved(spec("strategy", "rollingUpdate", "maxSurge"), "25%", wanted, Math.ceil);
    const unavailable = resolved(spec("strategy", "rollingUpdate", "maxUnavailable"), "25%", wanted, Math.floor);
    return { replaced, surge, unavailable: surge === 0 ? Math.max(1, unavailable) : unavailable };
  }
  // The other kinds leave their pods as they are.
  if (!["apps/StatefulSet", "apps/DaemonSet"].includes(kind) || spec("updateStrategy", "type") === "OnDelete")
    return none;
  const rolling = (field: string): unknown => spec("updateStrategy", "rollingUpdate", field);
  return {
    replaced: Math.max(0, replaced - resolved(rolling("partition"), 0, wanted, Math.ceil)),
    surge: resolved(rolling("maxSurge"), 0, wanted, Math.ceil),
    unavailable: resolved(rolling("maxUnavailable"), 1, wanted, Math.ceil),
  };
}

/** Whether a live pod or Job is one of a live workload's, or is that itself. */
export function belongsTo(object: KubeObject, workload: KubeObject): boolean {
  const { uid, namespace, ownerReferences = [], labels } = object.metadata;
  if (namespace !== workload.metadata.namespace) return false;
  if ([uid, ...ownerReferences.map((owner) => owner.uid)].includes(workload.metadata.uid)) return true;
  return (
    workload.kind === "Deployment" &&
    podOwners(object).includes(`Deployment/${workload.metadata.name}`) &&
    selectorMatches(getPath(workload, ["spec", "selector"]) as LabelSelector, labels)
  );
}

/** Whether, once the plan is done, none of the pods that a workload has now is left. */
export function endsAllPods(change: ObjectChange): boolean {
  if (!change.before || !podTemplate(change.before) || (change.before.kind === "CronJob" && change.op === "update"))
    return false;
  if (change.op !== "update") return !change.orphans;
  const wanted = wantedPods(change);
  return wanted === 0 || strategyFor(change).replaced >= Math.max(1, Math.min(wanted, runningPods(change.before)));
}
