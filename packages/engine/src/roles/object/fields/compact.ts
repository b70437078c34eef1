import type { KubeObject } from "@keelson/cluster";
import { type Fields, getField, mapFields, sameData } from "@keelson/core";

const sharing = (own: Fields, other: Fields): Fields =>
  mapFields(own, (value, key) => (sameData(value, getField(other, key)) ? other[key] : value));

/**
 * The server's answer to a manifest, to be kept until the run ends. It lacks the record of its managers, which is most of a
 * small object, and shares with the manifest the fields that only repeat it.
 */
export function compactAnswer(answer: KubeObject, manifest: KubeObject): KubeObject {
  const { managedFields: _, ...metadata } = answer.metadata;
  return Object.assign(sharing(answer, manifest), {
    metadata: sharing(metadata, manifest.metadata as unknown as Fields),
  }) as unknown as KubeObject;
}
