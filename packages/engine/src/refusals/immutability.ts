import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { holds } from "../manifests/field-sets";
import { answered } from "./answers";
import { isRefusedFor } from "./reasons";
import { pathIn } from "./server-paths";

/** The fields for whose sake the server refused an update because they may not change. A 422 alone proves nothing. */
export function immutableFieldsIn(error: unknown): string[] {
  if (!answered(error, 422) || isRefusedFor(error, "denied")) return [];
  // The quoted value is the user's own text, and may say anything.
  const wording = (message: string): string =>
    message.replace(/^Invalid value: (".*?"|\S*[{[].*[}\]]): /s, "").split("\n")[0]!;
  const fields = error.causes
    .filter(({ message }) => isRefusedFor({ message: wording(message) }, "immutable"))
    .map(({ field }) => field ?? "a field");
  // A changed UID means that another object has taken the name.
  return fields.includes("metadata.uid") ? [] : [...new Set(fields)];
}

/** Defaults that the server filled in earlier and now objects to: live, not declared, and nobody's. */
export function leftoversIn(error: unknown, live: KubeObject, manifest: KubeObject): string[][] {
  if (!answered(error, 422) || immutableFieldsIn(error).length > 0) return [];
  return error.causes.flatMap(({ field = "" }) => {
    const path = pathIn(live, field);
    if (!path?.length || !path.every((step) => typeof step === "string") || getPath(manifest, path) != null) return [];
    const byController = live.metadata.managedFields?.some(
      ({ manager, operation, fieldsV1 }) =>
        operation === "Apply" && !manager.startsWith("keelson/") && holds(fieldsV1, live, path),
    );
    return byController ? [] : [path as string[]];
  });
}

/** Whether the server blames all of `spec`, or a field that no manifest has. */
export const isVague = (field: string, objects: readonly KubeObject[]): boolean =>
  field === "spec" || (/^spec\.\w+$/.test(field) && !objects.some((object) => pathIn(object, field)));

/**
 * The culprits among the changed fields of `spec`, for a refusal that is vague. For a StatefulSet the server quotes the
 * fields that may change.
 */
export function blamedFields(message: string, changed: readonly string[]): string[] {
  const listsMutable = message.includes("fields other than '");
  const culprits = changed
    .filter((name) => !listsMutable || !message.includes(`'${name}'`))
    .map((name) => `spec.${name}`);
  if (culprits.length === 0) return ["spec"];
  return listsMutable || culprits.length === 1 ? culprits : [`one of ${culprits.join(", ")}`];
}
