import type { KubeObject } from "@keelson/cluster";
import { isFinishedJob } from "../../manifests/jobs";
import { POD_NEEDS, requires } from "../../manifests/pod-needs";
import { type Found, type ObjectChange, inWords, isKind } from "./changes";
import { belongsTo, endsAllPods, hasEnded, podTemplate, wantedPods } from "./workloads";

export const deletesConfig = (change: ObjectChange): boolean => change.op === "delete" && isKind(change, ...POD_NEEDS);

/** What goes from one namespace while a pod or an unfinished Job that outlasts the plan still uses it. */
export function inUseEffects(
  changes: readonly ObjectChange[],
  pods: readonly KubeObject[],
  jobs: readonly KubeObject[],
): Found[] {
  const ending = changes.filter(endsAllPods).flatMap(({ before }) => before ?? []);
  const goes = (object: KubeObject): boolean => ending.some((workload) => belongsTo(object, workload));
  const users = [
    ...jobs.filter((job) => !isFinishedJob(job) && !goes(job)),
    // A Job stands for its pods.
    ...pods.filter((pod) => !hasEnded(pod) && !goes(pod) && !jobs.some((job) => belongsTo(pod, job))),
    ...changes
      .filter((change) => podTemplate(change.after) && wantedPods(change) > 0)
      .flatMap(({ after }) => after ?? []),
  ];
  return changes.filter(deletesConfig).flatMap((change): Found[] => {
    const names = [
      ...new Set(
        users.filter((user) => requires(user, change.identity)).map(({ kind, metadata }) => `${kind} ${metadata.name}`),
      ),
    ];
    return names.length > 0
      ? [{ id: change.id, type: "in-use", severity: "warning", message: `it is still used by ${inWords(names)}` }]
      : [];
  });
}
