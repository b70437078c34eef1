import type { KubeObject } from "@keelson/cluster";
import { type Fields, deepCopy, getPath, isRecord } from "@keelson/core";

const BUILT_IN_FINALIZER = /^kubernetes$|(^|\.)(kubernetes|k8s)\.io\//;

const withoutKeys = (map: unknown, pattern: RegExp): void => {
  if (isRecord(map)) for (const key of Object.keys(map)) if (pattern.test(key)) delete map[key];
};

/** For each kind, a function that removes what ties an object to its own cluster. */
const UNTIE: Record<string, (object: KubeObject, spec: Fields) => void> = {
  Pod: (_, spec) => withoutKeys(spec, /^(nodeName|priority|preemptionPolicy|overhead|ephemeralContainers)$/),
  Job(object, spec) {
    if (spec.manualSelector) return;
    delete spec.selector;
    for (const labels of [object.metadata.labels, getPath(spec, ["template", "metadata", "labels"])])
      withoutKeys(labels, /(^|\/)controller-uid$/);
  },
  PersistentVolumeClaim({ metadata }, spec) {
    if (String(spec.volumeName).startsWith("pvc-")) delete spec.volumeName;
    withoutKeys(metadata.annotations, /^(pv|volume)\.(beta\.)?kubernetes\.io\//);
  },
  PersistentVolume: (_, spec) => withoutKeys(spec.claimRef, /^(uid|resourceVersion)$/),
  // The sandbox has one family of addresses.
  Service(_, spec) {
    if (Array.isArray(spec.ipFamilies) && spec.ipFamilies.includes("IPv6"))
      withoutKeys(spec, spec.clusterIP === "None" ? /^ipFamil/ : /^(ipFamil|clusterIP)/);
  },
};

/**
 * A live object as it can be created in another cluster. The record of whose its fields are stays.
 * @param hasCopy an owner that has no copy would have the garbage collector delete it
 */
export function cleanCopy(live: KubeObject, hasCopy: (uid: string) => boolean): KubeObject {
  const { status: _, ...object } = deepCopy(live);
  const { name, namespace, labels, annotations, managedFields, finalizers, ownerReferences } = object.metadata;
  const copy = {
    ...object,
    metadata: {
      ...{ name, namespace, labels, annotations, managedFields },
      finalizers: finalizers?.filter((one) => BUILT_IN_FINALIZER.test(one)),
      ownerReferences: ownerReferences?.filter(({ uid }) => hasCopy(uid)),
    },
  } as KubeObject;
  if (/^(v1|batch\/v1)$/.test(copy.apiVersion) && isRecord(copy.spec) && Object.hasOwn(UNTIE, copy.kind))
    UNTIE[copy.kind]?.(copy, copy.spec);
  return copy;
}

/** A pod that takes the same room in a quota as someone else's, passes any Pod Security level, and is never scheduled. */
export function ballastFor({ metadata: { name, namespace }, spec }: KubeObject): KubeObject {
  const securityContext = {
    allowPrivilegeEscalation: false,
    runAsNonRoot: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const containers = (list: string): object[] | undefined =>
    (getPath(spec, [list]) as Fields[] | undefined)?.map(({ name, resources, restartPolicy }) => ({
      name,
      resources,
      restartPolicy,
      image: "ballast",
      securityContext,
    }));
  const schedulingGates = [{ name: "keelson/ballast" }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace },
    spec: { containers: containers("containers"), initContainers: containers("initContainers"), schedulingGates },
  };
}
