import type { FieldSet, KubeObject, ManagedFieldsEntry } from "@keelson/cluster";
import { type Path, type SecretPath, getField, getPath, groupKind as toGroupKind } from "@keelson/core";
import { diffObjects } from "../../../manifests/diff";
import { matchingPaths, parsePattern } from "../../../manifests/field-paths";
import { declaredPart, difference, holds, isLeaf, memberFor, toFieldSet, union } from "../../../manifests/field-sets";
import { NO_MANAGER } from "../../../model/drift";
import type { Addition } from "../../../model/events";
import { isEditor } from "../../../model/managers";
import { REPLICAS } from "./handover";
import { strip } from "./local-merge";

/** What kubectl writes for its own ends. */
const INCIDENTAL = [
  ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
  ["spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"],
  ["status"],
];

/** The members of a set that lie at or below a path of the object. */
function membersAt(set: FieldSet, value: unknown, [step, ...rest]: Path): FieldSet {
  if (step === undefined || isLeaf(set)) return set;
  const inner = getField(value, step);
  const member = (typeof step === "number" ? memberFor(set, inner) : `f:${step}`) ?? "";
  const below = set[member] && membersAt(set[member], inner, rest);
  return below && (isLeaf(set[member]!) || !isLeaf(below)) ? { [member]: below } : {};
}

/** Without the maps and lists of which nothing is left but that they exist. */
function withoutBareContainers(set: FieldSet): FieldSet {
  const members = Object.entries(set).flatMap(([member, inner]) => {
    const rest = withoutBareContainers(inner);
    return isLeaf(inner) || Object.keys(rest).some((one) => one !== ".") ? [[member, rest]] : [];
  });
  return Object.fromEntries(members) as FieldSet;
}

const isEdit = ({ manager, subresource }: ManagedFieldsEntry): boolean => !subresource && isEditor(manager);

export const hasEditors = ({ metadata }: KubeObject): boolean => metadata.managedFields?.some(isEdit) ?? false;

/** The kinds that run one pod unless they are told otherwise. */
const REPLICATED = ["apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet", "/ReplicationController"];

/**
 * The records of scaling by hand. The server keeps none for scaling to zero, nor while `replicas` belongs to nobody, so
 * any count but the default then gets one here.
 */
function scalings(live: KubeObject): ManagedFieldsEntry[] {
  const entries = live.metadata.managedFields ?? [];
  const isUnrecorded =
    (getPath(live, REPLICAS) ?? 1) !== 1 &&
    REPLICATED.includes(toGroupKind(live)) &&
    !entries.some(({ fieldsV1 }) => holds(fieldsV1, live, REPLICAS) === "itself");
  if (!isUnrecorded) return entries.filter(({ manager, subresource }) => subresource === "scale" && isEditor(manager));
  return [{ manager: NO_MANAGER, operation: "Update", apiVersion: live.apiVersion, fieldsV1: toFieldSet(REPLICAS) }];
}

export const isScaledByHand = (live: KubeObject): boolean => scalings(live).length > 0;

interface AdditionOptions {
  ignoreChanges?: string[] | undefined;
  secrets: readonly SecretPath[];
  showSecrets: boolean;
  /** Whether scaling by hand counts, as it does unless an autoscaler has the object. */
  withScaling: boolean;
}

/** What people have put in an object that its manifest doesn't declare, and no controller has too. */
export function findAdditions(
  live: KubeObject,
  manifest: KubeObject,
  { ignoreChanges = [], secrets, showSecrets, withScaling }: AdditionOptions,
): { additions: Addition[]; fields: FieldSet } {
  const entries = live.metadata.managedFields ?? [];
  const byHand = [...entries.filter(isEdit), ...(withScaling ? scalings(live) : [])];
  const ignored = ignoreChanges.flatMap((text) =>
    matchingPaths(live, parsePattern(text.replace(/^stringData\b/, "data"))),
  );
  const all = union(byHand.map(({ fieldsV1 }) => fieldsV1));
  const kept = union([
    ...entries.filter((entry) => !byHand.includes(entry)).map(({ fieldsV1 }) => fieldsV1),
    declaredPart(all, manifest),
    ...[...ignored, ...INCIDENTAL].map((path) => membersAt(all, live, path)),
  ]);
  const added = byHand.map((entry) => ({
    ...entry,
    fields: withoutBareContainers(difference(entry.fieldsV1 ?? {}, kept)),
  }));
  const additions = added.flatMap(({ manager, time, fields }) => {
    const { changes = [] } = isLeaf(fields)
      ? {}
      : diffObjects(strip(live, fields, kept) as KubeObject, live, secrets, { showSecrets });
    return changes.map(({ path, after }): Addition => ({ path, value: after, manager, ...(time && { time }) }));
  });
  return {
    additions: [...new Map(additions.map((one) => [one.path, one])).values()],
    fields: union(added.map(({ fields }) => fields)),
  };
}
