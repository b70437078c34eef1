import { getField, isRecord, sameData, type Path } from "@keelson/core";
import { leavesOf, wordsOf, type Leaf } from "./leaves";
import { findCounterpart, type Rendered } from "./output";

/** Functions that are not instrumented, and whose result differs from one rendering to the next all the same. */
export const UNSTEADY = /\bago\b|\b(keys|values) [.$(]|\|\s*(keys|values)\b/;

/** The places where two values differ. A list or a map whose keys differ counts as a whole. */
function differingPaths(a: unknown, b: unknown, path: Path = []): Path[] {
  if (sameData(a, b)) return [];
  const keysOf = (value: unknown): Path | undefined =>
    Array.isArray(value) ? [...value.keys()] : isRecord(value) ? Object.keys(value).sort() : undefined;
  const keys = keysOf(a);
  if (!keys || !sameData(keys, keysOf(b))) return [path];
  return keys.flatMap((key) => differingPaths(getField(a, key), getField(b, key), [...path, key]));
}

export const isUnder = (path: Path, prefixes: readonly Path[] = []): boolean =>
  prefixes.some((prefix) => prefix.every((step, index) => step === path[index]));

/** Notes on each object where it differs from a second rendering of the same chart and values. */
export function markRegenerated(objects: readonly Rendered[], second: readonly Rendered[]): Rendered[] {
  return objects.map((entry) => {
    const twin = findCounterpart(entry, objects, second);
    const regenerated = twin ? differingPaths(entry.object, twin.object) : [];
    return regenerated.length > 0 ? { ...entry, regenerated } : entry;
  });
}

/** The scalars of an object that differ from one rendering to the next. */
export const randomLeaves = ({ object, regenerated }: Rendered): [key: string, leaf: Leaf][] =>
  regenerated ? [...leavesOf(object)].filter(([, { path }]) => isUnder(path, regenerated)) : [];

/**
 * Where a rendering differs from an earlier one, each as `Kind/name path`. What it regenerates doesn't count.
 * @param repeated whether it was given the earlier one's random values, so that only their order may differ
 */
export function listDifferences(
  objects: readonly Rendered[],
  earlier: readonly Rendered[],
  repeated = false,
): string[] {
  const title = ({ object }: Rendered): string => `${object.kind}/${object.metadata.name}`;
  const twins = objects.map((entry) => findCounterpart(entry, objects, earlier));
  const changed = objects.flatMap((entry, index) => {
    const twin = twins[index];
    if (!twin) return [`${title(entry)} is new`];
    const [now, then] = [leavesOf(entry.object), leavesOf(twin.object)];
    const paths = [...new Set([...now.keys(), ...then.keys()])].flatMap((key) => {
      const [a, b] = [now.get(key), then.get(key)];
      const { path } = (a ?? b)!;
      if (sameData(a?.value ?? null, b?.value ?? null)) return [];
      const isRandom = isUnder(path, (repeated ? twin : entry).regenerated);
      return isRandom && (!repeated || sameData(wordsOf(a?.value).sort(), wordsOf(b?.value).sort())) ? [] : [path];
    });
    return paths.map((path) => `${title(entry)} ${path.join(".")}`);
  });
  return [...changed, ...earlier.filter((one) => !twins.includes(one)).map((one) => `${title(one)} is missing`)];
}
