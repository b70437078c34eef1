import {
  Action,
  KeelsonError,
  ObjectResource,
  defineFields,
  getField,
  isRecord,
  mergeOptions,
  type Body,
  type CustomResourceOptions,
  type Fields,
  type ObjectBody,
  type Resource,
} from "@keelson/core";
import type { Manifest, ManifestObject } from "../reader/manifests";
import type { Loading } from "./loading";
import type { Transformation } from "./source";

/** An object from a file. It has no class of its own, so it gets the top-level fields that the server may fill in. */
class ManifestResource extends ObjectResource {}
defineFields(ManifestResource.prototype, [
  "data",
  "binaryData",
  "type",
  "immutable",
  "rules",
  "secrets",
  "subsets",
  "webhooks",
]);

/** A manifest on its way to becoming a child, with the options that transformations have given it. */
export interface Draft extends Omit<Manifest, "line" | "lineOf">, Partial<Pick<Manifest, "line" | "lineOf">> {
  options?: CustomResourceOptions;
}

/** Runs Pulumi's transformations of raw objects. Turning an object into an empty `List` drops it. */
export function transform<T extends Draft>(drafts: readonly T[], transformations: readonly Transformation[] = []): T[] {
  if (!Array.isArray(transformations) || transformations.some((entry) => typeof entry !== "function")) {
    throw new KeelsonError("transformations must be a list of functions.");
  }
  return drafts.flatMap((draft) => {
    const options = { ...draft.options };
    for (const transformation of transformations) transformation(draft.object, options);
    const { kind, items } = draft.object;
    const objects = kind === "List" ? ((items ?? []) as ManifestObject[]) : [draft.object];
    return objects.map((object) => ({ ...draft, object, options }));
  });
}

export interface Placement {
  /** The namespace for an object that names no namespace. */
  namespace?: string | undefined;
  options?: CustomResourceOptions;
  body?: Omit<ObjectBody, "role" | "apiVersion" | "kind"> | { role: "absent" };
}

const plainText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

/** Declares one object as a child of the source. */
export function declareObject(loading: Loading, draft: Draft, placement: Placement = {}): ObjectResource {
  const { object, file, line, lineOf } = draft;
  const { apiVersion, kind, metadata } = object;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !metadata) {
    throw new KeelsonError(
      `${file}: a transformation left an object without a plain apiVersion and kind, or metadata.`,
    );
  }
  // A transformation may have put Outputs here, which have no text yet.
  const name = plainText(getField(metadata, "name")) ?? `${kind.toLowerCase()}-${loading.members.length}`;
  const written = isRecord(metadata) ? plainText(metadata.namespace) : undefined;
  const namespace = written ?? placement.namespace;
  const options = mergeOptions(
    { parent: loading.source, skipAwait: loading.skipAwait, ...placement.options },
    draft.options,
  );
  const usual: ObjectBody = {
    role: "object",
    apiVersion,
    kind,
    fallbackNamespace: placement.namespace,
    mayRepeat: true,
  };
  const resource = new ManifestResource(loading.childName(namespace ? `${namespace}/${name}` : name), object, options, {
    body: { ...usual, ...placement.body },
    location: file ? { file, line, lineOf } : undefined,
  });
  const key = `${apiVersion}/${kind}::${written ? `${written}/` : ""}${name}`;
  loading.members.push({ resource, key, apiVersion, kind, name, namespace: namespace ?? loading.expansion.namespace });
  return resource;
}

/** Declares an object that no file holds, such as an implied namespace. Its location is the source's own. */
export function declareImplied(
  loading: Loading,
  object: ManifestObject,
  { options, claims }: { options: CustomResourceOptions; claims?: boolean },
): ObjectResource {
  const { apiVersion, kind, metadata } = object;
  return new ManifestResource(
    `${loading.name}:implied:${metadata.name}`,
    { ...object, metadata: { ...metadata, annotations: { "keelson/shared": "true" } } },
    { parent: loading.source, ...options },
    {
      body: { role: "object", apiVersion, kind, shared: true, ifExists: "leave", claims },
      location: loading.location(),
    },
  );
}

const actionTypes = {
  hooks: "Hooks",
  wait: "Wait",
  "on-delete": "OnDelete",
  release: "Rendering",
  "helm-records": "HelmRecords",
};

/** Declares something that is no object, such as a phase of hooks, as a child of the source. */
export function declareAction(
  loading: Loading,
  body: Extract<Body, { role: keyof typeof actionTypes }>,
  name: string,
  props: object,
  options: CustomResourceOptions,
): Resource {
  return new Action(
    `keelson:index:${actionTypes[body.role]}`,
    `${loading.logicalName}:${name}`,
    props as Fields,
    { ...options, parent: loading.source },
    {
      body,
      location: loading.location(),
    },
  );
}
