import type { KubeObject } from "@keelson/cluster";
import { type Fields, type Wait, getField, isUnknown, opened, shortType } from "@keelson/core";
import {
  buildManifest,
  declaredProperties,
  objectProperties,
  objectSecretPaths,
  unseenProperties,
} from "../../manifests/manifest";
import { DiagnosticError } from "../../model/errors";
import { HOME, type Identity } from "../../model/identity";
import type { ObjectNode, Properties, ResolvedNode } from "../../model/nodes";
import { Owner } from "../../model/owner";
import { parseNodeState } from "../../roles/node-state/desired-state";
import { compileCondition } from "../../roles/wait/conditions";
import type { ClusterConnection } from "../../session/connection";
import type { Report } from "../../session/report";
import type { Session } from "../../session/session";
import { Inventory } from "../../state/inventory";
import type { Draft, ResolveContext } from "./draft";

const ACTION_KINDS: Record<string, string> = {
  hooks: "Hooks",
  "on-delete": "OnDelete",
  release: "Rendering",
  "helm-records": "HelmRecords",
};

/** The values that decide what a resource is, so that it can't be planned without them. */
export function decidingValues({ body }: Draft, inputs: Fields, online: boolean): unknown {
  const { metadata, id, node, key, prefix, effect, namespace } = inputs;
  if ("kind" in body)
    return isUnknown(metadata)
      ? metadata
      : [getField(metadata, "name"), getField(metadata, "namespace"), getField(metadata, "generateName"), id];
  if (body.role === "value") return undefined;
  if (body.role === "node-state") return [node, key, prefix, effect];
  if (body.role === "provider") return online ? inputs : namespace;
  if (body.role === "stack-reference") return online ? inputs : undefined;
  return body.role === "wait" ? inputs : [namespace, id];
}

/** The name that a resource which is no object is shown and keyed under. Its arguments are checked on the way. */
export function otherIdentity(
  { body, placement: { cluster }, declaration }: Draft,
  inputs: Fields,
): Identity | undefined {
  if (body.role === "node-state") return { cluster, apiVersion: "v1", kind: "Node", name: parseNodeState(inputs).node };
  if (body.role === "wait" && !inputs.unchecked) (inputs as unknown as Wait).conditions.forEach(compileCondition);
  if (body.role === "value")
    return { cluster: HOME, apiVersion: "keelson/v1", kind: shortType(declaration.type), name: declaration.name };
  const kind = ACTION_KINDS[body.role];
  if (!kind) return undefined;
  return {
    cluster,
    apiVersion: "keelson/v1",
    kind,
    namespace: inputs.namespace as string,
    name: declaration.name,
  };
}

/** A live object as Outputs see it. The redactor learns of its secrets. */
export function observedProperties(
  node: Pick<ObjectNode, "identity" | "secretOutputs" | "inputs">,
  live: KubeObject,
  report: Report,
): Properties {
  const state = objectProperties(live, objectSecretPaths(node, node.inputs));
  report.redactor.addSecrets(state);
  return state;
}

/** The outputs that another stack has stored. */
export async function readStackOutputs(
  inputs: Fields,
  connection: ClusterConnection,
  { owner, signal, report }: Session,
): Promise<Properties> {
  const { name: reference, stateNamespace = owner.stateNamespace } = inputs;
  if (typeof reference !== "string" || typeof stateNamespace !== "string")
    throw new DiagnosticError("invalid-argument", "The name of the stack, and its stateNamespace, must be strings.");
  const [name = "", stack = owner.stack] = reference.split("/").slice(-2);
  const otherOwner = new Owner(stateNamespace, name, stack);
  // The name of its state is made from the stack's.
  if (report.redactor.scrub(reference) !== reference) report.redactor.addSecretName(otherOwner.stateName);
  const other = await Inventory.read(connection, otherOwner, { signal });
  if (!other.existed) {
    throw new DiagnosticError(
      "no-state",
      `There is no stack ${name}/${stack} with its state in the namespace ${stateNamespace}.`,
      "Deploy it first, or look up its name and stateNamespace with `keelson stacks`.",
    );
  }
  const { value, secrets } = other.facts.outputs;
  report.redactor.addSecrets(other.facts.outputs);
  return { value: { name: reference, outputs: value }, secrets: secrets.map((path) => ["outputs", ...path]) };
}

/**
 * What Outputs see of a resource before it is planned, and offline.
 * @param independent whether nothing is deployed before it, so that what it reads is final already
 */
export async function declaredValues(
  node: Pick<ResolvedNode, "body" | "identity" | "inputs" | "generated" | "secretOutputs" | "connectionKey">,
  { session, report }: Pick<ResolveContext, "session" | "report">,
  independent: boolean,
): Promise<Properties> {
  const { body, identity, inputs } = node;
  const connection = session?.connections.get(node.connectionKey);
  if (body.role === "stack-reference")
    return connection && session
      ? readStackOutputs(inputs.value, connection, session)
      : { value: opened(inputs.value), secrets: [] };
  if (identity && body.role === "skipped" && typeof inputs.value.kind === "string")
    return declaredProperties(buildManifest({ identity }, inputs.value), objectSecretPaths({ identity }, inputs));
  if (!identity || !("kind" in body)) return { value: opened({}), secrets: [] };
  const object = { identity, inputs, generated: node.generated, secretOutputs: node.secretOutputs };
  if (body.role === "object" || body.role === "patch" || body.role === "file")
    return declaredProperties(buildManifest(object, inputs.value), objectSecretPaths(object, inputs));
  const live = body.role === "read" && independent ? await connection?.read(identity) : undefined;
  return live ? observedProperties(object, live, report) : unseenProperties(object);
}
