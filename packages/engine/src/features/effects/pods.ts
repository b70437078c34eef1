import type { ApiError, KubeObject } from "@keelson/cluster";
import { containsUnknown, getPath, isUnknown } from "@keelson/core";
import { pathsWhere, withValue } from "../../manifests/edits";
import type { Effect } from "../../model/events";
import { type RefusalReason, isRefusedFor } from "../../refusals/reasons";
import { claimTemplates } from "../volume-growth/sizes";
import { type ObjectChange, isKind } from "./changes";
import { changesTemplate, podTemplate, runningPods, wantedPods } from "./workloads";

/** Whether a controller is going to make pods for it that it hasn't made yet. A Pod has its own dry run. */
export function makesNewPods(change: ObjectChange): boolean {
  if (!podTemplate(change.after) || isKind(change, "/Pod") || wantedPods(change) === 0) return false;
  if (change.op !== "update" || changesTemplate(change)) return true;
  return (
    wantedPods(change) >
    Math.max(runningPods(change.before), wantedPods({ before: change.before, after: change.before }))
  );
}

/** The hash in the name of a revision has up to ten characters. With fewer than nine it is so rare that no name can count on it. */
const HASH_LENGTH = 9;

/** One pod as the workload's controller would ask for it, without what is not known yet. */
export function samplePod(workload: KubeObject): KubeObject {
  const { metadata, spec } = podTemplate(workload) as Partial<KubeObject>;
  const { name, namespace } = workload.metadata;
  const claims = claimTemplates(workload).map((one) => ({
    name: one.metadata?.name,
    persistentVolumeClaim: { claimName: `${name}-0` },
  }));
  const own = [(spec as { volumes?: unknown } | undefined)?.volumes ?? []].flat() as { name?: unknown }[];
  const volumes = [...claims, ...own.filter((volume) => !claims.some((claim) => claim.name === volume.name))];
  // A StatefulSet's controller puts its name in the pod's labels and host name, and so limits its length.
  const identity = workload.kind === "StatefulSet" && {
    hostname: `${name}-0`,
    subdomain: getPath(workload, ["spec", "serviceName"]),
  };
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      generateName: `${name.slice(0, 50)}-`,
      namespace,
      labels: identity
        ? { ...metadata?.labels, "controller-revision-hash": `${name}-${"0".repeat(HASH_LENGTH)}` }
        : metadata?.labels,
      annotations: metadata?.annotations,
    },
    spec: identity ? { ...(spec as object), ...identity, volumes } : spec,
  };
  return pathsWhere(pod, isUnknown).reduce<object>(
    (known, path) => withValue(known, path, undefined),
    pod,
  ) as KubeObject;
}

/** The kinds of object whose change may cure each kind of refusal. */
const CAUSES: [RefusalReason[], string[]][] = [
  [["pod-security"], ["/Namespace"]],
  [
    ["quota-unmet", "limit-range"],
    ["/ResourceQuota", "/LimitRange"],
  ],
  [["no-priority-class"], ["scheduling.k8s.io/PriorityClass"]],
  [["no-runtime-class"], ["node.k8s.io/RuntimeClass"]],
];

/** Whether a plan changes something of these kinds in the pod's namespace, or in none. */
export function changesAny(
  changes: readonly Pick<ObjectChange, "identity">[],
  { identity }: ObjectChange,
  kinds: readonly string[],
): boolean {
  const place = (other: Pick<ObjectChange, "identity">): string | undefined =>
    isKind(other, "/Namespace") ? other.identity.name : other.identity.namespace;
  return changes.some((other) => isKind(other, ...kinds) && [undefined, identity.namespace].includes(place(other)));
}

/** What the server's refusal of a sample pod means. A full quota is judged with the whole rollout, not here. */
export function refusalEffects(
  change: ObjectChange,
  error: Pick<ApiError, "message"> & Partial<Pick<ApiError, "status">>,
  changes: readonly Pick<ObjectChange, "identity">[],
): Effect[] {
  const words = error.message.replace(/^[Pp]ods? "[^"]*" is (forbidden|invalid): /, "").replace(/\n[^]*/, "");
  const effect = (severity: Effect["severity"], verb: string): Effect[] => [
    { type: "pods-refused", severity, message: `its pods ${verb} be refused: ${words}` },
  ];
  // A policy may judge its controller otherwise than this user.
  if (isRefusedFor(error, "denied")) return effect("warning", "may");
  if (isRefusedFor(error, "quota-exceeded")) return [];
  // Something that is being installed may yet make it.
  if (isRefusedFor(error, "no-named-account"))
    return changesAny(changes, change, ["/ServiceAccount"]) ? [] : effect("warning", "may");
  const isAbsolute = error.status === 422 && !isRefusedFor(error, "container-resources");
  if (isAbsolute && !containsUnknown(podTemplate(change.after)))
    return effect("error", "would").map((one) =>
      isRefusedFor(error, "long-name")
        ? { ...one, message: `${one.message}. Give it a name of at most 52 characters` }
        : one,
    );
  const [, causes] = CAUSES.find(([reasons]) => isRefusedFor(error, ...reasons)) ?? [];
  if (!causes || changesAny(changes, change, causes)) return [];
  return containsUnknown(podTemplate(change.after)?.spec) && !isRefusedFor(error, "pod-security")
    ? effect("warning", "may")
    : effect("error", "would");
}
