import { groupKind } from "@keelson/data";
import { statusIsCurrent } from "./conditions";
import { at, listAt, numberAt, textAt } from "./fields";
import type { Observed, Surroundings } from "./types";
import { rolloutPartition, updatesOnDelete } from "./workloads";

/** What a workload is waiting for. */
export interface Revision {
  /** The object whose controller creates the pods. */
  creator: Observed;
  pods: Observed[];
  /** Pods of an earlier revision that the controller won't replace until they are ready. */
  blocking?: Observed[];
}

function ownedBy(owner: Observed, candidates: readonly Observed[]): Observed[] {
  return candidates.filter(
    ({ metadata }) =>
      !metadata.deletionTimestamp && metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid),
  );
}

type Finder = (object: Observed, around: Surroundings) => Revision | undefined;

const allPods: Finder = (object, { pods }) => ({ creator: object, pods: ownedBy(object, pods) });

const ofDeployment: Finder = (object, around) => {
  const deploymentRevision = ({ metadata }: Observed): unknown =>
    metadata.annotations?.["deployment.kubernetes.io/revision"];
  const current = ownedBy(object, around.replicaSets).find(
    (set) => deploymentRevision(set) === deploymentRevision(object),
  );
  return current && allPods(current, around);
};

/** Whether a StatefulSet's rollout leaves a pod as it is. */
function isKeptBy(set: Observed, { metadata }: Observed, revision: string | undefined): boolean {
  const firstUpdated = (numberAt(set, "spec.ordinals.start") ?? 0) + rolloutPartition(set);
  return (
    updatesOnDelete(set) ||
    metadata.labels?.["controller-revision-hash"] === revision ||
    Number(/\d+$/.exec(metadata.name)?.[0]) < firstUpdated
  );
}

/** How long after a pod's start its first conditions are written, in milliseconds. */
const FIRST_STATUS = 2_000;

/** Whether a pod has never been ready, or only in the moments between its crashes. */
function neverWorked(pod: Observed): boolean {
  const ready = listAt(pod, "status.conditions").find((one) => at(one, "type") === "Ready");
  if (at(ready, "status") === "True") return false;
  const isRunning = (container: unknown): boolean => at(container, "state.running") !== undefined;
  const unreadyAfter =
    Date.parse(textAt(ready, "lastTransitionTime") ?? "") - Date.parse(textAt(pod, "status.startTime") ?? "");
  return !(unreadyAfter > FIRST_STATUS) || !listAt(pod, "status.containerStatuses").every(isRunning);
}

/**
 * The pods that hold a StatefulSet's rollout up for good: its controller replaces no pod until those are ready.
 * @param revision the revision that is rolled out, or undefined for a template that the controller has yet to see
 */
export function stuckPods<T extends Observed>(set: Observed, pods: readonly T[], revision: string | undefined): T[] {
  const own = new Set(ownedBy(set, pods));
  return pods.filter((pod) => own.has(pod) && !isKeptBy(set, pod, revision) && neverWorked(pod));
}

const ofStatefulSet: Finder = (object, around) => {
  const stays = (pod: Observed): boolean => isKeptBy(object, pod, textAt(object, "status.updateRevision"));
  const pods = ownedBy(object, around.pods);
  const ordered = textAt(object, "spec.podManagementPolicy") !== "Parallel";
  return { creator: object, pods: pods.filter(stays), blocking: ordered ? pods.filter((pod) => !stays(pod)) : [] };
};

const ofDaemonSet: Finder = (object, around) => {
  const generation = object.metadata.annotations?.["deprecated.daemonset.template.generation"];
  const stays = ({ metadata }: Observed): boolean =>
    updatesOnDelete(object) || metadata.labels?.["pod-template-generation"] === generation;
  return { creator: object, pods: ownedBy(object, around.pods).filter(stays) };
};

/**
 * Runs a finder only once the controller has seen this generation. Until then, its current revision is the previous
 * one.
 */
function onceObserved(find: Finder): Finder {
  return (object, around) => (statusIsCurrent(object) ? find(object, around) : undefined);
}

export function revisionFinder(object: Observed): Finder | undefined {
  return finders.get(groupKind(object));
}

const finders = new Map<string, Finder>([
  ["apps/Deployment", onceObserved(ofDeployment)],
  ["apps/StatefulSet", onceObserved(ofStatefulSet)],
  ["apps/DaemonSet", onceObserved(ofDaemonSet)],
  ["apps/ReplicaSet", onceObserved(allPods)],
  ["/ReplicationController", onceObserved(allPods)],
  ["batch/Job", allPods],
]);
