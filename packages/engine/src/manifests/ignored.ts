import type { KubeObject } from "@keelson/cluster";
import { type Path, getField, getPath } from "@keelson/core";
import { withValue } from "./edits";
import { matchingPaths, overlaps, parsePattern } from "./field-paths";
import { holds, ownedFields } from "./field-sets";
import { counterpart } from "./overlay";

/** The fields that are never ignored, whatever a wide pattern such as `metadata` or `*` covers. */
const ESSENTIAL: Path[] = [
  ["apiVersion"],
  ["kind"],
  ["metadata", "name"],
  ["metadata", "namespace"],
  ["metadata", "labels", "keelson/stack"],
  ["metadata", "annotations", "keelson/owner"],
];

function ignoredIn(object: KubeObject, patterns: readonly string[]): Path[] {
  // A Secret is sent as `data`, however it was declared.
  const spelled = object.kind === "Secret" ? patterns.map((text) => text.replace(/^stringData\b/, "data")) : patterns;
  return spelled.flatMap((text) => matchingPaths(object, parsePattern(text)).reverse());
}

function withEssentials(body: KubeObject, manifest: KubeObject): KubeObject {
  return ESSENTIAL.reduce((result, path) => withValue(result, path, getPath(manifest, path)), body);
}

/** The manifest without its `ignoreChanges` fields, so that changing one is no change. */
export function withoutIgnored(manifest: KubeObject, patterns: readonly string[] | undefined): KubeObject {
  if (!patterns) return manifest;
  return withEssentials(
    ignoredIn(manifest, patterns).reduce((rest, path) => withValue(rest, path, undefined), manifest),
    manifest,
  );
}

export function ignoresPartOf(patterns: readonly string[], path: Path): boolean {
  return patterns.map(parsePattern).some((pattern) => pattern.length > path.length && overlaps(pattern, path));
}

/** Finds the path to the same field in another object, whose lists may be in another order. */
export function pathBeside(source: unknown, [step, ...rest]: Path, other: unknown): Path | undefined {
  if (step === undefined) return other === undefined ? undefined : [];
  const inner = getField(source, step);
  const key = typeof step === "number" && Array.isArray(other) ? other.indexOf(counterpart(other, inner, step)) : step;
  const below = pathBeside(inner, rest, getField(other, key));
  return below && [key, ...below];
}

/**
 * The manifest for an update that leaves the ignored fields as they are. A field that someone else holds is left out.
 * Any other is sent with its live value, since leaving out what we hold would remove it.
 */
export function withLiveIgnored(
  manifest: KubeObject,
  live: KubeObject,
  manager: string,
  patterns: readonly string[],
): KubeObject {
  const ours = ownedFields(live, manager);
  const theirs = (path: Path): boolean =>
    !holds(ours, live, path) &&
    (live.metadata.managedFields ?? []).some(({ fieldsV1 }) => holds(fieldsV1, live, path) === "itself");
  let body = manifest;
  for (const path of ignoredIn(manifest, patterns)) {
    const there = pathBeside(manifest, path, live);
    // A list item that is new is being created, and takes its declared values.
    const item = path.slice(0, path.findLastIndex((step) => typeof step === "number") + 1);
    if (!there && item.length < path.length && !pathBeside(manifest, item, live)) continue;
    body = withValue(body, path, there && !theirs(there) ? getPath(live, there) : undefined);
  }
  // What has left the program, but is ignored, stays too.
  for (const there of ignoredIn(live, patterns).reverse()) {
    const parent =
      pathBeside(live, there.slice(0, -1), body) ??
      (there.every((step) => typeof step === "string") ? there.slice(0, -1) : undefined);
    const path = parent && [...parent, there.at(-1)!];
    // Whoever holds a field as a whole, writing it would drop what we leave out of it.
    const isInAtomic = (live.metadata.managedFields ?? []).some(
      ({ fieldsV1 }) => holds(fieldsV1, live, there) === "within",
    );
    const isKept = isInAtomic
      ? path && getPath(body, path.slice(0, -1)) !== undefined
      : holds(ours, live, there) && typeof path?.at(-1) === "string";
    if (path && isKept && getPath(body, path) === undefined) body = withValue(body, path, getPath(live, there));
  }
  return withValue(withEssentials(body, manifest), ["metadata", "managedFields"], undefined);
}
