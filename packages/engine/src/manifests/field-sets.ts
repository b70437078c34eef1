import type { FieldSet, KubeObject, ManagedFieldsEntry } from "@keelson/cluster";
import { type Fields, type Path, getField, isRecord, sameData, setField } from "@keelson/core";
import { memo } from "../model/collections";

// A field set is the server's record of what a manager owns. Its members are `f:name` for a field, `k:{…}` for the
// list item with those keys, `v:…` for an item of a set, and `.` for the containing value itself.

const parsed = new Map<string, unknown>();

export function isLeaf(set: FieldSet): boolean {
  for (const _member in set) return false;
  return true;
}

/** A port's key, if the port leaves it to the server. One number is often declared for both TCP and UDP. */
export const KEY_DEFAULTS: Readonly<Fields> = { protocol: "TCP" };

/** The member that stands for a list item. A key that the item lacks matches anything, unless its default is known. */
export function memberFor(set: FieldSet | undefined, item: unknown): string | undefined {
  for (const member in set) {
    if (member[0] !== "k" && member[0] !== "v") continue;
    const key = memo(parsed, member, () => JSON.parse(member.slice(2)) as unknown);
    if (
      member[0] === "v" || !isRecord(key)
        ? sameData(key, item)
        : Object.keys(key).every((name) => (getField(item, name) ?? KEY_DEFAULTS[name] ?? key[name]) === key[name])
    ) {
      return member;
    }
  }
  return undefined;
}

export function isAppliedBy(entry: ManagedFieldsEntry, manager: string): boolean {
  return entry.manager === manager && entry.operation === "Apply" && !entry.subresource;
}

/** What a manager owns through its applies. */
export function ownedFields(object: KubeObject, manager: string): FieldSet | undefined {
  return object.metadata.managedFields?.find((entry) => isAppliedBy(entry, manager))?.fieldsV1;
}

export function union(sets: readonly (FieldSet | undefined)[]): FieldSet {
  const result: FieldSet = {};
  for (const set of sets) for (const member in set) result[member] = union([result[member], set[member]]);
  return result;
}

/** What all of an object's managers own together. */
export const allManaged = ({ metadata }: KubeObject): FieldSet =>
  union((metadata.managedFields ?? []).map(({ fieldsV1 }) => fieldsV1));

/** The set with nothing below a path of the value, so that it holds what is there as a whole. */
export function cutAt(set: FieldSet, value: unknown, [step, ...rest]: Path): FieldSet {
  if (step === undefined) return {};
  const inner = getField(value, step);
  const member = (typeof step === "number" ? memberFor(set, inner) : `f:${step}`) ?? "";
  return set[member] ? { ...set, [member]: cutAt(set[member], inner, rest) } : set;
}

/** The set that holds just this path of fields. */
export function toFieldSet(path: readonly string[], leaf: FieldSet = {}): FieldSet {
  return path.reduceRight<FieldSet>((inner, field) => ({ [`f:${field}`]: inner }), leaf);
}

/** The set of all the fields in a value. */
export function setCovering(value: unknown): FieldSet {
  return isRecord(value)
    ? union([{ ".": {} }, ...Object.keys(value).map((key) => toFieldSet([key], setCovering(value[key])))])
    : {};
}

/** The set without the leaves of another, and without the members that this leaves empty. */
export function difference(set: FieldSet, taken: FieldSet): FieldSet {
  const rest: FieldSet = {};
  for (const member in set) {
    const left = taken[member] && difference(set[member]!, taken[member]);
    if (!left || !isLeaf(left)) rest[member] = left ?? set[member]!;
  }
  return rest;
}

export function withoutPath(set: FieldSet, [field, ...rest]: readonly string[]): FieldSet {
  const { [`f:${field}`]: inner, ...others } = set;
  const left = inner && rest.length > 0 ? withoutPath(inner, rest) : {};
  return inner && rest.length > 0 && (isLeaf(inner) || !isLeaf(left)) ? { ...others, [`f:${field}`]: left } : others;
}

/** Whether the set holds the path itself, or only (`within`) a list or struct around it that is owned as a whole. */
export function holds(set: FieldSet | undefined, value: unknown, path: Path): "itself" | "within" | undefined {
  const [step, ...rest] = path;
  if (!set || step === undefined) return set && "itself";
  if (isLeaf(set)) return "within";
  const inner = getField(value, step);
  const member = typeof step === "number" ? memberFor(set, inner) : `f:${step}`;
  return member ? holds(set[member], inner, rest) : undefined;
}

/** The members of a set that a manifest declares. */
export function declaredPart(set: FieldSet, value: unknown): FieldSet {
  const members = Array.isArray(value)
    ? value.map((item: unknown) => [memberFor(set, item) ?? "", item] as const)
    : Object.entries(isRecord(value) ? value : {}).map(([name, field]) => [`f:${name}`, field] as const);
  const part: FieldSet = set["."] ? { ".": {} } : {};
  for (const [member, inner] of members) {
    const own = set[member];
    const below = own && inner !== undefined ? declaredPart(own, inner) : undefined;
    if (own && below && (isLeaf(own) || !isLeaf(below))) part[member] = below;
  }
  return part;
}

/**
 * The parts of a value that a set holds, with lists in their live order.
 * @param asManifest names fields plainly, and leaves out those that are missing
 */
export function ownedPart(value: unknown, set: FieldSet, asManifest = false): unknown {
  if (isLeaf(set) || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const member = memberFor(set, item);
      return member ? [ownedPart(item, set[member]!, asManifest)] : [];
    });
  }
  const part: Record<string, unknown> = {};
  for (const member in set) {
    if (member[0] !== "f") continue;
    const inner = ownedPart(getField(value, member.slice(2)), set[member]!, asManifest);
    if (!asManifest) part[member] = inner ?? null;
    else if (inner !== undefined) setField(part, member.slice(2), inner);
  }
  return part;
}

/** What the live digest is taken of. A digest of the whole object would never settle, since controllers add to it. */
export function ownedValues(live: KubeObject, manager: string): unknown {
  const fields = ownedFields(live, manager);
  return [live.metadata.uid, live.metadata.deletionTimestamp, fields && ownedPart(live, fields)];
}

/** The record of whoever has taken a field from these managers. Returns undefined if they still have it, or if nobody has. */
export function findTaker(live: KubeObject, path: Path, ours: readonly string[]): ManagedFieldsEntry | undefined {
  const entries = (live.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== "status");
  for (const how of ["itself", "within"]) {
    const holders = entries.filter(({ fieldsV1 }) => holds(fieldsV1, live, path) === how);
    if (holders.some(({ manager }) => ours.includes(manager))) return undefined;
    if (holders.length > 0) return holders.reduce((last, one) => ((one.time ?? "") > (last.time ?? "") ? one : last));
  }
  return undefined;
}
