import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import type { Issue } from "../../model/errors";
import { PVC, listSome } from "../../model/identity";
import { unless } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import { type Check, listDeletions } from "./deletions";

function mounts(pod: KubeObject, claim: string): boolean {
  if (pod.metadata.deletionTimestamp || !getPath(pod, ["spec", "nodeName"])) return false;
  const volumes = (getPath(pod, ["spec", "volumes"]) ?? []) as unknown[];
  return volumes.some((volume) => getPath(volume, ["persistentVolumeClaim", "claimName"]) === claim);
}

/**
 * A claim goes only once its pods have, and their workload's step waits for the new claim. So its replacement would
 * hang, and leave a claim that vanishes at the pods' next restart.
 */
export const checkMounted: Check = async (plan, context) => {
  const claims = listDeletions(plan).filter(
    ({ verb, target }) => verb === "Replacing" && toGroupKind(target.identity) === PVC,
  );
  const issues = claims.map(async ({ about, target: { connectionKey, identity } }): Promise<Issue[]> => {
    const inUse = (message: string, hint: string): Issue[] => [
      { severity: "error", code: "in-use", about, message, hint },
    ];
    const pods = await context
      .reader(connectionKey)
      .list({ resource: KNOWN.pods, namespace: identity.namespace })
      .catch(unless(403));
    if (!pods)
      return inUse(
        "It can't be replaced while in use, and this user may not list its pods.",
        "Get the permission to list pods, or give the new claim another name.",
      );
    const users = pods.filter((pod) => mounts(pod, identity.name)).map(({ metadata }) => `Pod ${metadata.name}`);
    if (users.length === 0) return [];
    return inUse(
      `It can't be replaced while in use by:${listSome(users)}`,
      "\nGive the new claim another name, or stop those pods first.",
    );
  });
  return (await Promise.all(issues)).flat();
};
