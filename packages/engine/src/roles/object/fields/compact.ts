import type { KubeObject } from "@keelson/cluster";
import { type Fields, getField, mapFields, sameData } from "@keelson/core";

/** A copy of `own` that holds the very values of `other` wherever the two are equal. */
const sharing = <T extends object>(own: T, other: object): T =>
  mapFields(own as Fields, (value, key) => (sameData(value, getField(other, key)) ? getField(other, key) : value)) as T;

/**
 * The server's answer to a manifest, to be kept until the run ends. It lacks the record of its managers, which is most of a
 * small object, and shares with the manifest the fields that only repeat it.
 */
export function compactAnswer(answer: KubeObject, manifest: KubeObject): KubeObject {
  const { managedFields: _, ...metadata } = answer.metadata;
  return Object.assign(sharing(answer, manifest), {
    metadata: sharing(metadata, manifest.metadata),
  });
}
