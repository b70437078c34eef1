import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { removesItself } from "../../manifests/jobs";
import { option } from "../../model/errors";
import { JOB, formatTarget } from "../../model/identity";
import type { NodeOptions } from "../../model/nodes";
import { owningStack } from "../../model/owner";

/** What Kubernetes' own finalizers wait for. */
const MEANINGS = new Map([
  ["foregroundDeletion", "its pods or other dependents are still there"],
  ["kubernetes.io/pvc-protection", "a pod still uses it"],
  ["kubernetes.io/pv-protection", "a claim is still bound to it"],
  ["customresourcecleanup.apiextensions.k8s.io", "some of its instances are still there"],
]);

/** Why a deleted object is still there. */
export function whatHolds({ kind, metadata, spec, status }: KubeObject): string {
  const ofNamespace = kind === "Namespace" ? (getPath(spec, ["finalizers"]) as string[] | undefined) : [];
  const finalizers = [...(metadata.finalizers ?? []), ...(ofNamespace ?? [])].map((name) =>
    MEANINGS.has(name) ? `${name} (${MEANINGS.get(name)})` : name,
  );
  const conditions = kind === "Namespace" ? getPath(status, ["conditions"]) : [];
  const remaining = ((conditions ?? []) as { type: string; status: string; message?: string }[])
    .filter(({ type, status }) => status === "True" && /^Namespace.*(Remaining|Failure)$/.test(type))
    .map(({ message }) => message);
  const held = `held by the finalizer${finalizers.length > 1 ? "s" : ""} ${finalizers.join(", ")}`;
  return [finalizers.length > 0 ? held : "terminating", ...remaining].join("; ");
}

/** A failed Job or Pod stays as it is, so an unchanged rerun would only report it again. A hook is run anew anyway. */
export function rerunHint(object: KubeObject, options: NodeOptions | undefined): string {
  const declared = owningStack(object) && !object.metadata.annotations?.["helm.sh/hook"];
  if (!declared || ![JOB, "/Pod"].includes(toGroupKind(object)) || removesItself(object)) return "";
  const isJob = toGroupKind(object) === JOB;
  if (isJob && (options?.rerun || options?.replaceUnready)) return "\nThe next up runs it again.";
  const always = isJob ? " If it is always safe to run again, give it the option { rerun: true }." : "";
  return `\nTo run it again unchanged, pass ${option("replace")} ${formatTarget({ ...object, ...object.metadata })}.${always}`;
}
