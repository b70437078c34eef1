import type { KubeObject } from "@keelson/cluster";
import {
  type Fields,
  LAST_APPLIED,
  SERVER_METADATA,
  UNKNOWN,
  formatPath,
  groupKind as toGroupKind,
  isRecord,
  isUnknown,
  mapFields,
} from "@keelson/core";
import { shallowCopy } from "../model/collections";
import { canonical } from "../model/digest";
import { DiagnosticError } from "../model/errors";
import { SECRET, isBuiltIn } from "../model/identity";
import type { ObjectNode } from "../model/nodes";
import { OWNER_ANNOTATION, STACK_LABEL } from "../model/owner";
import { isJson, toJson } from "./json";

const NOT_DECLARED = [...SERVER_METADATA, "namespace"];

export function without<T extends object>(source: T, keys: readonly string[]): T {
  const copy = shallowCopy(source) as Fields;
  for (const key of keys) if (key in copy) delete copy[key];
  return copy as T;
}

function encodeSecret({ stringData, ...secret }: Fields, supplied: Fields | undefined): Fields {
  if (isUnknown(stringData) || isUnknown(secret.data)) return { ...secret, data: UNKNOWN };
  if (stringData == null && !supplied) return secret;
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
  return { ...secret, data: { ...supplied, ...(secret.data as Fields), ...encoded } };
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
export function buildManifest(node: Pick<ObjectNode, "identity" | "supplied">, inputs: Fields): KubeObject {
  const { identity } = node;
  const { apiVersion, kind, name, namespace } = identity;
  // A manifest is never changed in place, so it may share its parts with the arguments.
  const json = isJson(inputs) ? shallowCopy(inputs) : (toJson(inputs) as Fields);
  const metadata = without((json.metadata ?? {}) as Fields, NOT_DECLARED);
  dropOwnership(metadata, "labels", [STACK_LABEL]);
  dropOwnership(metadata, "annotations", [OWNER_ANNOTATION, LAST_APPLIED]);
  const { annotations, data } = node.supplied ?? {};
  if (annotations && !isUnknown(metadata.annotations))
    metadata.annotations = { ...(metadata.annotations as Fields), ...annotations };
  Object.assign(metadata, { name }, namespace ? { namespace } : {});
  const manifest = Object.assign(json, { apiVersion, kind, metadata }) as Fields;
  // The server ignores the status of a built-in kind. A custom kind may keep it as an ordinary field.
  if ("status" in manifest && isBuiltIn(identity)) delete manifest.status;
  return (toGroupKind(identity) === SECRET ? encodeSecret(manifest, data) : manifest) as KubeObject;
}

/** Like `editMark`, but it reads the content of a kind without a generation, whose version changes with its status too. */
export const contentMark = (object: KubeObject): string =>
  object.metadata.generation
    ? editMark(object)
    : canonical({
        ...without(object, ["status"]),
        metadata: without(object.metadata, ["resourceVersion", "managedFields"]),
      });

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
