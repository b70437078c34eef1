import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { type Action, isAsLastApplied, makesChanges } from "../../model/actions";
import { describeAuthor } from "../../model/drift";
import { isDestructive } from "../../model/events";
import { JOB, PV, PVC } from "../../model/identity";
import { isGitOps } from "../../model/managers";
import type { Planner } from "../../pipeline/plan/planner";
import { isUpdate } from "../../roles/object/types";
import { KNOWN } from "../../session/connection";

// Nobody reviews a repair. So it only puts back what was there, and leaves all else to a person's `up`.

/** Why an object's drift is not repaired. */
export interface Limit {
  reason:
    "held" | "unchecked" | "addition" | "replacement" | "job" | "data" | "terminating" | "other-deployer" | "not-drift";
  message: string;
  /** Set if the cause may go away without a change to any of the stack's objects. */
  mayPass?: boolean;
}

/** The kinds whose creation starts work that is done once. */
const RUNS_ONCE = [
  ...[JOB, "argoproj.io/Workflow", "tekton.dev/PipelineRun", "tekton.dev/TaskRun", "jobset.x-k8s.io/JobSet"],
  ...["velero.io/Backup", "velero.io/Restore", "postgresql.cnpg.io/Backup"],
];

/** The kinds that stand for data, which a new object of the same name would not have. */
const HOLDS_DATA = [PVC, PV, "snapshot.storage.k8s.io/VolumeSnapshot", "snapshot.storage.k8s.io/VolumeSnapshotContent"];

const runsOnce = (manifest: KubeObject): boolean =>
  RUNS_ONCE.includes(toGroupKind(manifest)) ||
  (toGroupKind(manifest) === "/Pod" && (getPath(manifest, ["spec", "restartPolicy"]) ?? "Always") !== "Always");

/** The claims that a StatefulSet would make anew, for the pods that an action brings back. */
async function findLostClaims({ desired, live, after }: Action, { session }: Planner): Promise<string[]> {
  const set = after ?? desired?.manifest;
  const templates = getPath(set, ["spec", "volumeClaimTemplates"]);
  if (!set || toGroupKind(set) !== "apps/StatefulSet" || !Array.isArray(templates)) return [];
  const range = (object: KubeObject): [number, number] => {
    const start = Number(getPath(object, ["spec", "ordinals", "start"]) ?? 0);
    return [start, start + Number(getPath(object, ["spec", "replicas"]) ?? 1)];
  };
  const [[first, end], [liveFirst, liveEnd]] = [range(set), live ? range(live) : [0, 0]];
  if (templates.length === 0 || (first >= liveFirst && end <= liveEnd)) return [];
  const { name, namespace } = set.metadata;
  const claims = await session.connections.home.cluster.list(
    { resource: KNOWN.claims, namespace },
    { signal: session.signal, metadataOnly: true },
  );
  const present = new Set(claims.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : [metadata.name])));
  for (let ordinal = first; ordinal < end; ordinal++) {
    const names = templates.map((template) => `${String(getPath(template, ["metadata", "name"]))}-${name}-${ordinal}`);
    const lost = ordinal >= liveFirst && ordinal < liveEnd ? [] : names.filter((claim) => !present.has(claim));
    if (lost.length > 0) return lost;
  }
  return [];
}

const limit = (reason: Limit["reason"], message: string): Limit => ({ reason, message });

/** Why the controller must not carry out the action for an object that has drifted. Resolves to undefined if it may. */
export async function findLimit(action: Action, planner: Planner): Promise<Limit | undefined> {
  const { type, node, steps, desired, live } = action;
  const changes = steps[0]?.changes ?? [];
  if (live?.metadata.deletionTimestamp)
    return limit("terminating", "It is being deleted, and is put back once it is gone.");
  if (!makesChanges(action))
    return limit(
      "addition",
      "What was added by hand stays, unless reconcile has removeAdditions or someone runs up --remove-additions.",
    );
  if (steps.some(isDestructive) || steps[0]!.op === "replace" || (isUpdate(action) && action.growth))
    return limit("replacement", "It would have to be replaced, which only up does.");
  if (toGroupKind(node.identity!) === JOB || (type === "create" && runsOnce(desired!.manifest)))
    return limit("job", "It could run again, which only up lets it do.");
  if (type === "create" && HOLDS_DATA.includes(toGroupKind(node.identity!)))
    return limit("data", "It would come back without its data. Restore that, or run up for an empty one.");
  if (desired ? !isAsLastApplied(action) : type !== "set-node-state" || changes.some(({ drift }) => !drift))
    return limit("not-drift", "The last good revision is not what was last applied to it. Run up.");
  const deployer = changes.find(
    ({ drift }) => typeof drift === "string" && (isGitOps(drift) || /^keelson(-patch)?\//.test(drift)),
  );
  if (deployer)
    return limit(
      "other-deployer",
      `${deployer.path} has been deployed ${describeAuthor({ ...deployer, manager: String(deployer.drift) })}. Only one of the two can have it.`,
    );
  const lost = await findLostClaims(action, planner);
  if (lost.length === 0) return undefined;
  const message = `Its claim ${lost[0]} is gone, and would come back empty. Restore that, or run up for an empty one.`;
  return { reason: "data", message, mayPass: true };
}
