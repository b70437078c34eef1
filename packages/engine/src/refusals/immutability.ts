import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { holds } from "../manifests/field-sets";
import type { Step } from "../model/events";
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

/**
 * The fields that a refusal is about. For a StatefulSet the server blames all of `spec` and quotes the fields that
 * may change, so the culprits are the other changed fields.
 */
export function blamedFields(field: string, message: string, patch: Step["patch"]): string[] {
  if (field !== "spec" || !message.includes("fields other than '")) return [field];
  const changed = new Set(patch.flatMap(({ path }) => /^\/spec\/(\w+)/.exec(path)?.[1] ?? []));
  const culprits = [...changed].filter((name) => !message.includes(`'${name}'`));
  return culprits.length > 0 ? culprits.map((name) => `spec.${name}`) : [field];
}
