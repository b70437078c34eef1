import { createHash } from "node:crypto";
import type { FieldFacts, ResourceFacts } from "../src/catalogue/format";

export const descriptionDigest = (text: string): string =>
  createHash("sha256").update(text).digest("base64url").slice(0, 8);

interface GroupVersionKind {
  group: string;
  version: string;
  kind: string;
}

interface Definition {
  $ref?: string;
  type?: string;
  format?: string;
  description?: string;
  required?: string[];
  items?: Definition;
  properties?: Record<string, Definition>;
  additionalProperties?: Definition;
  "x-kubernetes-group-version-kind"?: GroupVersionKind[];
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-patch-merge-key"?: string;
}

/** The parts of an OpenAPI v2 document that hold facts. */
export interface OpenApi {
  definitions: Record<string, Definition>;
  paths?: Record<string, Record<string, { "x-kubernetes-group-version-kind"?: GroupVersionKind }>>;
}

/** Everything that the catalogue keeps about one version. */
export interface VersionFacts {
  resources: Record<string, ResourceFacts>;
  versions: Record<string, string>;
  fields: Record<string, Record<string, FieldFacts>>;
  digests: Record<string, Record<string, string>>;
}

/** The scalar types, by name, since the OpenAPI documents define them in different ways. */
const scalars: Record<string, string> = {
  Quantity: "quantity",
  IntOrString: "int-or-string",
  Time: "time",
  MicroTime: "time",
  RawExtension: "any",
  JSON: "any",
  FieldsV1: "any",
  Fields: "any",
};

/** `io.k8s.api.apps.v1.Deployment` is `apps.v1.Deployment`. */
const shortName = (name: string): string => name.split(".").slice(-3).join(".");

function memberType(property: Definition): string {
  if (property.$ref) return scalars[property.$ref.split(".").at(-1)!] ?? shortName(property.$ref);
  if (property.items) return `[]${memberType(property.items)}`;
  if (property.additionalProperties) return `{}${memberType(property.additionalProperties)}`;
  if (property.type === "integer") return property.format === "int64" ? "int64" : "int32";
  if (property.format === "byte") return "bytes";
  return property.type === undefined || property.type === "object" ? "any" : property.type;
}

function keysOf(property: Definition): string[] | undefined {
  const listType = property["x-kubernetes-list-type"];
  const mergeKey = property["x-kubernetes-patch-merge-key"];
  if (!property.items || listType === "atomic") return undefined;
  if (listType === "set") return [];
  return property["x-kubernetes-list-map-keys"] ?? (mergeKey ? [mergeKey] : undefined);
}

/**
 * Matches a description that deprecates its own field. The word also occurs in text such as "the deprecated
 * annotation".
 */
const deprecation = /(^|[.\n] *)Deprecated\b|\bDEPRECATED\b|\b[Tt]his field (is|has been|was) deprecated/;

function readResources(paths: OpenApi["paths"] = {}): Record<string, ResourceFacts> {
  const resources: Record<string, ResourceFacts> = {};
  for (const [url, operations] of Object.entries(paths)) {
    const match = /^\/(?:api|apis\/[^/]+)\/v[^/]+\/(namespaces\/\{namespace\}\/)?(\w+)(\/\{name\}\/\w+)?$/.exec(url);
    if (!match) continue;
    for (const [method, operation] of Object.entries(operations)) {
      const id = operation["x-kubernetes-group-version-kind"];
      if (!id) continue;
      const facts = (resources[`${id.group}/${id.kind}`] ??= { plural: "", namespaced: false, creatable: false });
      facts.namespaced ||= match[1] !== undefined;
      // A subresource has no collection of its own.
      if (match[3]) continue;
      facts.plural = match[2]!;
      facts.creatable ||= method === "post";
    }
  }
  return resources;
}

/** Takes the facts out of a version's document, and leaves its prose behind. */
export function readOpenApi(document: OpenApi): VersionFacts {
  const facts: VersionFacts = { resources: readResources(document.paths), versions: {}, fields: {}, digests: {} };
  for (const [fullName, definition] of Object.entries(document.definitions)) {
    if (!definition.properties || Object.hasOwn(scalars, fullName.split(".").at(-1)!)) continue;
    const name = shortName(fullName);
    if (name.endsWith("List") && definition.properties.items) continue;
    const isKind = definition.properties.metadata?.$ref?.endsWith(".ObjectMeta");
    for (const { group, version, kind } of (isKind && definition["x-kubernetes-group-version-kind"]) || []) {
      facts.versions[`${group ? `${group}/` : ""}${version}/${kind}`] = name;
    }
    const fields: Record<string, FieldFacts> = (facts.fields[name] = {});
    const digests: Record<string, string> = (facts.digests[name] = {});
    for (const [field, property] of Object.entries(definition.properties)) {
      const description = property.description ?? "";
      const keys = keysOf(property);
      fields[field] = {
        type: memberType(property),
        ...(definition.required?.includes(field) && { required: true }),
        ...(deprecation.test(description) && { deprecated: true }),
        ...(keys && { keys }),
      };
      digests[field] = descriptionDigest(description);
    }
  }
  return facts;
}
