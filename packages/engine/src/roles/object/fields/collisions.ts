import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Path, getField } from "@keelson/core";
import { allManaged, isLeaf, memberFor, toFieldSet, union } from "../../../manifests/field-sets";
import { pathBeside } from "../../../manifests/ignored";
import { isHandTool } from "../../../model/managers";
import { answered } from "../../../refusals/answers";
import { immutableFieldsIn } from "../../../refusals/immutability";
import { pathIn } from "../../../refusals/server-paths";

/** The part of a set that lies at a path of fields, in every list item on the way that is declared too. */
function partAt(set: FieldSet, declared: unknown, path: readonly string[]): FieldSet {
  if (Array.isArray(declared)) {
    const parts = declared.flatMap((item) => {
      const member = memberFor(set, item);
      const part = member && partAt(set[member]!, item, path);
      return part && !isLeaf(part) ? [{ [member]: part }] : [];
    });
    // If no declared item was edited, the trouble is an item that took the place of one.
    return parts.length > 0 || path.length > 0 ? union(parts) : set;
  }
  const [field, ...rest] = path;
  if (field === undefined) return set;
  const inner = set[`f:${field}`];
  const part = inner && partAt(inner, getField(declared, field), rest);
  return part && !isLeaf(part) ? toFieldSet([field], part) : {};
}

/**
 * What was added by hand beside the fields that the server objects to. Additions are normally left alone, but some
 * exclude the declared value: a renumbered port with the same name, another kind of probe, `valueFrom` for `value`.
 */
export function collidingHandEdits(error: unknown, live: KubeObject, manifest: KubeObject): FieldSet | undefined {
  if (!answered(error, 422) || immutableFieldsIn(error).length > 0) return undefined;
  const entries = (live.metadata.managedFields ?? []).filter(
    ({ manager, subresource }) => isHandTool(manager) && !subresource,
  );
  const edits = union(entries.map(({ fieldsV1 }) => fieldsV1));
  // The server's indexes count in the merged object, which we never see, so only the fields' names are used.
  const parents = error.causes.map(({ field = "" }) =>
    field
      .replace(/\[[^\]]*\]/g, "")
      .split(".")
      .slice(0, -1),
  );
  const colliding = union(parents.filter((path) => path.length > 1).map((path) => partAt(edits, manifest, path)));
  return isLeaf(colliding) ? undefined : colliding;
}

/** The set that holds some fields of the value at a path. Returns undefined if the path leads through an item that is on no record. */
function setAt(
  set: FieldSet | undefined,
  value: unknown,
  [step, ...rest]: Path,
  pick: (value: unknown, set: FieldSet) => FieldSet,
): FieldSet | undefined {
  if (!set || isLeaf(set)) return undefined;
  if (step === undefined) return pick(value, set);
  const inner = getField(value, step);
  const member = typeof step === "number" ? memberFor(set, inner) : `f:${step}`;
  const below = member && setAt(set[member], inner, rest, pick);
  return below && !isLeaf(below) ? { [member]: below } : undefined;
}

/** The server's own defaults in a list item, beside a declared field that it forbids: `emptyDir`, for a volume that had no source. */
export function collidingDefaults(error: unknown, live: KubeObject, manifest: KubeObject): FieldSet | undefined {
  if (!answered(error, 422) || immutableFieldsIn(error).length > 0) return undefined;
  const managed = allManaged(live);
  const unmanaged = (item: unknown, set: FieldSet): FieldSet =>
    union(Object.keys(item ?? {}).map((field) => (set[`f:${field}`] ? {} : toFieldSet([field]))));
  const found = error.causes.map(({ field = "", reason }) => {
    const item = reason === "FieldValueForbidden" ? pathIn(manifest, field)?.slice(0, -1) : undefined;
    const there = item && typeof item.at(-1) === "number" ? pathBeside(manifest, item, live) : undefined;
    return there && setAt(managed, live, there, unmanaged);
  });
  return found.some(Boolean) ? union(found) : undefined;
}
