import type { KubeObject } from "@keelson/cluster";
import { type Path, type SecretPath, getPath, replaceSecrets } from "@keelson/core";
import type { RenderedResource } from "@keelson/engine";

/** One object of the output: a resource's own, or one of its hooks. */
export interface Printed {
  resource: RenderedResource;
  manifest: KubeObject;
  secrets: readonly SecretPath[];
  unknown: Path[];
}

export const isSecretObject = ({ manifest }: Printed): boolean =>
  manifest.apiVersion === "v1" && manifest.kind === "Secret";

export function holdsSecret({ manifest, secrets }: Printed): boolean {
  let found = false;
  replaceSecrets(manifest, secrets, () => (found = true));
  return found;
}

/** A resource as it is printed. An object that names no namespace gets none, and goes wherever it is applied. */
export function toPrinted(resource: RenderedResource): Printed {
  const { manifest, namespaceDefaulted, secrets, unknown } = resource;
  const { apiVersion, kind, metadata, ...rest } = manifest!;
  const { name, namespace, ...more } = metadata;
  const own = { name, ...(namespace && !namespaceDefaulted && { namespace }), ...more };
  return { resource, secrets, unknown, manifest: { apiVersion, kind, metadata: own, ...rest } };
}

/** Adds annotations to an object. An annotation that the program has given stays as it is. */
export function annotated(printed: Printed, annotations: Record<string, string | undefined | false>): Printed {
  const { metadata } = printed.manifest;
  const added = Object.entries(annotations).filter((entry): entry is [string, string] => Boolean(entry[1]));
  if (added.length === 0) return printed;
  const all = { ...Object.fromEntries(added), ...metadata.annotations };
  return { ...printed, manifest: { ...printed.manifest, metadata: { ...metadata, annotations: all } } };
}

/** What any GitOps controller does otherwise than `up`. */
export function controllerDifferences({ manifest, resource }: Printed, controller: string, toIgnore: string): string[] {
  // A Task ignores a label of its own, which never differs in what is rendered.
  const ignores = resource.policy.ignoreChanges?.length && !resource.parent?.includes("keelson:patterns:Task::");
  return [
    manifest.kind === "Job" &&
      getPath(manifest, ["spec", "ttlSecondsAfterFinished"]) != null &&
      `${controller} runs it anew each time that ttlSecondsAfterFinished has removed it. Leave that field out.`,
    ignores && `No annotation can say ignoreChanges. ${toIgnore}`,
  ].flatMap((text) => (text ? `${resource.describe()}: ${text}` : []));
}

/** What a GitOps controller gets. */
export interface Adapted {
  objects: Printed[];
  errors?: string[];
  warnings: string[];
}
