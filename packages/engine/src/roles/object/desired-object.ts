import type { KubeObject } from "@keelson/cluster";
import { containsUnknown, sameData } from "@keelson/core";
import { type Rollout, withRollout } from "../../features/config-digests/annotation";
import { withoutIgnored } from "../../manifests/ignored";
import { buildManifest, without } from "../../manifests/manifest";
import { objectSecretPaths } from "../../manifests/properties";
import type { Digest } from "../../model/digest";
import type { KeyedNode, Properties } from "../../model/nodes";
import type { Owner } from "../../model/owner";
import type { DesiredObject } from "./types";

/** The server stores an empty map as none, and then takes it for a change to an immutable ConfigMap or Secret. */
function withoutEmptyData(manifest: KubeObject): KubeObject {
  if (manifest.apiVersion !== "v1") return manifest;
  const empty = ["data", "binaryData"].filter((field) => sameData(manifest[field], {}));
  return empty.length > 0 ? without(manifest, empty) : manifest;
}

/** The manifest as the program has it. */
export function declaredManifest(node: KeyedNode, inputs: Properties): KubeObject {
  return withoutEmptyData(buildManifest(node, inputs.value));
}

/** The parts of a desired object that follow from its arguments and its rollout. */
export function completeManifest(
  { node, inputs, manifest: plain }: Pick<DesiredObject, "node" | "inputs" | "manifest">,
  rollout: Rollout,
  { owner, digest }: { owner: Owner; digest: Digest },
): Pick<DesiredObject, "inputs" | "manifest" | "secrets" | "digest"> {
  const declared = withRollout(plain, rollout);
  return {
    inputs,
    manifest: node.body.role === "patch" ? declared : owner.label(declared),
    secrets: objectSecretPaths(node, inputs),
    digest: containsUnknown(declared) ? undefined : digest(withoutIgnored(declared, node.options.ignoreChanges)),
  };
}
