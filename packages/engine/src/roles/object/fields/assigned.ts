import type { KubeObject } from "@keelson/cluster";
import { UNKNOWN, getPath, groupKind as toGroupKind } from "@keelson/core";
import { withValue } from "../../../manifests/edits";
import { type PathPattern, matchingPaths, parsePattern } from "../../../manifests/field-paths";
import { pathBeside } from "../../../manifests/ignored";
import { shallowCopy } from "../../../model/collections";

const JOB_LABELS = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/** What a dry run invents. The real write will get other values. */
const INVENTED: Record<string, PathPattern[]> = {
  "/Service": ["spec.clusterIP", "spec.clusterIPs", "spec.ports[*].nodePort", "spec.healthCheckNodePort"].map(
    parsePattern,
  ),
  "batch/Job": JOB_LABELS.flatMap((label) =>
    ["metadata.labels", "spec.selector.matchLabels", "spec.template.metadata.labels"].map((path) => [
      ...parsePattern(path),
      label,
    ]),
  ),
};

/** What a controller fills in after the creation. */
const FILLED_IN: Record<string, string[]> = {
  "/PersistentVolumeClaim": ["spec", "volumeName"],
  "/Pod": ["spec", "nodeName"],
};

export function isTokenSecret(object: KubeObject): boolean {
  return object.kind === "Secret" && object.type === "kubernetes.io/service-account-token";
}

/** A dry run's result in which what the server has yet to assign is unknown. */
export function withAssignedUnknown(
  result: KubeObject,
  manifest: KubeObject,
  live: KubeObject | undefined,
): KubeObject {
  const kind = toGroupKind(result);
  const given = (path: readonly (string | number)[]): boolean =>
    [manifest, live].some((source) => {
      const there = source && pathBeside(result, path, source);
      return Boolean(there && getPath(source, there));
    });
  const invented = (INVENTED[kind] ?? []).flatMap((pattern) => matchingPaths(result, pattern));
  const filledIn = live || !FILLED_IN[kind] ? [] : [FILLED_IN[kind]];
  const paths = [
    ...[...invented, ...filledIn].filter((path) => !given(path)),
    ...(!live && isTokenSecret(result) ? [["data"]] : []),
  ];
  const metadata = Object.assign(
    shallowCopy(result.metadata),
    { resourceVersion: UNKNOWN },
    !live && { uid: UNKNOWN, creationTimestamp: UNKNOWN },
  );
  const unassigned: KubeObject = Object.assign(shallowCopy(result), { metadata, status: UNKNOWN });
  return paths.reduce((object, path) => withValue(object, path, UNKNOWN), unassigned);
}
