import type { KubeObject } from "@keelson/cluster";
import { type Path, getPath, isRecord, isUnknown } from "@keelson/core";
import { pathsWhere, withValue } from "../../../manifests/edits";
import { pathBeside } from "../../../manifests/ignored";

/** The body with each unknown value replaced by the live one, or left out, so that the server can judge the rest. */
export function withKnownValues(body: KubeObject, live: KubeObject): KubeObject {
  return pathsWhere(body, isUnknown).reduce((known, path) => {
    const there = pathBeside(body, path, live);
    return withValue(known, path, there && getPath(live, there));
  }, body);
}

/** Copies the value at a path of the body into an object. What the object lacks on the way there is copied whole. */
function withValueFrom(body: KubeObject, object: KubeObject, path: Path): KubeObject {
  const container = getPath(body, path.slice(0, -1));
  // Items without names can't be matched, once one of them has been left out.
  if (Array.isArray(container) && !container.some(isRecord)) return withValueFrom(body, object, path.slice(0, -1));
  const there = pathBeside(body, path, object);
  if (there) return withValue(object, there, getPath(body, path));
  const parentPath = pathBeside(body, path.slice(0, -1), object);
  if (!parentPath) return withValueFrom(body, object, path.slice(0, -1));
  const parent = getPath(object, parentPath);
  return withValue(object, [...parentPath, Array.isArray(parent) ? parent.length : path.at(-1)!], getPath(body, path));
}

/** Puts the unknown values back where the dry run had placeholders. */
export function withUnknowns(result: KubeObject, body: KubeObject): KubeObject {
  return pathsWhere(body, isUnknown).reduceRight((object, path) => withValueFrom(body, object, path), result);
}
