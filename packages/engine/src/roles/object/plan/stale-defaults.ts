import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Fields, getField, isRecord, sameData } from "@keelson/core";
import { allManaged, isLeaf, memberFor } from "../../../manifests/field-sets";
import { isBuiltIn } from "../../../model/identity";
import { unless } from "../../../refusals/answers";
import type { ApplyTarget } from "../requests/conflicts";
import type { PlannedObject } from "./desired";
import { dryRunOptions } from "./dry-run";

// The server fills in a default once. Some depend on other fields: a NetworkPolicy's `policyTypes` on its rules, and
// `imagePullPolicy` on the image's tag. An update leaves them, so new egress rules would not be enforced.

/** The parts of a value that a set holds. Items of a list keep their places. */
function managedPart(value: unknown, set: FieldSet): unknown {
  if (isLeaf(set)) return value;
  if (Array.isArray(value)) {
    const members = value.map((item) => memberFor(set, item) ?? "");
    // The items of a repeated key are held as a whole.
    const isRepeated = (member: string): boolean => members.indexOf(member) !== members.lastIndexOf(member);
    return members.map((member, at) => (isRepeated(member) ? value[at] : managedPart(value[at], set[member] ?? {})));
  }
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) =>
      set[`f:${key}`] ? [[key, managedPart(inner, set[`f:${key}`]!)]] : [],
    ),
  ) as Fields;
}

/** The object without the fields that no manager has. */
function withoutDefaults(object: KubeObject): KubeObject {
  const { apiVersion, kind, metadata, status } = object;
  return { ...(managedPart(object, allManaged(object)) as Fields), apiVersion, kind, metadata, status };
}

/**
 * The fields that no manager has, in which `value` differs from `fresh`. With `earlier`, only those of them that were
 * the server's default before the change too: any other value was left by an admission webhook, or by a former manager.
 */
function staleFields(
  value: unknown,
  fresh: unknown,
  set: FieldSet | undefined,
  earlier?: { value: unknown },
): FieldSet | undefined {
  if (value === undefined || sameData(value, fresh) || (set && isLeaf(set))) return undefined;
  if (!set && (!isRecord(value) || !isRecord(fresh)))
    return !earlier || sameData(value, earlier.value) ? {} : undefined;
  const at = (source: unknown, member: string): unknown =>
    Array.isArray(source) ? source.find((item) => memberFor(set, item) === member) : getField(source, member.slice(2));
  const members = Array.isArray(value)
    ? value.flatMap((item) => memberFor(set, item) ?? [])
    : Object.keys(value ?? {}).map((key) => `f:${key}`);
  const found = members.flatMap((member) => {
    const inner = staleFields(
      at(value, member),
      at(fresh, member),
      set?.[member],
      earlier && { value: at(earlier.value, member) },
    );
    return inner ? [[member, inner] as const] : [];
  });
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

const content = ({ metadata: _metadata, status: _status, ...rest }: KubeObject): Fields => rest;

/** Asks the server which of its earlier defaults it would not give the updated object. Resolves to undefined if there are none. */
export async function findStaleDefaults(
  managed: PlannedObject,
  { cluster, address, manager, live }: ApplyTarget,
  updated: KubeObject,
): Promise<FieldSet | undefined> {
  const declared = (object: KubeObject): Fields => content(withoutDefaults(object));
  // A CRD's defaults depend on no other field.
  if (!isBuiltIn(live) || sameData(declared(live), declared(updated)) || sameData(withoutDefaults(updated), updated))
    return undefined;
  const defaulted = async (object: KubeObject): Promise<Fields | undefined> => {
    const options = { ...dryRunOptions(managed), onWarning: undefined, fieldManager: manager };
    const bare = { ...withoutDefaults(object), metadata: { ...object.metadata, resourceVersion: undefined } };
    const result = await cluster.put(address, bare, options).catch(unless(400, 403, 404, 409, 422, 500));
    return result && content(result);
  };
  const fresh = await defaulted(updated);
  if (!fresh || !staleFields(content(updated), fresh, allManaged(updated))) return undefined;
  const earlier = await defaulted(live);
  return earlier && staleFields(content(updated), fresh, allManaged(updated), { value: earlier });
}
