import {
  type Fields,
  type Redactor,
  type SecretPath,
  type SecretStep,
  callbackSecrets,
  computedTokens,
  getPath,
  isRecord,
  sharesPiece,
} from "@keelson/core";
import type { Draft } from "./draft";

// A callback that is given a secret holds it as plain text, so any argument of what it declares may be computed from it.

/** The fields that say which object is meant. A plan has to show them. */
const OF_OBJECT = ["apiVersion", "kind", "metadata"];
/** The fields that name a resource which is no manifest: a read, a node state, a provider. */
const OF_OTHERS = [...OF_OBJECT, "id", "node", "namespace"];

function besideIdentity(fields: Fields, shown: readonly string[], above: SecretStep[] = []): SecretPath[] {
  const metadata = Object.keys(isRecord(fields.metadata) ? fields.metadata : {});
  return [
    ...Object.keys(fields).flatMap((key) => (shown.includes(key) ? [] : [[...above, key]])),
    ...metadata.flatMap((key) => (key === "name" || key === "namespace" ? [] : [[...above, "metadata", key]])),
  ];
}

function keysIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(keysIn);
  return isRecord(value) ? [...Object.keys(value), ...Object.values(value).flatMap(keysIn)] : [];
}

/** The secret parts that a resource has for being declared in such a callback: all but its identity. */
export function callbackSecretPaths({ declaration, traits }: Draft, inputs: Fields, redactor: Redactor): SecretPath[] {
  const secrets = callbackSecrets(declaration);
  if (secrets.length === 0) return [];
  const computedKeys = (value: unknown): string[] => computedTokens([...new Set(keysIn(value))].join(" "), secrets);
  redactor.add(computedKeys(inputs));
  // The state remembers only a few hundred root secrets, and the keys of one CRD could displace them all.
  redactor.addRoot(computedKeys([inputs.data, inputs.stringData, inputs.binaryData]));
  if (traits.arguments !== "internal")
    return besideIdentity(inputs, traits.arguments === "manifest" ? OF_OBJECT : OF_OTHERS);
  return (traits.embeddedManifests?.(inputs) ?? []).flatMap((path) =>
    besideIdentity(
      getPath(inputs, path) as Fields,
      OF_OBJECT,
      path.map((step) => (typeof step === "number" ? null : step)),
    ),
  );
}

/** Tells the redactor of those names of a resource that its callback may have computed from a secret. */
export function noteCallbackNames({ declaration, identity }: Draft, redactor: Redactor): void {
  const secrets = callbackSecrets(declaration);
  if (secrets.length === 0) return;
  const names = [declaration.name, getPath(declaration.props, ["metadata", "name"]), identity?.name];
  for (const name of names)
    if (typeof name === "string" && computedTokens(name, secrets).length > 0) redactor.addSecretName(name);
  if (identity?.namespace && sharesPiece(identity.namespace, secrets)) redactor.addSecretName(identity.namespace);
}
