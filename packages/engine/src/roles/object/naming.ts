import { type Fields, type Typed, getField, isRecord } from "@keelson/core";
import { kindFacts } from "@keelson/schema";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { apiGroup, parseId } from "../../model/identity";
import type { ObjectNode } from "../../model/nodes";
import { shortHash } from "../../model/owner";
import type { Draft } from "../../pipeline/resolve/draft";
import type { RecordedEntries } from "../../pipeline/resolve/recorded";

function knownText(holder: Fields, field: string, ...above: string[]): string | undefined {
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

function declaredName({ body, declaration }: Draft, inputs: Fields): DeclaredName {
  if (body.role === "read") {
    const id = knownText(inputs, "id");
    if (!id) throw new DiagnosticError("invalid", "get() needs the object's id: namespace/name, or just its name.");
    return parseId(id);
  }
  const metadata = inputs.metadata ?? {};
  if (!isRecord(metadata)) throw new DiagnosticError("invalid", "metadata must be an object.", undefined, ["metadata"]);
  const field = (key: string): string | undefined => knownText(metadata, key, "metadata");
  const declared = { name: field("name"), namespace: field("namespace"), generateName: field("generateName") };

  const id = declaration.options.import;
  if (id === undefined) return declared;
  if (body.role !== "object")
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
export function findIdentity(
  node: Draft,
  body: Typed,
  inputs: Fields,
  recorded: RecordedEntries,
): Pick<ObjectNode, "identity" | "namespaceImported" | "namespaceFromRun"> {
  const { placement } = node;
  const { apiVersion, kind } = body;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !apiVersion || !kind) {
    throw new DiagnosticError("invalid", "apiVersion and kind must be plain strings.");
  }
  const declared = declaredName(node, inputs);
  const isSameKind = (entry: Entry): boolean =>
    (entry.tag === node.body.role || entry.tag === "file") &&
    entry.kind === kind &&
    apiGroup(entry.apiVersion) === apiGroup(apiVersion);
  const earlier = recorded.find(node, isSameKind);
  const remembered = earlier?.namespaceImported && !declared.namespace ? earlier.namespace : undefined;
  const inherited = earlier ? undefined : node.inherited?.object;
  const usual = body.fallbackNamespace ?? placement.namespace;
  const elsewhere = !declared.namespace && inherited?.namespace !== usual ? inherited?.namespace : undefined;
  const importedNamespace = declared.importedNamespace ?? remembered ?? elsewhere;
  const automatic = node.body.role === "object" ? automaticName(node, declared.generateName) : undefined;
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
