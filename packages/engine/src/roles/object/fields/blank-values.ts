import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { decodedNull } from "@keelson/schema";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { KEY_DEFAULTS } from "../../../manifests/field-sets";
import { isBuiltIn } from "../../../model/identity";

/**
 * A built-in kind's manifest with its blank values, which templates are full of, as other requests take them. An apply
 * would clear what the server has filled in, such as a claim's class. For a blank `protocol` it would add the port again.
 */
export function withBlanksDecoded(manifest: KubeObject): KubeObject {
  const paths = isBuiltIn(manifest) ? pathsWhere(manifest, (leaf) => leaf === null || leaf === "") : [];
  return paths
    .filter((path) => getPath(manifest, path) === null || Object.hasOwn(KEY_DEFAULTS, path.at(-1)!))
    .reduce((rest, path) => {
      const decoded = decodedNull(manifest.apiVersion, manifest.kind, path);
      return decoded === null ? rest : withValue(rest, path, decoded);
    }, manifest);
}
