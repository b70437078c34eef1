import type { FieldSet, KubeObject, ManagedFieldsEntry } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { ROLLOUT_ANNOTATION } from "../../../features/config-digests/annotation";
import {
  declaredPart,
  difference,
  holds,
  isAppliedBy,
  isLeaf,
  ownedFields,
  setCovering,
  toFieldSet,
  union,
  withoutPath,
} from "../../../manifests/field-sets";
import { SECRET } from "../../../model/identity";
import { isEditor, isHandTool, isRestore } from "../../../model/managers";

export const REPLICAS = ["spec", "replicas"];

/** Removing one of these from a pod template would restart the pods. */
const RESTARTERS = ["kubectl.kubernetes.io/restartedAt", ROLLOUT_ANNOTATION].map((key) => [
  "spec",
  "template",
  "metadata",
  "annotations",
  key,
]);

/** A change of who owns which fields, made before an apply, which then removes what is ours and not declared. */
export interface Handover {
  /** The managers whose fields become ours. */
  from?: ((manager: string) => boolean) | undefined;
  /** A manifest. What it declares is taken from a restore's manager. */
  restored?: KubeObject | undefined;
  /** Defaults that nobody owns and that stand in the way, such as `rollingUpdate` on the way to `Recreate`. */
  takeOver?: readonly (readonly string[])[] | undefined;
  /** Fields that are to go though they aren't ours: hand edits that exclude a declared value, additions on request, and the server's copies. */
  edits?: FieldSet | undefined;
  /** Gives up `replicas`, so that it stays as it is when the apply leaves it out. */
  giveUpReplicas?: boolean | undefined;
}

/** Whoever applied a Secret's `stringData` is on record for that, and nobody for the `data` that it became. */
function withStringDataAsData(fields: FieldSet, live: KubeObject): FieldSet {
  const { "f:stringData": keys, ...others } = fields;
  return keys && toGroupKind(live) === SECRET ? union([others, { "f:data": keys }]) : fields;
}

function withoutFields(entry: ManagedFieldsEntry, taken: FieldSet): ManagedFieldsEntry[] {
  const fieldsV1 = difference(entry.fieldsV1 ?? {}, taken);
  return isLeaf(fieldsV1) ? [] : [{ ...entry, fieldsV1 }];
}

/** The object's `managedFields` after a handover, or undefined if that changes nothing. */
export function managedFieldsAfter(
  live: KubeObject,
  manager: string,
  { from, restored, takeOver = [], edits, giveUpReplicas }: Handover,
): ManagedFieldsEntry[] | undefined {
  const entries = live.metadata.managedFields ?? [];
  const gained: FieldSet[] = takeOver.map((path) => toFieldSet(path, setCovering(getPath(live, path))));
  const others = entries.flatMap((entry) => {
    if (isAppliedBy(entry, manager)) return [];
    if (entry.subresource)
      return edits && entry.subresource === "scale" && isEditor(entry.manager) ? withoutFields(entry, edits) : [entry];
    if (restored && isRestore(entry.manager)) {
      const declared = declaredPart(entry.fieldsV1 ?? {}, restored);
      gained.push(declared);
      return withoutFields(entry, declared);
    }
    if (!from?.(entry.manager))
      return edits && (isHandTool(entry.manager) || isEditor(entry.manager)) ? withoutFields(entry, edits) : [entry];
    const fields = withStringDataAsData(entry.fieldsV1 ?? {}, live);
    const staying = RESTARTERS.filter((path) => holds(fields, live, path) === "itself");
    gained.push([REPLICAS, ["status"], ...staying].reduce(withoutPath, fields));
    return staying.length > 0 ? [{ ...entry, fieldsV1: union(staying.map((path) => toFieldSet(path))) }] : [];
  });
  const before = ownedFields(live, manager);
  const joined = union([before, edits, ...gained]);
  const fieldsV1 = giveUpReplicas ? withoutPath(joined, REPLICAS) : joined;
  const othersBefore = entries.filter((entry) => !isAppliedBy(entry, manager));
  if (sameData(fieldsV1, before ?? {}) && sameData(others, othersBefore)) return undefined;
  const ours: ManagedFieldsEntry = {
    manager,
    operation: "Apply",
    apiVersion: live.apiVersion,
    fieldsType: "FieldsV1",
    fieldsV1,
  };
  // The server ignores an empty list, so an entry is sent even when it holds nothing.
  return isLeaf(fieldsV1) && others.length > 0 ? others : [ours, ...others];
}

/** The object with its `managedFields` as they will be once the handover is made. */
export function handedOver(object: KubeObject, manager: string, handover: Handover): KubeObject {
  const managedFields = managedFieldsAfter(object, manager, handover);
  return managedFields ? { ...object, metadata: { ...object.metadata, managedFields } } : object;
}

/**
 * The object's `managedFields` without a manager, whose fields stay and belong to nobody. Returns undefined if the
 * manager has no fields.
 */
export function managedFieldsWithout(
  { apiVersion, metadata }: KubeObject,
  manager: string,
): ManagedFieldsEntry[] | undefined {
  const entries = metadata.managedFields ?? [];
  const others = entries.filter((entry) => entry.manager !== manager);
  if (others.length === entries.length) return undefined;
  // The server ignores an empty list, and gives all the fields of an object without one to this manager on the next apply.
  // So it gets one that no manifest declares.
  const fieldsV1 = toFieldSet(["status"]);
  return others.length > 0
    ? others
    : [{ manager: "before-first-apply", operation: "Update", apiVersion, fieldsType: "FieldsV1", fieldsV1 }];
}

/** The object's `managedFields`, with what one manager has applied put down to another. */
export function managedFieldsGivenTo(
  live: KubeObject,
  manager: string,
  successor: string,
  except: FieldSet,
): ManagedFieldsEntry[] {
  const fieldsV1 = union([difference(ownedFields(live, manager) ?? {}, except), ownedFields(live, successor)]);
  const others = (live.metadata.managedFields ?? []).filter(
    (entry) => entry.manager !== manager && !isAppliedBy(entry, successor),
  );
  return [
    { manager: successor, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1", fieldsV1 },
    ...others,
  ];
}
