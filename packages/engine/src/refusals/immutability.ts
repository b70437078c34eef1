import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { answered } from "./answers";
import { holds } from "../manifests/field-sets";
import { pathIn } from "./server-paths";

const MAY_NOT_CHANGE =
  /\bimmutable\b|may not change|cannot change|can ?not be (changed|modified|updated)|may not be (changed|updated)|updates to .* are forbidden/i;

export const speaksOfImmutability = (message: string): boolean => MAY_NOT_CHANGE.test(message);

/** The fields for whose sake the server refused an update because they may not change. A 422 alone proves nothing. */
export function immutableFieldsIn(error: unknown): string[] {
  if (!answered(error, 422) || /denied (the )?request/.test(error.message)) return [];
  // The quoted value is the user's own text, and may say anything.
  const wording = (message: string): string =>
    message.replace(/^Invalid value: (".*?"|\S*[{[].*[}\]]): /s, "").split("\n")[0]!;
  const fields = error.causes
    .filter(({ message }) => MAY_NOT_CHANGE.test(wording(message)))
    .map(({ field }) => field ?? "a field");
  // This one means that another object has taken the name.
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
