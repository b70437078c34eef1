import { types } from "node:util";
import type { KubeObject } from "@keelson/cluster";
import {
  type Fields,
  LAST_APPLIED,
  type Path,
  SERVER_METADATA,
  type SecretPath,
  UNKNOWN,
  UnusableValue,
  alwaysSecretFields,
  formatPath,
  getDeclaration,
  getField,
  hasJsonForm,
  holdsFields,
  instanceProblem,
  isRecord,
  isUnknown,
  mapFields,
  opened,
  pulumiProblem,
  secretsOfMember,
  setField,
} from "@keelson/core";
import { shallowCopy } from "../model/collections";
import { canonical } from "../model/digest";
import { DiagnosticError } from "../model/errors";
import { SECRET, isBuiltIn, toGroupKind } from "../model/identity";
import type { ObjectNode, Properties } from "../model/nodes";
import { OWNER_ANNOTATION, STACK_LABEL } from "../model/owner";

/** On a generated Secret: the `rotation` that each value was made for, as JSON. It is written along with the values. */
export const ROTATION_ANNOTATION = "keelson/rotation";

const NOT_DECLARED = [...SERVER_METADATA, "namespace"];

export function without<T extends object>(source: T, keys: readonly string[]): T {
  const copy = shallowCopy(source) as Fields;
  for (const key of keys) if (key in copy) delete copy[key];
  return copy as T;
}

const isJsonLeaf = (leaf: unknown): boolean =>
  typeof leaf === "string"
    ? !pulumiProblem(leaf)
    : leaf === null || typeof leaf === "boolean" || typeof leaf === "bigint" || Number.isFinite(leaf);

/** Whether `toJson` would only copy it. */
function isJson(value: unknown): boolean {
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

function encodeSecret({ stringData, ...secret }: Fields, generated: Fields | undefined): Fields {
  if (isUnknown(stringData) || isUnknown(secret.data)) return { ...secret, data: UNKNOWN };
  if (stringData == null && !generated) return secret;
  if (stringData != null && !isRecord(stringData))
    throw new DiagnosticError("invalid", "stringData must be a map of strings.", undefined, ["stringData"]);
  const encoded = mapFields(stringData ?? {}, (text, key) => {
    if (typeof text === "string" || text === null) return Buffer.from(text ?? "").toString("base64");
    if (isUnknown(text)) return text;
    const path = ["stringData", key];
    throw new DiagnosticError(
      "invalid",
      `${formatPath(path)} must be a string, not ${typeof text === "object" ? "an" : "a"} ${typeof text}.`,
      `Put it in quotes.`,
      path,
    );
  });
  return { ...secret, data: { ...generated, ...(secret.data as Fields), ...encoded } };
}

/** A map that held nothing else goes too, so that a revision's manifest has the digest of the program's. */
function dropOwnership(metadata: Fields, field: string, keys: readonly string[]): void {
  const map = metadata[field];
  if (!isRecord(map) || !keys.some((key) => key in map)) return;
  const rest = without(map, keys);
  if (Object.keys(rest).length > 0) metadata[field] = rest;
  else delete metadata[field];
}

/**
 * The object to send for a node's arguments, still without ownership labels. A Secret goes as `data`: the server
 * doesn't track the keys of `stringData`, so one that left the program would stay.
 */
export function buildManifest(node: Pick<ObjectNode, "identity" | "generated">, inputs: Fields): KubeObject {
  const { identity } = node;
  const { apiVersion, kind, name, namespace } = identity;
  // A manifest is never changed in place, so it may share its parts with the arguments.
  const json = isJson(inputs) ? shallowCopy(inputs) : (toJson(inputs) as Fields);
  const metadata = without((json.metadata ?? {}) as Fields, NOT_DECLARED);
  dropOwnership(metadata, "labels", [STACK_LABEL]);
  dropOwnership(metadata, "annotations", [OWNER_ANNOTATION, LAST_APPLIED]);
  const { rotations } = node.generated ?? {};
  if (rotations && !isUnknown(metadata.annotations))
    metadata.annotations = { ...(metadata.annotations as Fields), [ROTATION_ANNOTATION]: rotations };
  Object.assign(metadata, { name }, namespace ? { namespace } : {});
  const manifest = Object.assign(json, { apiVersion, kind, metadata }) as Fields;
  // The server ignores the status of a built-in kind. A custom kind may keep it as an ordinary field.
  if ("status" in manifest && isBuiltIn(identity)) delete manifest.status;
  return (toGroupKind(identity) === SECRET ? encodeSecret(manifest, node.generated?.data) : manifest) as KubeObject;
}

/** The secret parts of a node's object: its secret inputs, a Secret's data, and `additionalSecretOutputs`. */
export function objectSecretPaths(
  node: Pick<ObjectNode, "identity" | "secretOutputs">,
  inputs: Properties,
): readonly SecretPath[] {
  const { apiVersion, kind } = node.identity;
  const always = alwaysSecretFields(apiVersion, kind);
  const additional = node.secretOutputs ?? [];
  const own = inputs.secrets.filter(([field]) => !always.some(([name]) => name === field));
  return own.length + additional.length === 0 ? always : [...always, ...own, ...additional];
}

/** An object as Outputs see it: without ownership labels, which must not be copied to another, and with a Secret's data as text too. */
export function objectProperties(object: KubeObject, secrets: readonly SecretPath[]): Properties {
  const metadata = without(object.metadata, ["managedFields"]);
  if (isRecord(metadata.labels)) metadata.labels = without(metadata.labels, [STACK_LABEL]);
  if (isRecord(metadata.annotations))
    metadata.annotations = without(metadata.annotations, [OWNER_ANNOTATION, LAST_APPLIED]);
  const value: Fields = { ...object, metadata };
  if (toGroupKind(object) === SECRET) {
    const decode = (text: unknown): unknown =>
      typeof text === "string" ? Buffer.from(text, "base64").toString() : text;
    value.stringData = isRecord(object.data) ? mapFields(object.data, decode) : object.data;
  }
  return { value, secrets };
}

/** A manifest that the server has not seen, as Outputs see it. That it has no namespace is known. */
export function declaredProperties(manifest: KubeObject, secrets: readonly SecretPath[]): Properties {
  const metadata = Object.assign(shallowCopy(manifest.metadata), { namespace: manifest.metadata.namespace });
  return { value: opened(objectProperties({ ...manifest, metadata }, secrets).value), secrets };
}

/** All that is known of an object that has not been seen: its name. */
export function unseenProperties(node: Pick<ObjectNode, "identity" | "secretOutputs" | "inputs">): Properties {
  const { apiVersion, kind, name, namespace } = node.identity;
  return {
    value: opened({ apiVersion, kind, metadata: { name, namespace } }),
    secrets: objectSecretPaths(node, node.inputs),
  };
}

/** A part of a value, with the secrets that lie in it. */
export function propertiesAt(whole: Properties, path: Path): Properties {
  let value: unknown = whole.value;
  let secrets: readonly SecretPath[] = whole.secrets;
  for (const step of path) {
    value = getField(value, step);
    secrets = secretsOfMember(secrets, String(step), value);
  }
  return { value, secrets } as Properties;
}

/** What changes when someone edits or deletes an object, and not when its controller reports on it. */
export function editMark({ metadata }: KubeObject): string {
  const { uid, generation, resourceVersion, labels, annotations, finalizers, ownerReferences, deletionTimestamp } =
    metadata;
  return canonical([
    uid,
    generation ?? resourceVersion,
    labels,
    annotations,
    finalizers,
    ownerReferences,
    deletionTimestamp,
  ]);
}
