import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Path, getField, getPath, isRecord } from "@keelson/core";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { isAppliedBy, isLeaf, memberFor, ownedFields, union } from "../../../manifests/field-sets";
import { isBuiltIn } from "../../../model/identity";
import { refusedNullsIn } from "../../../refusals/details";
import { strip } from "./local-merge";

// Server-side apply and client-side `kubectl apply` differ on two things in a custom resource. An apply that takes the
// last member from a map or a list leaves `null`, not the `{}` that it was sent. And it validates a declared `null`,
// where other requests drop it. The Go types of built-in kinds hide both.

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

/** The JSON patch that empties the maps and lists which the manifest declares empty, and which hold only our own members. */
export function emptyingPatch(live: KubeObject, manifest: KubeObject, manager: string): object[] {
  if (isBuiltIn(live)) return [];
  const others = (live.metadata.managedFields ?? []).filter((entry) => !isAppliedBy(entry, manager));
  const { metadata: _, ...declared } = manifest;
  const theirs = union(others.map(({ fieldsV1 }) => fieldsV1));
  return emptied(live, { ...declared }, ownedFields(live, manager), theirs).map((path) => ({
    op: "replace",
    path: path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join(""),
    value: Array.isArray(getPath(live, path)) ? [] : {},
  }));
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
