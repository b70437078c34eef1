import type { KubeObject } from "@keelson/cluster";
import { type Path, UNKNOWN, getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { withValue } from "../../../manifests/edits";
import { type PathPattern, matchingPaths, parsePattern } from "../../../manifests/field-paths";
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

/** The paths of the values that neither the manifest nor the live object has. A port may have another name or place there. */
function inventedIn(result: KubeObject, manifest: KubeObject, live: KubeObject | undefined): Path[] {
  return (INVENTED[toGroupKind(result)] ?? []).flatMap((pattern) => {
    const given = [manifest, live].flatMap((one) =>
      one ? matchingPaths(one, pattern).map((at) => getPath(one, at)) : [],
    );
    return matchingPaths(result, pattern).filter(
      (path) => !given.some((value) => sameData(value, getPath(result, path))),
    );
  });
}

/** A dry run's result without what it has invented, which the server would refuse if it were asked for that. */
export const withoutInvented = (result: KubeObject, manifest: KubeObject, live: KubeObject): KubeObject =>
  inventedIn(result, manifest, live).reduce((object, path) => withValue(object, path, undefined), result);

/** A dry run's result in which what the server has yet to assign is unknown. */
export function withAssignedUnknown(
  result: KubeObject,
  manifest: KubeObject,
  live: KubeObject | undefined,
): KubeObject {
  const filledIn = live ? undefined : FILLED_IN[toGroupKind(result)];
  const paths = [
    ...inventedIn(result, manifest, live),
    ...(filledIn && !getPath(manifest, filledIn) ? [filledIn] : []),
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
