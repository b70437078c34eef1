import type { KubeObject } from "@keelson/cluster";
import { getField, getPath, isRecord, plural } from "@keelson/core";
import { ANY, type PathPattern, matchingPaths } from "../../manifests/field-paths";
import type { Effect } from "../../model/events";
import { formatId, formatTitle } from "../../model/identity";
import type { Owner } from "../../model/owner";
import { type ObjectChange, inWords } from "./changes";

interface Version {
  name: string;
  served?: boolean;
  storage?: boolean;
  schema?: { openAPIV3Schema?: unknown };
}

function versionsOf(crd: KubeObject | undefined): Version[] {
  const versions = getPath(crd, ["spec", "versions"]);
  return Array.isArray(versions) ? (versions as Version[]) : [];
}

/** The fields that one schema keeps and another prunes. */
function prunedFields(before: unknown, after: unknown, path: PathPattern = []): PathPattern[] {
  if (!isRecord(before) || !isRecord(after)) return [];
  const keepsUnknown = after["x-kubernetes-preserve-unknown-fields"] === true || Boolean(after.additionalProperties);
  const fields = Object.entries(isRecord(before.properties) ? before.properties : {}).flatMap(([name, schema]) => {
    const kept = getField(after.properties, name);
    const isImplicit = path.length === 0 && ["apiVersion", "kind", "metadata"].includes(name);
    return kept ? prunedFields(schema, kept, [...path, name]) : keepsUnknown || isImplicit ? [] : [[...path, name]];
  });
  return [
    ...fields,
    ...["items", "additionalProperties"].flatMap((part) => prunedFields(before[part], after[part], [...path, ANY])),
  ];
}

/** The version in which a CRD's instances are stored, and its fields that the change drops. */
export function droppedFields({ before, after }: ObjectChange): { version: string | undefined; fields: PathPattern[] } {
  const old = versionsOf(before).find(({ storage }) => storage);
  // Without a webhook, a version is the same data under another schema.
  const isConverted = getPath(after, ["spec", "conversion", "strategy"]) === "Webhook";
  const next = versionsOf(after).find(({ name, storage }) => (isConverted ? name === old?.name : storage));
  return { version: old?.name, fields: prunedFields(old?.schema?.openAPIV3Schema, next?.schema?.openAPIV3Schema) };
}

/** The instances of other people whose values a CRD's change drops.  */
export function instancesLosingValues(
  change: ObjectChange,
  instances: readonly KubeObject[],
  owner: Pick<Owner, "labels">,
): string[] {
  const { fields } = droppedFields(change);
  return instances
    .filter((one) => !owner.labels(one) && fields.some((pattern) => matchingPaths(one, pattern).length > 0))
    .map(({ kind, metadata }) => formatTitle({ kind, ...metadata }));
}

/**
 * The API versions and the fields in use that a CRD's change drops.
 * @param instances undefined if they can't be listed
 */
export function definitionEffects(change: ObjectChange, instances: readonly KubeObject[] | undefined): Effect[] {
  const { before, after } = change;
  if (!before || !after) return [];
  const stored = (getPath(before, ["status", "storedVersions"]) ?? []) as string[];
  const versions = versionsOf(before)
    .filter(({ name, served }) => served && !versionsOf(after).some((one) => one.name === name && one.served))
    .map(({ name }) => `it stops serving ${name}${stored.includes(name) ? ", in which instances may be stored" : ""}`);
  const fields = droppedFields(change).fields.flatMap((pattern) => {
    const name = pattern
      .map((step) => (step === ANY ? "[*]" : `.${step}`))
      .join("")
      .slice(1);
    if (!instances) return [`it drops the field ${name}, which instances may use`];
    const users = instances
      .filter((one) => matchingPaths(one, pattern).length > 0)
      .map(({ metadata }) => formatId(metadata));
    return users.length > 0
      ? [`it drops the field ${name}, and its value in ${plural(users.length, "instance")}: ${inWords(users)}`]
      : [];
  });
  return [...versions, ...fields].map((message) => ({ type: "crd", severity: "warning", message }));
}
