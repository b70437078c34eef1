import { types } from "node:util";
import {
  type Fields,
  UnusableValue,
  formatPath,
  getDeclaration,
  hasJsonForm,
  holdsFields,
  instanceProblem,
  isRecord,
  pulumiProblem,
  setField,
} from "@keelson/core";
import { DiagnosticError } from "../model/errors";

const isJsonLeaf = (leaf: unknown): boolean =>
  typeof leaf === "string"
    ? !pulumiProblem(leaf)
    : leaf === null || typeof leaf === "boolean" || typeof leaf === "bigint" || Number.isFinite(leaf);

/** Whether `toJson` would only copy a value. */
export function isJson(value: unknown): boolean {
  if (Array.isArray(value)) {
    for (const item of value) if (!isJson(item)) return false;
    return true;
  }
  if (!isRecord(value)) return isJsonLeaf(value);
  for (const key in value) if (!isJson(value[key])) return false;
  return !pulumiProblem(value);
}

/** The value as JSON would carry it, or an error that names the field which JSON can't. */
export function toJson(value: unknown, path: (string | number)[] = []): unknown {
  const refuse = (what: string, remedy: string): never => {
    throw new DiagnosticError("invalid", `${formatPath(path)} is ${what}. ${remedy}`, undefined, [...path]);
  };
  const member = (item: unknown, key: string | number): unknown => {
    if (typeof item === "string" && !pulumiProblem(item)) return item;
    path.push(key);
    const json = toJson(item, path);
    path.pop();
    return json;
  };
  const foreign = pulumiProblem(value);
  if (foreign) throw new UnusableValue(foreign, [...path]);
  if (typeof value === "number" && !Number.isFinite(value)) refuse(String(value), "Give it a finite number.");
  if (typeof value === "function") refuse("a function", "Call it, and pass its result.");
  if (typeof value !== "object" || value === null) return value;
  // `[enabled ? item : undefined]` is how a program leaves an item out.
  if (Array.isArray(value)) return value.flatMap((item, index) => (item === undefined ? [] : [member(item, index)]));
  if (!isRecord(value)) {
    if (types.isDate(value)) {
      // MicroTime needs six fractional digits, and Time takes them too.
      return Number.isNaN(value.getTime())
        ? refuse("an invalid Date", "Give it a real one.")
        : value.toISOString().replace("Z", "000Z");
    }
    if (types.isUint8Array(value)) refuse("a Buffer", 'Pass its toString("base64"), or its toString() for text.');
    if (getDeclaration(value)) refuse("a resource", "Pass one of its fields, such as metadata.name.");
    if (types.isMap(value) || types.isSet(value)) refuse("a Map or a Set", "Pass a plain object or an array.");
    if (hasJsonForm(value)) return toJson(value.toJSON(), path);
    if (!holdsFields(value)) throw new UnusableValue(instanceProblem(value), [...path]);
  }
  const result: Fields = {};
  for (const key of Object.keys(value)) {
    const field = (value as Fields)[key];
    if (field !== undefined) setField(result, key, member(field, key));
  }
  return result;
}
