import type { FieldSet, KubeObject } from "@keelson/cluster";
import { type Path, type SecretPath, getField } from "@keelson/core";
import { diffObjects } from "../../../manifests/diff";
import { matchingPaths, parsePattern } from "../../../manifests/field-paths";
import { declaredPart, difference, isLeaf, memberFor, union } from "../../../manifests/field-sets";
import type { Addition } from "../../../model/events";
import { isEditor } from "../../../model/managers";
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

export const hasEditors = ({ metadata }: KubeObject): boolean =>
  metadata.managedFields?.some(({ manager, subresource }) => !subresource && isEditor(manager)) ?? false;

/** What people have put in an object that its manifest doesn't declare, and no controller has too. */
export function findAdditions(
  live: KubeObject,
  manifest: KubeObject,
  {
    ignoreChanges = [],
    secrets,
    showSecrets,
  }: { ignoreChanges?: string[] | undefined; secrets: readonly SecretPath[]; showSecrets: boolean },
): { additions: Addition[]; fields: FieldSet } {
  const entries = live.metadata.managedFields ?? [];
  const byHand = entries.filter(({ manager, subresource }) => !subresource && isEditor(manager));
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
