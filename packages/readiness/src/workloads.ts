import { plural } from "@keelson/data";
import {
  conditionCause,
  findCondition,
  describeCondition,
  statusIsCurrent,
  statusIsStale,
  trueCondition,
} from "./conditions";
import { at, line, listAt, numberAt, textAt } from "./fields";
import type { Observed, Verdict } from "./types";
import { failed, ready, unobserved, waiting, type Rule } from "./verdicts";

interface Rollout {
  desired: number;
  /** How many pods must run the current template: fewer than `desired` under a partition or `OnDelete`. */
  toUpdate: number;
  existing: number;
  updated: number;
  available: number;
}

const count = (object: Observed, field: string): number => numberAt(object, `status.${field}`) ?? 0;
const replicas = (object: Observed): number => numberAt(object, "spec.replicas") ?? 1;

export function updatesOnDelete(object: Observed): boolean {
  return textAt(object, "spec.updateStrategy.type") === "OnDelete";
}

export function rolloutPartition(object: Observed): number {
  return numberAt(object, "spec.updateStrategy.rollingUpdate.partition") ?? 0;
}

function rollout({ desired, toUpdate, existing, updated, available }: Rollout, heldBy?: string): Verdict {
  const surplus = Math.max(0, existing - desired);
  // Old pods count as available too, so they are taken off: progress must not start at "all done".
  const done = Math.min(desired, Math.max(0, available - surplus - Math.max(0, toUpdate - updated)));
  const progress = { done, total: desired };
  const old = Math.max(surplus, toUpdate > 0 ? existing - updated : 0);
  const counts = `${updated}/${toUpdate} updated, ${available} available`;
  if (updated < toUpdate) return waiting(old > 0 ? counts : `${updated}/${toUpdate} updated`, progress);
  const leaving = `${plural(surplus, "old pod")} still to go`;
  // "0/1 available" would read as an outage while the old pod serves.
  if (done < desired && surplus > 0 && toUpdate > 0) return waiting(`${counts}, ${leaving}`, progress);
  if (done < desired) return waiting(`${done}/${desired} available`, progress);
  if (surplus > 0) return waiting(leaving, progress);
  return ready(heldBy && updated < desired ? `${updated}/${desired} updated: ${heldBy}` : undefined);
}

const heldByOnDelete = "with OnDelete, the others change once they are deleted";

/** When the deadline was found to have passed, if it has. */
function deadlinePassedAt(object: Observed): string | undefined {
  const passed = listAt(object, "status.conditions").find((one) => at(one, "reason") === "ProgressDeadlineExceeded");
  return textAt(passed, "lastUpdateTime");
}

/**
 * Whether a passed deadline is left over from the last generation. The controller keeps it until the new one makes
 * progress.
 */
function isCarriedOver(object: Observed, atStart: Observed | undefined): boolean {
  return atStart !== undefined && !statusIsCurrent(atStart) && deadlinePassedAt(atStart) === deadlinePassedAt(object);
}

export const deployment: Rule = (object, { atStart }) => {
  if (at(object, "spec.paused") === true) return ready("paused: changes are not rolled out");
  if (!statusIsCurrent(object)) return unobserved(object);
  const verdict = rollout({
    desired: replicas(object),
    toUpdate: replicas(object),
    existing: count(object, "replicas"),
    updated: count(object, "updatedReplicas"),
    available: count(object, "availableReplicas"),
  });
  const progressing = findCondition(object, "Progressing");
  const overdue = verdict.state === "waiting" && progressing?.reason === "ProgressDeadlineExceeded";
  return overdue && !isCarriedOver(object, atStart) ? failed(conditionCause(progressing)) : verdict;
};

export const statefulSet: Rule = (object) => {
  if (!statusIsCurrent(object)) return unobserved(object);
  const onDelete = updatesOnDelete(object);
  const partition = rolloutPartition(object);
  return rollout(
    {
      desired: replicas(object),
      toUpdate: onDelete ? 0 : Math.max(0, replicas(object) - partition),
      existing: count(object, "replicas"),
      updated: count(object, "updatedReplicas"),
      available: numberAt(object, "status.availableReplicas") ?? count(object, "readyReplicas"),
    },
    onDelete ? heldByOnDelete : `partition ${partition} holds the others back`,
  );
};

export const daemonSet: Rule = (object) => {
  if (!statusIsCurrent(object)) return unobserved(object);
  const desired = count(object, "desiredNumberScheduled");
  if (desired === 0) return ready("no node matches it");
  return rollout(
    {
      desired,
      toUpdate: updatesOnDelete(object) ? 0 : desired,
      existing: count(object, "currentNumberScheduled"),
      updated: count(object, "updatedNumberScheduled"),
      available: count(object, "numberAvailable"),
    },
    heldByOnDelete,
  );
};

export const replicaSet: Rule = (object) => {
  if (!statusIsCurrent(object)) return unobserved(object);
  const existing = count(object, "replicas");
  const available = count(object, "availableReplicas");
  return rollout({ desired: replicas(object), toUpdate: 0, existing, updated: existing, available });
};

export const job: Rule = (object) => {
  // FailureTarget comes first, while the pods are still being stopped, and is never taken back.
  const failure = trueCondition(object, "Failed") ?? trueCondition(object, "FailureTarget");
  if (failure) return failed(conditionCause(failure));
  if (trueCondition(object, "Complete")) return ready();
  if (at(object, "spec.suspend") === true) return ready("suspended");
  const progress = { done: count(object, "succeeded"), total: numberAt(object, "spec.completions") ?? 1 };
  return waiting(`${progress.done}/${progress.total} completed`, progress);
};

export const pod: Rule = (object) => {
  const phase = textAt(object, "status.phase") ?? "Pending";
  if (phase === "Succeeded") return ready();
  if (phase === "Failed") {
    return failed(line("the pod failed", textAt(object, "status.reason"), textAt(object, "status.message")));
  }
  if (statusIsStale(object)) return unobserved(object);
  if (trueCondition(object, "Ready")) return ready();
  const condition = findCondition(object, "Ready");
  return waiting(phase === "Running" && condition ? describeCondition(condition) : phase);
};
