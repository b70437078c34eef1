import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Fields, getField, isRecord, mapFields, sameData, setField } from "@keelson/core";
import { allManaged, isLeaf, memberFor, union } from "../../../manifests/field-sets";
import { counterpart, overlay } from "../../../manifests/overlay";
import { parseQuantity } from "../../../manifests/quantities";
import { isBuiltIn } from "../../../model/identity";

/** The fields that hold a quantity or a map of them, which the server respells. */
const QUANTITIES = ["limits", "requests", "hard", "capacity", "overhead", "sizeLimit", "averageValue"];

function spelledAs(live: unknown, declared: unknown, isQuantity: boolean): unknown {
  if (Array.isArray(declared)) return declared.map((item, index) => spelledAs(getField(live, index), item, isQuantity));
  if (isRecord(declared))
    return mapFields(declared, (value, key) =>
      spelledAs(getField(live, key), value, isQuantity || QUANTITIES.includes(key)),
    );
  return isQuantity && parseQuantity(live) !== undefined && parseQuantity(live) === parseQuantity(declared)
    ? live
    : declared;
}

const isZero = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);

/** The value without what `ours` holds and `kept` doesn't. Returns undefined if nothing is left. */
export function strip(value: unknown, ours: FieldSet | undefined, kept: FieldSet | undefined): unknown {
  if (!ours) return value;
  // Like the server, it removes all of a value in which no other manager has anything, with the defaults in it.
  if (!kept) return undefined;
  if (isLeaf(ours) || typeof value !== "object" || value === null) return value;
  return merge(value, Array.isArray(value) ? [] : {}, ours, kept);
}

/** A list item that is held as a whole is replaced. Only the defaults stay: of its keys, and within an unchanged field. */
function replaceItem(live: unknown, declared: unknown, member: string): unknown {
  if (!isRecord(declared) || !member.startsWith("k:")) return declared;
  const fields = Object.entries({ ...(JSON.parse(member.slice(2)) as Fields), ...declared }).flatMap(([key, value]) => {
    const before = getField(live, key);
    if (before === undefined && value === "") return [];
    return [[key, sameData(overlay(before, value), before) ? before : value] as const];
  });
  return Object.fromEntries(fields);
}

function mergeLists(
  live: unknown[],
  declared: unknown[],
  ours: FieldSet | undefined,
  kept: FieldSet | undefined,
): unknown[] {
  const keyed = union([ours, kept]);
  if (isLeaf(keyed)) return overlay(live, spelledAs(live, declared, false)) as unknown[];
  const members = live.map((item) => memberFor(keyed, item));
  const matched = new Set<unknown>();
  const merged = declared.map((item, index) => {
    const member = memberFor(keyed, item);
    const namesake = getField(item, "name") === undefined ? undefined : counterpart(live, item, index);
    // An item that is on record under other keys is another item, whatever its name.
    const onRecord = live.find((one, at) => members[at] === member && !matched.has(one));
    const before = member ? onRecord : members[live.indexOf(namesake)] ? undefined : namesake;
    matched.add(before);
    if (member && isLeaf(keyed[member]!)) return replaceItem(before, item, member);
    return merge(before, item, member ? ours?.[member] : undefined, member ? kept?.[member] : undefined);
  });
  const others = live.flatMap((item, index) => {
    const member = members[index];
    if (matched.has(item) || (member && !kept?.[member])) return [];
    return [member ? strip(item, ours?.[member], kept?.[member]) : item];
  });
  return [...merged, ...others];
}

function merge(live: unknown, declared: unknown, ours: FieldSet | undefined, kept: FieldSet | undefined): unknown {
  if (Array.isArray(live) && Array.isArray(declared)) return mergeLists(live, declared, ours, kept);
  if (!isRecord(live) || !isRecord(declared)) return declared;
  const result: Fields = {};
  for (const key of new Set([...Object.keys(live), ...Object.keys(declared)])) {
    const [before, wanted, member] = [getField(live, key), getField(declared, key), `f:${key}`];
    // We have applied this empty value before, and the server didn't store it.
    if (before === undefined && ours?.[member] && isZero(wanted)) continue;
    const value =
      wanted == null
        ? strip(before, ours?.[member], kept?.[member])
        : merge(
            before,
            QUANTITIES.includes(key) ? spelledAs(before, wanted, true) : wanted,
            ours?.[member],
            kept?.[member],
          );
    if (value !== undefined) setField(result, key, value);
  }
  return result;
}

/** The server stores no empty list of a built-in kind. One that the live object has all the same stays. */
function withoutEmptyLists(value: unknown, live: unknown): unknown {
  if (value === live) return value;
  if (Array.isArray(value))
    return value.map((item, index) =>
      withoutEmptyLists(item, counterpart(Array.isArray(live) ? live : [], item, index)),
    );
  if (!isRecord(value)) return value;
  const stored = Object.entries(value).filter(
    ([key, field]) => !sameData(field, []) || sameData(getField(live, key), []),
  );
  return Object.fromEntries(stored.map(([key, field]) => [key, withoutEmptyLists(field, getField(live, key))]));
}

/** The fields of our managers, and those of all others. A write through a subresource counts as somebody else's. */
function fieldsOf(live: KubeObject, isOurs: (manager: string) => boolean): [ours: FieldSet, theirs: FieldSet] {
  const entries = live.metadata.managedFields ?? [];
  const fieldsWhere = (ours: boolean): FieldSet =>
    union(
      entries.filter((entry) => (isOurs(entry.manager) && !entry.subresource) === ours).map((entry) => entry.fieldsV1),
    );
  return [fieldsWhere(true), fieldsWhere(false)];
}

/**
 * A manifest that was applied before, with the server's defaults in place of its empty values. A field that only this
 * manager holds has not been written since.
 */
export function withLiveDefaults(manifest: KubeObject, live: KubeObject, manager: string): KubeObject {
  const visit = (declared: unknown, value: unknown, ours: FieldSet | undefined, theirs?: FieldSet): unknown => {
    if (!ours || value === undefined) return declared;
    if (isZero(declared)) return theirs ? declared : value;
    if (Array.isArray(declared) && Array.isArray(value))
      return declared.map((item: unknown, index) => {
        const member = memberFor(ours, item) ?? "";
        return visit(item, counterpart(value, item, index), ours[member], theirs?.[member]);
      });
    if (!isRecord(declared) || !isRecord(value)) return declared;
    const filled = Object.keys({ ...value, ...declared }).map(
      (key) =>
        [key, visit(getField(declared, key), getField(value, key), ours[`f:${key}`], theirs?.[`f:${key}`])] as const,
    );
    return Object.fromEntries(filled.filter(([, field]) => field !== undefined));
  };
  return visit(manifest, live, ...fieldsOf(live, (other) => other === manager)) as KubeObject;
}

/**
 * An estimate of what an apply would make of a live object, for when the server can't be asked. It knows no defaults.
 * @param isOurs tells the managers whose undeclared fields go
 */
export function mergeLocally(live: KubeObject, manifest: object, isOurs: (manager: string) => boolean): KubeObject {
  const merged = merge(live, manifest, ...fieldsOf(live, isOurs));
  return (isBuiltIn(live) ? withoutEmptyLists(merged, live) : merged) as KubeObject;
}

/**
 * An estimate with each atomic list exactly as it is declared. `mergeLocally` lays those over the live ones, to keep their
 * defaults, which is wrong where the server is going to validate the outcome.
 */
export function withAtomicListsDeclared(estimated: KubeObject, manifest: KubeObject): KubeObject {
  const visit = (value: unknown, declared: unknown, set: FieldSet | undefined): unknown => {
    if (!set || declared == null) return value;
    if (isRecord(value))
      return mapFields(value, (field, key) => visit(field, getField(declared, key), set[`f:${key}`]));
    if (!Array.isArray(value) || !Array.isArray(declared)) return value;
    if (isLeaf(set)) return declared;
    return value.map((item) => {
      const member = memberFor(set, item) ?? "";
      return visit(
        item,
        declared.find((one) => memberFor(set, one) === member),
        set[member],
      );
    });
  };
  return visit(estimated, manifest, allManaged(estimated)) as KubeObject;
}
