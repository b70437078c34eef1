import type { KubeObject } from "@keelson/cluster";
import { type Fields, type Path, isRecord } from "@keelson/core";
import { decodedNull } from "@keelson/schema";
import { withValue } from "../../../manifests/edits";
import { KEY_DEFAULTS } from "../../../manifests/field-sets";
import { isBuiltIn } from "../../../model/identity";

/** The paths of the nulls, and of the empty keys that have a default. Every object of every run passes through this. */
function findBlanks(value: unknown, trail: (string | number)[], found: Path[]): Path[] {
  if (value === null || (value === "" && Object.hasOwn(KEY_DEFAULTS, trail.at(-1)!))) found.push([...trail]);
  else if (Array.isArray(value) || isRecord(value))
    for (const key in value) {
      trail.push(Array.isArray(value) ? Number(key) : key);
      findBlanks((value as Fields)[key], trail, found);
      trail.pop();
    }
  return found;
}

/**
 * A built-in kind's manifest with its blank values, which templates are full of, as other requests take them. An apply
 * would clear what the server has filled in, such as a claim's class. For a blank `protocol` it would add the port again.
 */
export function withBlanksDecoded(manifest: KubeObject): KubeObject {
  return (isBuiltIn(manifest) ? findBlanks(manifest, [], []) : []).reduce((rest, path) => {
    const decoded = decodedNull(manifest.apiVersion, manifest.kind, path);
    return decoded === null ? rest : withValue(rest, path, decoded);
  }, manifest);
}
