import { kindsFile } from "../catalogue/files";
import { builtInKinds, isServed } from "../catalogue/kinds";
import { kindShape } from "../catalogue/shapes";
import { knownMinor } from "../catalogue/versions";
import { customKinds } from "../crd";
import { type Named, aliasesOf } from "../kind-names";
import { type ObjectShape, innermost } from "../shape";

export interface FieldMatch {
  apiVersion: string;
  kind: string;
  path: string;
}

const MOST_MATCHES = 50;

function* pathsIn(shape: ObjectShape, prefix = "", above: readonly string[] = []): Generator<string> {
  for (const [name, field] of shape.fields) {
    yield prefix + name;
    const inner = innermost(field.shape);
    if (inner.type === "object" && !above.includes(inner.name!))
      yield* pathsIn(inner, `${prefix}${name}.`, inner.name ? [...above, inner.name] : above);
  }
}

/**
 * Finds fields in all kinds. The last word must be in a field's own name, and the others in its path or its kind's names.
 * A whole name comes before a part of one, and a shallow field before a deep one.
 */
export function findFields(
  search: string,
  { version, crds = [] }: { version?: string | undefined; crds?: readonly object[] },
): FieldMatch[] {
  const words = search
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  const last = words.pop();
  if (last === undefined) return [];
  const minor = version === undefined ? kindsFile().last : knownMinor(version);
  const kinds: (readonly [Named, ObjectShape])[] = [
    ...crds.flatMap(customKinds).map((kind) => [kind, kind.shape] as const),
    ...builtInKinds().flatMap((kind) => (isServed(kind, minor) ? [[kind, kindShape(kind, minor)] as const] : [])),
  ];
  const matches = kinds.flatMap(([named, shape]) => {
    const { apiVersion, kind } = named;
    const names = [kind, ...aliasesOf(named)].join(" ");
    return [...pathsIn(shape)].flatMap((path) => {
      const steps = path.toLowerCase().split(".");
      const isMatch =
        steps.at(-1)!.includes(last) && words.every((word) => `${names} ${path}`.toLowerCase().includes(word));
      return isMatch ? [{ apiVersion, kind, path, rank: (steps.at(-1) === last ? 0 : 100) + steps.length }] : [];
    });
  });
  return matches
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_MATCHES)
    .map(({ rank: _rank, ...match }) => match);
}
