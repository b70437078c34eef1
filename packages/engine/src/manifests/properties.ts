import type { KubeObject } from "@keelson/cluster";
import {
  type Fields,
  LAST_APPLIED,
  type Path,
  type SecretPath,
  alwaysSecretFields,
  getField,
  groupKind as toGroupKind,
  isRecord,
  mapFields,
  opened,
  secretsOfMember,
} from "@keelson/core";
import { shallowCopy } from "../model/collections";
import { SECRET } from "../model/identity";
import type { ObjectNode, Properties } from "../model/nodes";
import { OWNER_ANNOTATION, STACK_LABEL } from "../model/owner";
import { without } from "./manifest";

/** The secret parts of a node's object: its secret inputs, a Secret's data, and `additionalSecretOutputs`. */
export function objectSecretPaths(
  node: Pick<ObjectNode, "identity" | "secretOutputs">,
  inputs: Properties,
): readonly SecretPath[] {
  const { apiVersion, kind } = node.identity;
  const always = alwaysSecretFields(apiVersion, kind);
  const additional = node.secretOutputs ?? [];
  const own = inputs.secrets.filter(([field]) => !always.some(([name]) => name === field));
  return own.length + additional.length === 0 ? always : [...always, ...own, ...additional];
}

/** An object as Outputs see it: without ownership labels, which must not be copied to another, and with a Secret's data as text too. */
export function objectProperties(object: KubeObject, secrets: readonly SecretPath[]): Properties {
  const metadata = without(object.metadata, ["managedFields"]);
  if (isRecord(metadata.labels)) metadata.labels = without(metadata.labels, [STACK_LABEL]);
  if (isRecord(metadata.annotations))
    metadata.annotations = without(metadata.annotations, [OWNER_ANNOTATION, LAST_APPLIED]);
  const value: Fields = { ...object, metadata };
  if (toGroupKind(object) === SECRET) {
    const decode = (text: unknown): unknown =>
      typeof text === "string" ? Buffer.from(text, "base64").toString() : text;
    value.stringData = isRecord(object.data) ? mapFields(object.data, decode) : object.data;
  }
  return { value, secrets };
}

/** A manifest that the server has not seen, as Outputs see it. That it has no namespace is known. */
export function declaredProperties(manifest: KubeObject, secrets: readonly SecretPath[]): Properties {
  const metadata = Object.assign(shallowCopy(manifest.metadata), { namespace: manifest.metadata.namespace });
  return { value: opened(objectProperties({ ...manifest, metadata }, secrets).value), secrets };
}

/** All that is known of an object that has not been seen: its name. */
export function unseenProperties(node: Pick<ObjectNode, "identity" | "secretOutputs" | "inputs">): Properties {
  const { apiVersion, kind, name, namespace } = node.identity;
  return {
    value: opened({ apiVersion, kind, metadata: { name, namespace } }),
    secrets: objectSecretPaths(node, node.inputs),
  };
}

/** A part of a value, with the secrets that lie in it. */
export function propertiesAt(whole: Properties, path: Path): Properties {
  let value: unknown = whole.value;
  let secrets: readonly SecretPath[] = whole.secrets;
  for (const step of path) {
    value = getField(value, step);
    secrets = secretsOfMember(secrets, String(step), value);
  }
  return { value, secrets } as Properties;
}

/** What Outputs read of a resource of which nothing is known. */
export const unknownProperties = (): Properties => ({ value: opened({}), secrets: [] });
