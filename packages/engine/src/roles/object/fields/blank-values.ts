import type { KubeObject } from "@keelson/cluster";
import { type Fields, getPath } from "@keelson/core";
import { decodedNull } from "@keelson/schema";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { isBuiltIn } from "../../../model/identity";

/** The fields whose zero value means that the server chooses, and that an apply would take at their word. */
const LEFT_TO_SERVER: Readonly<Fields> = { protocol: "", nodePort: 0 };

/**
 * A built-in kind's manifest with its blank values, which templates are full of, as other requests take them. An apply
 * would clear what the server has filled in, such as a claim's class. For a blank `protocol` it would add the port again.
 */
export function withBlanksDecoded(manifest: KubeObject): KubeObject {
  const paths = isBuiltIn(manifest) ? pathsWhere(manifest, (leaf) => leaf === null || leaf === "" || leaf === 0) : [];
  return paths
    .filter((path) => [null, LEFT_TO_SERVER[path.at(-1)!]].includes(getPath(manifest, path)))
    .reduce((rest, path) => {
      const decoded = decodedNull(manifest.apiVersion, manifest.kind, path);
      // A key of a map may have the name of such a field, and its zero is then the user's value.
      const stays = getPath(manifest, path) === null ? decoded === null : decoded !== undefined;
      return stays ? rest : withValue(rest, path, decoded);
    }, manifest);
}
