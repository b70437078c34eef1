import { listAt } from "@keelson/data";
import { kindsFile } from "./catalogue/files";
import { compareVersions } from "./catalogue/kinds";
import { objectShape } from "./catalogue/shapes";
import { dig, isObject, textAt } from "./json";
import type { Field, ObjectShape, Scalar, Shape } from "./shape";

/** One served version of a custom kind. */
export interface CustomKind {
  apiVersion: string;
  group: string;
  version: string;
  kind: string;
  plural: string;
  shortNames: string[];
  namespaced: boolean;
  deprecated: boolean;
  /** Whether `status` is a subresource, which applying the object can't write. */
  separateStatus: boolean;
  description: string | undefined;
  readonly shape: ObjectShape;
}

const parsed = new WeakMap<object, CustomKind[]>();

/** Whether an object says that it is a CRD. */
export function isCrd(object: unknown): boolean {
  return (
    dig(object, "kind") === "CustomResourceDefinition" &&
    textAt(object, "apiVersion")?.startsWith("apiextensions.k8s.io/") === true
  );
}

/** The versions that a CRD serves, the preferred first. A CRD without a group or a kind serves none. */
export function customKinds(crd: object): CustomKind[] {
  let kinds = parsed.get(crd);
  if (!kinds) parsed.set(crd, (kinds = readCrd(crd)));
  return kinds;
}

function readCrd(crd: object): CustomKind[] {
  const spec = dig(crd, "spec");
  const group = textAt(spec, "group");
  const kind = textAt(spec, "names", "kind");
  if (!group || !kind) return [];

  // In v1beta1, one version and one schema could stand at the top, and unknown fields were kept by default.
  const legacy = textAt(crd, "apiVersion") === "apiextensions.k8s.io/v1beta1";
  const keepsUnknown = legacy && dig(spec, "preserveUnknownFields") !== false;
  const listed = listAt(spec, "versions");
  const versions = listed.length > 0 ? listed : [{ name: dig(spec, "version"), served: true }];

  return versions
    .flatMap((entry): CustomKind[] => {
      const version = textAt(entry, "name");
      if (!version || !dig(entry, "served")) return [];
      const schema = dig(entry, "schema", "openAPIV3Schema") ?? dig(spec, "validation", "openAPIV3Schema");
      let shape: ObjectShape | undefined;
      const custom: CustomKind = {
        apiVersion: `${group}/${version}`,
        group,
        version,
        kind,
        plural: textAt(spec, "names", "plural") ?? "",
        shortNames: listAt(spec, "names", "shortNames").filter((name) => typeof name === "string"),
        namespaced: dig(spec, "scope") !== "Cluster",
        deprecated: dig(entry, "deprecated") === true,
        separateStatus: (dig(entry, "subresources", "status") ?? dig(spec, "subresources", "status")) != null,
        description: textAt(schema, "description"),
        get shape() {
          return (shape ??= objectFromSchema(schema, keepsUnknown, true));
        },
      };
      return [custom];
    })
    .sort((a, b) => compareVersions(a.apiVersion, b.apiVersion));
}

const shapeFromSchema = (schema: unknown, keepsUnknown: boolean): Shape => ({
  ...structureOf(schema, keepsUnknown),
  constraints: schema,
});

function structureOf(schema: unknown, keepsUnknown: boolean): Shape {
  const type = dig(schema, "type");
  if (type === "array") {
    const listType = dig(schema, "x-kubernetes-list-type");
    const mapKeys = listAt(schema, "x-kubernetes-list-map-keys").filter((key) => typeof key === "string");
    const keys = listType === "set" ? [] : listType === "map" && mapKeys.length > 0 ? mapKeys : undefined;
    return { type: "list", item: shapeFromSchema(dig(schema, "items"), keepsUnknown), keys };
  }
  if (type === "object" || (type === undefined && isObject(dig(schema, "properties")))) {
    const embedded = dig(schema, "x-kubernetes-embedded-resource") === true;
    const shape = objectFromSchema(schema, keepsUnknown, embedded);
    if (shape.fields.size > 0) return shape;
    return { type: "map", item: shapeFromSchema(dig(schema, "additionalProperties"), keepsUnknown) };
  }
  const allowed = listAt(schema, "enum").filter((value) => value !== null);
  return { type: scalarFromSchema(schema), allowed: allowed.length > 0 ? allowed : undefined };
}

function scalarFromSchema(schema: unknown): Scalar {
  if (dig(schema, "x-kubernetes-int-or-string") === true) return "int-or-string";
  const [type, format] = [dig(schema, "type"), dig(schema, "format")];
  if (type === "string") return format === "date-time" ? "time" : "string";
  if (type === "integer") return format === "int32" ? "int32" : "int64";
  return type === "number" || type === "boolean" ? type : "any";
}

function objectFromSchema(schema: unknown, keepsUnknown: boolean, isResource: boolean): ObjectShape {
  const properties = dig(schema, "properties");
  const required = new Set(listAt(schema, "required"));
  const fields = new Map<string, Field>();
  for (const [name, property] of Object.entries(isObject(properties) ? properties : {})) {
    const fallback = dig(property, "default");
    fields.set(name, {
      shape: shapeFromSchema(property, keepsUnknown),
      // The server fills in defaults before it validates.
      required: required.has(name) && fallback === undefined,
      nullable: dig(property, "nullable") === true,
      default: fallback,
      description: textAt(property, "description"),
    });
  }
  const open =
    keepsUnknown ||
    fields.size === 0 ||
    Boolean(dig(schema, "x-kubernetes-preserve-unknown-fields") || dig(schema, "additionalProperties"));
  if (isResource) {
    for (const name of ["apiVersion", "kind"]) {
      if (!fields.has(name)) fields.set(name, { shape: { type: "string" }, required: false });
    }
    fields.set("metadata", { shape: objectShape("meta.v1.ObjectMeta", kindsFile().last), required: false });
  }
  return { type: "object", fields, open };
}
