import { type Fields, type Typed, getField, isRecord, isUnknown } from "@keelson/core";
import { kindFacts } from "@keelson/schema";
import { HOME, type Identity, groupKindOf, parseId } from "../identity";
import { Refusal } from "../run/report";
import type { Entry } from "../state/entry";
import type { Node } from "./node";

function knownText(value: unknown, path: string[]): string | undefined {
  const field = path.join(".");
  if (isUnknown(value)) {
    throw new Refusal(
      `${field} must be known when the stack is planned, but it comes from a value that the server has yet to assign. ` +
        "Deploy that value's resource first with --target, or use a fixed name.",
      path,
    );
  }
  if (value != null && typeof value !== "string") throw new Refusal(`${field} must be a string.`, path);
  return value || undefined;
}

interface DeclaredName {
  name?: string | undefined;
  namespace?: string | undefined;
  /** The namespace, if only the option `import` names it. */
  importedNamespace?: string | undefined;
}

function declaredName({ body, declaration }: Node, inputs: Fields): DeclaredName {
  if (body.role === "read") {
    const id = knownText(inputs.id, ["id"]);
    if (!id) throw new Refusal("get() needs the object's id: namespace/name, or just its name.");
    return parseId(id);
  }
  const metadata = inputs.metadata ?? {};
  if (!isRecord(metadata) && !isUnknown(metadata)) throw new Refusal("metadata must be an object.", ["metadata"]);
  const field = (key: string): string | undefined =>
    knownText(isUnknown(metadata) ? metadata : getField(metadata, key), ["metadata", key]);
  const declared = { name: field("name"), namespace: field("namespace") };
  if (!declared.name && getField(metadata, "generateName")) {
    throw new Refusal(
      "metadata.generateName can't be used, since every run must find the same object. Set metadata.name.",
      ["metadata", "generateName"],
    );
  }

  const id = declaration?.options.import;
  if (id === undefined) return declared;
  if (body.role !== "object") throw new Refusal("The option import is only for an object that the stack is to own.");
  const imported = parseId(id);
  if (!imported.name) throw new Refusal("The option import needs the object's id: namespace/name, or just its name.");
  if (
    (["name", "namespace"] as const).some((key) => declared[key] && imported[key] && declared[key] !== imported[key])
  ) {
    throw new Refusal(`The option import names ${id}, but metadata names another object. Make them agree.`);
  }
  return { ...declared, name: imported.name, importedNamespace: declared.namespace ? undefined : imported.namespace };
}

/**
 * The object that a node means. A custom kind is taken to be namespaced here, and put right once every CRD of the
 * program is known.
 */
export function identityOf(node: Node, body: Typed, inputs: Fields, recorded: (urn: string) => Entry[]): Identity {
  const { apiVersion, kind } = body;
  if (typeof apiVersion !== "string" || typeof kind !== "string" || !apiVersion || !kind) {
    throw new Refusal("apiVersion and kind must be plain strings.");
  }
  const declared = declaredName(node, inputs);
  const isSameKind = (entry: Entry): boolean =>
    entry.tag === node.body.role && groupKindOf(entry) === groupKindOf(body);
  // Its own URN comes first: another resource may have taken up the name that an alias still mentions.
  const earlier = [node.urn, ...node.aliases].map((urn) => recorded(urn).findLast(isSameKind)).find(Boolean);
  const remembered = earlier?.namespaceImported && !declared.namespace ? earlier.namespace : undefined;
  const importedNamespace = declared.importedNamespace ?? remembered;
  node.namespaceImported = importedNamespace !== undefined;
  const ownNamespace = declared.namespace ?? importedNamespace;
  const namespace = ownNamespace ?? body.fallbackNamespace ?? node.defaultNamespace;
  node.namespaceFromRun &&= ownNamespace === undefined && namespace === node.defaultNamespace;
  const namespaced = kindFacts(apiVersion, kind)?.namespaced ?? true;
  return {
    cluster: node.site?.id ?? node.offlineCluster ?? HOME,
    apiVersion,
    kind,
    namespace: namespaced ? namespace : undefined,
    name: declared.name ?? earlier?.name ?? node.declaration!.name,
  };
}
