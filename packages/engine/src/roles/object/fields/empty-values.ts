import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Path, getField, getPath, isRecord, mapFields, sameData } from "@keelson/core";
import { isStruct } from "@keelson/schema";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { cutAt, isAppliedBy, isLeaf, memberFor, ownedFields, union } from "../../../manifests/field-sets";
import { isBuiltIn } from "../../../model/identity";
import { refusedNullsIn } from "../../../refusals/details";
import { strip } from "./local-merge";

// Server-side apply and client-side `kubectl apply` differ on two things. An apply that takes the last member from a map
// or a list leaves `null`, not the `{}` that it was sent. And it validates a custom resource's declared `null`, where
// other requests drop it.

const isEmpty = (value: unknown): boolean =>
  (isRecord(value) || Array.isArray(value)) && Object.keys(value).length === 0;

function emptied(live: unknown, declared: unknown, ours: FieldSet | undefined, theirs: FieldSet | undefined): Path[] {
  if (!ours || isLeaf(ours) || typeof live !== "object" || live === null || isEmpty(live)) return [];
  if (isEmpty(declared)) return isEmpty(strip(live, ours, theirs) ?? {}) ? [[]] : [];
  const within = (step: string | number, value: unknown, member = ""): Path[] =>
    emptied(getField(live, step), value, ours[member], theirs?.[member]).map((path) => [step, ...path]);
  if (isRecord(declared)) return Object.keys(declared).flatMap((key) => within(key, declared[key], `f:${key}`));
  if (!Array.isArray(declared) || !Array.isArray(live)) return [];
  const present = live.map((item) => memberFor(ours, item));
  return declared.flatMap((item) => within(present.indexOf(memberFor(ours, item)), item, memberFor(ours, item)));
}

/**
 * A built-in kind's manifest, with a null for each member that we have on record in a struct that it declares empty.
 * The struct then stays, in one write. That matters where `{}` has a meaning, as in `emptyDir` or a selector.
 */
export function withEmptyStructsKept(manifest: KubeObject, ours: FieldSet | undefined): KubeObject {
  const { apiVersion, kind } = manifest;
  const kept = (declared: unknown, set: FieldSet | undefined, names: string[]): unknown => {
    if (!set || isLeaf(set)) return declared;
    if (Array.isArray(declared)) return declared.map((item) => kept(item, set[memberFor(set, item) ?? ""], names));
    if (!isRecord(declared)) return declared;
    if (!isEmpty(declared)) return mapFields(declared, (value, key) => kept(value, set[`f:${key}`], [...names, key]));
    const members = isStruct(apiVersion, kind, names) ? Object.keys(set).filter((member) => member !== ".") : [];
    return Object.fromEntries(members.map((member) => [member.slice(2), null]));
  };
  return isBuiltIn(manifest) ? (kept(manifest, ours, []) as KubeObject) : manifest;
}

/**
 * For a custom resource: the JSON patch that empties the maps and lists which the manifest declares empty, and which hold
 * only our own members. It gives those members up too, since the server puts a default back at once.
 */
export function emptyingPatch(live: KubeObject, manifest: KubeObject, manager: string): object[] {
  if (isBuiltIn(live)) return [];
  const entries = live.metadata.managedFields ?? [];
  const { metadata: _, ...declared } = manifest;
  const ours = ownedFields(live, manager);
  const theirs = union(entries.filter((entry) => !isAppliedBy(entry, manager)).map(({ fieldsV1 }) => fieldsV1));
  const paths = emptied(live, { ...declared }, ours, theirs);
  if (paths.length === 0) return [];
  const fieldsV1 = paths.reduce((set, path) => cutAt(set, live, path), ours!);
  return [
    {
      op: "add",
      path: "/metadata/managedFields",
      value: entries.map((entry) => (isAppliedBy(entry, manager) ? { ...entry, fieldsV1 } : entry)),
    },
    ...paths.map((path) => ({
      op: "replace",
      path: path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join(""),
      value: Array.isArray(getPath(live, path)) ? [] : {},
    })),
  ];
}

/** A custom resource's manifest without the empty lists that the live object lacks. An operator drops those when it writes. */
export function withoutDroppedLists(declared: unknown, live: unknown): unknown {
  if (!isRecord(declared) || !isRecord(live)) return declared;
  const kept = Object.entries(declared).filter(
    ([key, value]) => !sameData(value, []) || getField(live, key) !== undefined,
  );
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutDroppedLists(value, getField(live, key))]));
}

/**
 * The manifest without the nulls that this error refuses, or undefined if it names none. Where the server takes a null,
 * as in a Helm release's values, that one means something.
 */
export function withoutRefusedNulls(error: unknown, manifest: KubeObject): KubeObject | undefined {
  // The server's indexes count in the merged object, which we never see.
  const fields = refusedNullsIn(error);
  const isRefused = (path: Path): boolean =>
    typeof path.at(-1) === "string" && fields.includes(path.filter((step) => typeof step === "string").join("."));
  const paths = fields.length > 0 ? pathsWhere(manifest, (leaf) => leaf === null).filter(isRefused) : [];
  return paths.length > 0 ? paths.reduce((rest, path) => withValue(rest, path, undefined), manifest) : undefined;
}
