import type { Observed } from "./types";

/**
 * The workloads that a pod belongs to, as `Kind/name`, in its namespace. It goes by name, so that it needs no read and
 * holds for a workload that has been replaced: a ReplicaSet and a CronJob's Job are named after what has made them.
 */
export function podOwners({ metadata: { ownerReferences = [] } }: Pick<Observed, "metadata">): string[] {
  return ownerReferences.flatMap(({ kind, name }) => {
    const own = `${kind}/${name}`;
    if (kind === "Job") return [own, `CronJob/${name.replace(/-\d+$/, "")}`];
    if (kind !== "ReplicaSet") return [own];
    return [own, ...["Deployment", "Rollout"].map((maker) => `${maker}/${name.replace(/-[^-]+$/, "")}`)];
  });
}
