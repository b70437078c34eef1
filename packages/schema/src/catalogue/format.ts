/** The version of the catalogue's files. */
export const catalogueFormat = 1;

/** A value over time: each entry holds from its Kubernetes minor version until the next. `null` means absent. */
export type Timeline<T> = [minor: number, value: T | null][];

/** One field of one type in one version. */
export interface FieldFacts {
  /** A scalar such as `string` or `quantity`, a type such as `core.v1.Container`, `[]T` for a list or `{}T` for a map. */
  type: string;
  required?: true;
  deprecated?: true;
  /** The fields that identify an item of this list. Empty for a set, whose items identify themselves. */
  keys?: string[];
}

/** What holds for a kind in all its API versions. */
export interface ResourceFacts {
  plural: string;
  namespaced: boolean;
  creatable: boolean;
}

/** `kinds.json`: small, so that questions of scope need no schema. */
export interface KindsFile {
  first: number;
  last: number;
  /** The facts of each kind, by `group/Kind`. */
  resources: Record<string, ResourceFacts>;
  /** The name of the kind's type, by `apiVersion/Kind`. */
  versions: Record<string, Timeline<string>>;
}

/** `fields.json` and `digests.json`: by type, then by field. */
export interface TypesFile<T> {
  types: Record<string, Record<string, Timeline<T>>>;
}

/** The value that a timeline has in a version. */
export function valueAt<T>(timeline: Timeline<T> | undefined, minor: number): T | undefined {
  return timeline?.findLast(([since]) => since <= minor)?.[1] ?? undefined;
}

/** The newest value that a timeline ever had. */
export function lastValue<T>(timeline: Timeline<T>): T {
  return timeline.findLast(([, value]) => value !== null)![1]!;
}

/** The version in which a timeline starts, and the one in which it ended for good, if it has. */
export function lifespan<T>(timeline: Timeline<T>): { since: number; removed: number | undefined } {
  const [minor, value] = timeline.at(-1)!;
  return { since: timeline[0]![0], removed: value === null ? minor : undefined };
}
