import { type Fields, type Typed, apiGroup, getField, isRecord, isUnknown } from "@keelson/core";
import { kindFacts } from "@keelson/schema";
import { inheritedResource } from "../../features/takeover/inheritance";
import { buildManifest } from "../../manifests/manifest";
import { declaredProperties, objectSecretPaths, unknownProperties } from "../../manifests/properties";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { parseId } from "../../model/identity";
import { type Properties, ownsObject } from "../../model/nodes";
import { shortHash } from "../../model/owner";
import type { Draft, DraftReader } from "../../pipeline/resolve/draft";
import type { DeclaredResource, Naming } from "../../pipeline/role";

export function knownText(holder: Fields, field: string, ...above: string[]): string | undefined {
  const value = getField(holder, field);
  if (value == null || typeof value === "string") return value || undefined;
  const path = [...above, field];
  throw new DiagnosticError("invalid", `${path.join(".")} must be a string.`, undefined, path);
}

interface DeclaredName {
  name?: string | undefined;
  namespace?: string | undefined;
  generateName?: string | undefined;
  /** The namespace, if only the option `import` names it. */
  importedNamespace?: string | undefined;
}

/** The arguments that say which object a manifest means. */
export function namingArguments({ metadata, id }: Fields): unknown {
  return isUnknown(metadata)
    ? metadata
    : [getField(metadata, "name"), getField(metadata, "namespace"), getField(metadata, "generateName"), id];
}

function declaredName({ declaration }: Draft, inputs: Fields): DeclaredName {
  const metadata = inputs.metadata ?? {};
  if (!isRecord(metadata)) throw new DiagnosticError("invalid", "metadata must be an object.", undefined, ["metadata"]);
  const field = (key: string): string | undefined => knownText(metadata, key, "metadata");
  const declared = { name: field("name"), namespace: field("namespace"), generateName: field("generateName") };

  const id = declaration.options.import;
  if (id === undefined) return declared;
  if (!ownsObject(declaration))
    throw new DiagnosticError("invalid", "The option import is only for an object that the stack is to own.");
  const imported = parseId(id);
  if (!imported.name)
    throw new DiagnosticError("invalid", "The option import needs the object's id: namespace/name, or just its name.");
  if (
    (["name", "namespace"] as const).some((key) => declared[key] && imported[key] && declared[key] !== imported[key])
  ) {
    throw new DiagnosticError(
      "invalid",
      `The option import names ${id}, but metadata names another object.`,
      `Make them agree.`,
    );
  }
  return { ...declared, name: imported.name, importedNamespace: declared.namespace ? undefined : imported.namespace };
}

/** A name with a suffix, which follows from the URN: so a rerun finds the object again, even without the state. */
export function automaticName({ urn, declaration }: Draft, generateName?: string): string | undefined {
  // The server cuts a prefix off there too.
  if (generateName) return generateName.slice(0, 58) + shortHash(urn).slice(0, 5);
  return declaration.options.autoName ? `${declaration.name}-${shortHash(urn).slice(0, 8)}` : undefined;
}

/**
 * The object that a node means. A custom kind is taken to be namespaced here, and put right once every CRD of the
 * program is known.
 */
export function findIdentity(node: Draft, declared: DeclaredName, { recorded, context }: DraftReader): Naming {
  const { placement } = node;
  const body = node.body as Typed;
  const { apiVersion, kind } = body;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !apiVersion || !kind) {
    throw new DiagnosticError("invalid", "apiVersion and kind must be plain strings.");
  }

  const isSameKind = (entry: Entry): boolean =>
    (entry.tag === node.body.role || entry.tag === "file") &&
    entry.kind === kind &&
    apiGroup(entry.apiVersion) === apiGroup(apiVersion);
  const earlier = recorded.find(node, isSameKind);
  const remembered = earlier?.namespaceImported && !declared.namespace ? earlier.namespace : undefined;
  const inherited = earlier ? undefined : inheritedResource(node, context)?.object;
  const usual = body.fallbackNamespace ?? placement.namespace;
  const elsewhere = !declared.namespace && inherited?.namespace !== usual ? inherited?.namespace : undefined;
  const importedNamespace = declared.importedNamespace ?? remembered ?? elsewhere;
  const automatic = ownsObject(node) ? automaticName(node, declared.generateName) : undefined;
  const ownNamespace = declared.namespace ?? importedNamespace;
  const namespace = ownNamespace ?? usual;
  const namespaced = kindFacts(apiVersion, kind)?.namespaced ?? true;
  const identity = {
    cluster: placement.cluster,
    apiVersion,
    kind,
    namespace: namespaced ? namespace : undefined,
    name: declared.name ?? earlier?.name ?? inherited?.name ?? automatic ?? node.declaration.name,
  };
  return {
    identity,
    namespaceImported: importedNamespace !== undefined,
    namespaceFromRun: placement.namespaceFromRun && ownNamespace === undefined && namespace === placement.namespace,
  };
}

/** Names a resource whose arguments are a manifest. */
export function resolveManifest(draft: Draft, inputs: Fields, resolver: DraftReader): Naming {
  return findIdentity(draft, declaredName(draft, inputs), resolver);
}

/** What Outputs read of a manifest that no server has seen. */
export function manifestProperties({ identity, ...resource }: DeclaredResource): Properties {
  if (!identity) return unknownProperties();
  const object = { ...resource, identity };
  return declaredProperties(buildManifest(object, object.inputs.value), objectSecretPaths(object, object.inputs));
}
