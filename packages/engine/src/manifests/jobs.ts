import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { JOB } from "../model/identity";

export function removesItself(object: KubeObject): boolean {
  return toGroupKind(object) === JOB && getPath(object, ["spec", "ttlSecondsAfterFinished"]) != null;
}

function hasCondition(job: KubeObject, types: readonly string[]): boolean {
  const { conditions = [] } = (job.status ?? {}) as { conditions?: { type: string; status: string }[] };
  return conditions.some(({ type, status }) => status === "True" && types.includes(type));
}

export const hasSucceeded = (job: KubeObject): boolean => hasCondition(job, ["Complete", "SuccessCriteriaMet"]);

/** Whether an object is a Job whose result is final, so that deleting it cuts no work short. */
export function isFinishedJob(object: KubeObject): boolean {
  return toGroupKind(object) === JOB && (hasSucceeded(object) || hasCondition(object, ["Failed", "FailureTarget"]));
}
