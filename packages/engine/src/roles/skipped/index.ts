import { buildManifest } from "../../manifests/manifest";
import { declaredProperties, objectSecretPaths, unknownProperties } from "../../manifests/properties";
import { noAction } from "../../model/actions";
import type { Properties } from "../../model/nodes";
import type { DeclaredResource, Role } from "../../pipeline/role";

function declared({ identity, inputs }: DeclaredResource): Properties {
  if (!identity || typeof inputs.value.kind !== "string") return unknownProperties();
  return declaredProperties(buildManifest({ identity }, inputs.value), objectSecretPaths({ identity }, inputs));
}

/** A resource whose cluster doesn't answer, in a program that allows going on without that cluster. */
export const skippedRole: Role = { declaredProperties: declared, plan: (node) => noAction(node, declared(node)) };
