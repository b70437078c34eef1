import { isUtf8 } from "node:buffer";
import { groupKind } from "@keelson/data";
import { type JsonObject, isObject, textAt } from "../json";
import { findReferences } from "../references";
import { Expression } from "./literal";
import { claimName, pascalCase, quote } from "./syntax";

const typeOf = (object: JsonObject): { apiVersion: string; kind: string } => ({
  apiVersion: String(object.apiVersion),
  kind: String(object.kind),
});

function identifier(taken: Set<string>, ...words: string[]): string {
  const text = pascalCase(words.join(" ")).replace(/^./, (first) => first.toLowerCase());
  return claimName(/^\d/.test(text) ? `_${text}` : text, taken);
}

/** Replaces the names by which objects refer to each other with Outputs. Gives the objects in an order that allows it, and the variables. */
export function linkObjects(objects: readonly JsonObject[]): {
  ordered: JsonObject[];
  variables: Map<JsonObject, string>;
} {
  const keyOf = (object: JsonObject): string =>
    `${groupKind(typeOf(object))}/${textAt(object, "metadata", "namespace") ?? ""}/${textAt(object, "metadata", "name")}`;
  const byKey = new Map(objects.map((object) => [keyOf(object), object]));
  const [started, finished, taken] = [new Set<JsonObject>(), new Set<JsonObject>(), new Set<string>()];
  const variables = new Map<JsonObject, string>();

  /**
   * The expression for an object's name. Returns undefined if the object is missing, or is in a cycle with this one.
   */
  function nameOf(object: JsonObject | undefined): Expression | undefined {
    if (object) visit(object);
    if (!object || !finished.has(object)) return undefined;
    if (!variables.has(object))
      variables.set(object, identifier(taken, textAt(object, "metadata", "name") ?? "", typeOf(object).kind));
    return new Expression(`${variables.get(object)}.metadata.name`);
  }

  function visit(object: JsonObject): void {
    if (started.has(object)) return;
    started.add(object);
    const own = textAt(object, "metadata", "namespace");
    const references = findReferences(typeOf(object), object);
    if (own) (object.metadata as JsonObject).namespace = nameOf(byKey.get(`/Namespace//${own}`)) ?? own;
    for (const { groupKind, namespace = own ?? "", name, holder } of references) {
      const fields = holder as JsonObject;
      const field = Object.keys(fields).find((key) => /name$/i.test(key) && fields[key] === name);
      const output =
        field && nameOf(byKey.get(`${groupKind}/${namespace}/${name}`) ?? byKey.get(`${groupKind}//${name}`));
      if (output) fields[field] = output;
    }
    finished.add(object);
  }

  objects.forEach(visit);
  return { ordered: [...finished], variables };
}

/** A config key that stands for one value of a Secret. */
export interface SecretSetting {
  key: string;
  /** The Secret, as `[namespace/]name`. */
  secret: string;
  field: string;
  /** Set for bytes, and for a text that begins or ends with white space, which a shell would lose. */
  isBase64: boolean;
}

/** Replaces the values of Secrets with reads of the config. */
export function moveSecretsToConfig(objects: readonly JsonObject[]): SecretSetting[] {
  const taken = new Set<string>();
  return objects.flatMap((object) => {
    const { apiVersion, kind, data } = object;
    if (apiVersion !== "v1" || kind !== "Secret" || !isObject(data)) return [];
    const [namespace, name = ""] = ["namespace", "name"].map((field) => textAt(object, "metadata", field));
    delete object.data;
    return Object.entries(data).flatMap(([field, value]): SecretSetting[] => {
      const bytes = Buffer.from(String(value ?? ""), "base64");
      const isBase64 = !isUtf8(bytes) || /^\s|\s$|[\0\r]/.test(bytes.toString());
      const key = bytes.length > 0 && identifier(taken, name, /[a-z]/.test(field) ? field : field.toLowerCase());
      const map = isBase64 ? "data" : "stringData";
      object[map] = {
        ...(object[map] as JsonObject | undefined),
        [field]: key ? new Expression(`config.requireSecret(${quote(key)})`) : "",
      };
      return key ? [{ key, secret: namespace ? `${namespace}/${name}` : name, field, isBase64 }] : [];
    });
  });
}
