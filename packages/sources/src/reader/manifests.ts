import { isRecord, type Fields } from "@keelson/core";
import { parseDocuments, type Document, type FieldPath } from "./documents";
import { errorAt, throwTogether } from "./errors";
import { dropServerFields } from "./exported";

/** A Kubernetes object as a file declares it. An integer beyond 2^53 is a `bigint`. */
export interface ManifestObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    [field: string]: unknown;
  };
  [field: string]: unknown;
}

/** An object, and where it was declared. */
export interface Manifest {
  object: ManifestObject;
  file: string;
  line: number;
  /** The line of a field, or else of its nearest parent that the file has. */
  lineOf(path: FieldPath): number;
}

export interface ParseOptions {
  /** Called for what is legal but probably a mistake, such as a key given twice. */
  warn?: ((message: string) => void) | undefined;
  /** Accepts a text without objects. For files that is an error, since it would prune all that they held. */
  allowEmpty?: boolean;
  /** Fills in what an object may leave out, before it is checked. */
  complete?: (object: Fields) => void;
}

/** What is wrong with one of the fields that identify an object, and the field to point at. */
function findFlaw(parent: Fields, field: string, prefix = ""): [path: string, message: string] | undefined {
  const value = parent[field];
  if (typeof value === "string" && value !== "") return undefined;
  if (value != null && value !== "") return [prefix + field, `${prefix}${field} is not text. Put it in quotes.`];
  return missing(parent, field, prefix);
}

function missing(parent: Fields, field: string, prefix: string): [path: string, message: string] {
  const misspelt = Object.keys(parent).find((key) => key !== field && key.toLowerCase() === field.toLowerCase());
  const hint = misspelt ? ` Did you mean ${field} instead of ${misspelt}?` : "";
  return [prefix + (misspelt ?? field), `the object has no ${prefix}${field}.${hint}`];
}

function identityFlaw(object: Fields): [path: string, message: string] | undefined {
  const flaw = findFlaw(object, "apiVersion") ?? findFlaw(object, "kind");
  if (flaw) return flaw;
  if (String(object.apiVersion).startsWith("kustomize.config.k8s.io/")) {
    return ["kind", "this is a kustomization, not an object. Load its folder with kustomize.Directory."];
  }
  const { metadata } = object;
  if (!isRecord(metadata)) return missing(object, "metadata", "");
  if (metadata.generateName && !metadata.name) {
    return ["metadata.generateName", "an object with a generated name can't be found again. Give it a metadata.name."];
  }
  const namespaced = metadata.namespace != null && metadata.namespace !== "";
  return (
    findFlaw(metadata, "name", "metadata.") ?? (namespaced ? findFlaw(metadata, "namespace", "metadata.") : undefined)
  );
}

/** Checks documents, and opens the lists among them. */
export function toManifests(documents: readonly Document[], file: string, options: ParseOptions = {}): Manifest[] {
  const manifests: Manifest[] = [];
  const errors: unknown[] = [];

  function visit({ value, line, lineOf }: Document): void {
    if (!isRecord(value)) {
      errors.push(
        errorAt(file, line, "this is not a Kubernetes object: a mapping with apiVersion, kind and metadata."),
      );
      return;
    }
    const { kind, items } = value;
    if (typeof kind === "string" && (Array.isArray(items) || (kind.endsWith("List") && items === null))) {
      for (const [index, item] of ((items ?? []) as unknown[]).entries()) {
        // The server leaves `kind` and `apiVersion` out of the items of a typed list, such as a RoleList.
        if (isRecord(item) && !item.kind && !item.apiVersion && kind !== "List") {
          Object.assign(item, { apiVersion: value.apiVersion, kind: kind.replace(/List$/, "") });
        }
        visit({ value: item, line: lineOf(items, [index]) ?? line, lineOf });
      }
      return;
    }
    options.complete?.(value);
    const flaw = identityFlaw(value);
    if (flaw) {
      errors.push(errorAt(file, lineOf(value, flaw[0]) ?? line, flaw[1]));
      return;
    }
    dropServerFields(value);
    const object = value as ManifestObject;
    if (!object.metadata.namespace) delete object.metadata.namespace;
    manifests.push({ object, file, line, lineOf: (path) => lineOf(value, path) ?? line });
  }

  documents.forEach(visit);
  throwTogether(errors);
  if (manifests.length === 0 && !options.allowEmpty) {
    throw errorAt(file, 1, "it holds no objects. To delete what it held, remove it from the program or its folder.");
  }
  return manifests;
}

/** The objects in a YAML or JSON text, read as kubectl reads them. `file` names the text in errors. */
export function parseManifests(content: string | Uint8Array, file: string, options: ParseOptions = {}): Manifest[] {
  return toManifests(parseDocuments(content, file, options.warn), file, options);
}
