import { fieldAt, type Field, type ObjectShape, type Scalar, type Shape } from "../shape";
import { fieldsFile } from "./files";
import { fixedValues } from "./fixed-values";
import { lastValue, valueAt } from "./format";
import { builtInKind, lastMinor, type BuiltInKind } from "./kinds";
import { isRequired } from "./required";

/** The only defaults that take part in a list's key. */
const keyDefaults = new Map([
  ["core.v1.ContainerPort.protocol", "TCP"],
  ["core.v1.LocalObjectReference.name", ""],
  ["core.v1.ServicePort.protocol", "TCP"],
]);

const objects = new Map<string, ObjectShape>();

/** The shape of a type of the catalogue in one version. Its fields are read on first use. */
export function objectShape(name: string, minor: number): ObjectShape {
  const key = `${name}@${minor}`;
  let shape = objects.get(key);
  if (!shape) {
    let fields: Map<string, Field> | undefined;
    shape = {
      type: "object",
      name,
      get fields() {
        return (fields ??= typeFields(name, minor));
      },
    };
    objects.set(key, shape);
  }
  return shape;
}

/** The shape that a type expression of the catalogue stands for. */
export function typeShape(type: string, minor: number, keys?: string[], known?: string[]): Shape {
  if (type === "string" && known) return { type, known };
  if (type.startsWith("[]")) return { type: "list", item: typeShape(type.slice(2), minor, undefined, known), keys };
  if (type.startsWith("{}")) return { type: "map", item: typeShape(type.slice(2), minor) };
  if (!type.includes(".")) return { type: type as Scalar };

  // OpenAPI v2 has no unions, so these types are opaque in it and only their names tell what they hold.
  const union = /^(.*\.JSONSchemaProps)Or(Bool|Array|StringArray)$/.exec(type);
  if (!union) return objectShape(type, minor);
  const schema = objectShape(union[1]!, minor);
  return {
    type: "object",
    name: union[1]!,
    or: union[2] === "Bool" ? "boolean" : "list",
    get fields() {
      return schema.fields;
    },
  };
}

function typeFields(type: string, minor: number): Map<string, Field> {
  const fields = new Map<string, Field>();
  const timelines = Object.entries(fieldsFile().types[type] ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [name, timeline] of timelines) {
    const facts = valueAt(timeline, minor);
    if (!facts) continue;
    fields.set(name, {
      // Old versions name only one of a port's two keys.
      shape: typeShape(facts.type, minor, lastValue(timeline).keys, fixedValues(type, name)),
      required: isRequired(type, name, facts, timeline),
      deprecated: facts.deprecated,
      default: keyDefaults.get(`${type}.${name}`),
    });
  }
  return fields;
}

/** The shape of a kind in a version that serves it. */
export function kindShape(kind: BuiltInKind, minor: number): ObjectShape {
  return objectShape(valueAt(kind.timeline, minor) ?? kind.type, minor);
}

/** The fields that identify the items of a built-in kind's list, at a path of field names without indexes. */
export function listKeys(apiVersion: string, kind: string, path: readonly string[]): string[] | undefined {
  const found = builtInKind(apiVersion, kind);
  const shape = found && fieldAt(kindShape(found, lastMinor(found)), path)?.shape;
  return shape?.type === "list" && shape.keys?.length ? [...shape.keys] : undefined;
}

/** Whether a built-in kind has a struct, and not a map or a list, at a path of field names without indexes. */
export function isStruct(apiVersion: string, kind: string, path: readonly string[]): boolean {
  const found = builtInKind(apiVersion, kind);
  return Boolean(found && fieldAt(kindShape(found, lastMinor(found)), path)?.shape.type === "object");
}

/** Opaque types, such as raw JSON, are objects without fields in the catalogue. */
const hasFields = (shape: Shape): boolean => shape.type === "object" && shape.fields.size > 0;

/**
 * What the server makes of a null at a path of a built-in kind, outside an apply. A struct's field is unset, and an item
 * of a list or a map is empty. Any other null stays.
 */
export function decodedNull(apiVersion: string, kind: string, path: readonly (string | number)[]): unknown {
  const found = builtInKind(apiVersion, kind);
  let holder: Shape | undefined = found && kindShape(found, lastMinor(found));
  for (const step of path.slice(0, -1))
    holder = holder && ("item" in holder ? holder.item : fieldAt(holder, [String(step)])?.shape);
  if (!holder) return null;
  if (!("item" in holder)) return hasFields(holder) ? undefined : null;
  if (holder.item.type === "string" || holder.item.type === "bytes") return "";
  return hasFields(holder.item) ? {} : null;
}
