import type { KubeObject } from "@keelson/cluster";
import { type Path, containsUnknown, getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { type LabelSelector, selectorMatches } from "@keelson/readiness";
import { withValue } from "../../manifests/edits";
import { claimTemplates } from "./sizes";

const SELECTOR = ["spec", "selector"];
const POLICY = ["spec", "podManagementPolicy"];
const POD_LABELS = ["spec", "template", "metadata", "labels"];

const orNothing = (value: unknown): unknown => (sameData(value ?? {}, {}) ? undefined : value);

/**
 * The fields that a manifest changes, that a StatefulSet can't, and that its running pods and their claims can do without.
 * A new `serviceName` or claim template is not among them: only a new pod gets those.
 */
export function changedFixedFields(manifest: KubeObject, live: KubeObject): Path[] {
  if (toGroupKind(live) !== "apps/StatefulSet") return [];
  const isSameClaim = (template: KubeObject, index: number): boolean =>
    template.metadata?.name === claimTemplates(live)[index]?.metadata.name;
  const ofClaims = claimTemplates(manifest).flatMap((template, index) =>
    isSameClaim(template, index)
      ? ["labels", "annotations"].map((field) => ["spec", "volumeClaimTemplates", index, "metadata", field])
      : [],
  );
  const valueOf = (set: KubeObject, path: Path): unknown =>
    path === POLICY ? getPath(set, path) || "OrderedReady" : orNothing(getPath(set, path));
  return [...ofClaims, POLICY, SELECTOR].filter((path) => {
    const declared = valueOf(manifest, path);
    if (containsUnknown(declared) || sameData(declared, valueOf(live, path))) return false;
    if (path !== SELECTOR) return true;
    // The new StatefulSet must find the pods. During a rollout, only the labels of the old selector are on all of them.
    const isRolledOut =
      getPath(live, ["status", "currentRevision"]) === getPath(live, ["status", "updateRevision"]) &&
      getPath(live, ["status", "observedGeneration"]) === live.metadata.generation;
    const matches = (at: Path): boolean =>
      selectorMatches(declared as LabelSelector, getPath(live, at) as Record<string, string> | undefined);
    return declared !== undefined && matches(POD_LABELS) && (isRolledOut || matches([...SELECTOR, "matchLabels"]));
  });
}

/** A StatefulSet whose fields at these paths have the values that `source` gives them. */
export const withFieldsOf = (set: KubeObject, source: KubeObject, paths: readonly Path[]): KubeObject =>
  paths.reduce((result, path) => withValue(result, path, orNothing(getPath(source, path))), set);

/** The manifest as an update that the live StatefulSet can take. Its pods need the labels of the live selector. */
export function asUpdateOf(live: KubeObject, manifest: KubeObject, paths: readonly Path[]): KubeObject {
  const update = withFieldsOf(manifest, live, paths);
  if (!paths.includes(SELECTOR)) return update;
  return withValue(update, POD_LABELS, {
    ...(getPath(manifest, POD_LABELS) as object),
    ...(getPath(live, [...SELECTOR, "matchLabels"]) as object),
  });
}

/** Undoes `asUpdateOf` in the server's answer to that update. */
export function asDeclared(
  answer: KubeObject,
  manifest: KubeObject,
  live: KubeObject,
  paths: readonly Path[],
): KubeObject {
  const selected = paths.includes(SELECTOR) ? Object.keys(getPath(live, [...SELECTOR, "matchLabels"]) ?? {}) : [];
  const declared = withFieldsOf(answer, manifest, [...paths, ...selected.map((key) => [...POD_LABELS, key])]);
  return withValue(declared, POLICY, getPath(declared, POLICY) || "OrderedReady");
}
