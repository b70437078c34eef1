import { apiGroup } from "@keelson/data";
import { kindsFile } from "./files";
import { lastValue, lifespan, valueAt, type ResourceFacts, type Timeline } from "./format";

/** A built-in kind in one API version. */
export interface BuiltInKind extends ResourceFacts {
  apiVersion: string;
  group: string;
  kind: string;
  /** The name of the kind's type, such as `apps.v1.Deployment`. */
  type: string;
  since: number;
  removed: number | undefined;
  timeline: Timeline<string>;
}

let index: Map<string, BuiltInKind> | undefined;

/** Orders API versions as Kubernetes does: stable before beta before alpha, then the higher number first. */
export function compareVersions(a: string, b: string): number {
  const rank = (apiVersion: string): number => {
    const match = /(?:^|\/)v(\d+)(?:(alpha|beta)(\d+))?$/.exec(apiVersion);
    if (!match) return 0;
    const stability = match[2] === "alpha" ? 1 : match[2] === "beta" ? 2 : 3;
    return stability * 1e8 + Number(match[1]) * 1e4 + Number(match[3] ?? 0);
  };
  return rank(b) - rank(a);
}

function kindIndex(): Map<string, BuiltInKind> {
  if (index) return index;
  const { resources, versions } = kindsFile();
  const kinds = Object.entries(versions).flatMap(([key, timeline]): BuiltInKind[] => {
    const apiVersion = key.slice(0, key.lastIndexOf("/"));
    const kind = key.slice(apiVersion.length + 1);
    const group = apiGroup(apiVersion);
    const facts = resources[`${group}/${kind}`];
    if (!facts) return [];
    return [{ ...facts, apiVersion, group, kind, type: lastValue(timeline), ...lifespan(timeline), timeline }];
  });
  const groupRank = ({ group }: BuiltInKind): number => (group === "" ? 0 : group === "extensions" ? 2 : 1);
  kinds.sort((a, b) => groupRank(a) - groupRank(b) || compareVersions(a.apiVersion, b.apiVersion));
  return (index = new Map(kinds.map((kind) => [`${kind.apiVersion}/${kind.kind}`, kind])));
}

/** Every built-in kind of every Kubernetes version. For each name, the preferred API version comes first. */
export function builtInKinds(): BuiltInKind[] {
  return [...kindIndex().values()];
}

/** The built-in kind, if any Kubernetes version has it in this API version. */
export function builtInKind(apiVersion: string, kind: string): BuiltInKind | undefined {
  return kindIndex().get(`${apiVersion}/${kind}`);
}

/** The scope of a built-in kind of any Kubernetes version. Loads no schema. */
export function kindFacts(apiVersion: string, kind: string): { namespaced: boolean } | undefined {
  const found = builtInKind(apiVersion, kind);
  return found && { namespaced: found.namespaced };
}

/** Whether a Kubernetes version has the kind in this API version. */
export function isServed(kind: BuiltInKind, minor: number): boolean {
  return valueAt(kind.timeline, minor) !== undefined;
}

/** The newest Kubernetes version that has the kind in this API version. */
export function lastMinor(kind: BuiltInKind): number {
  return kind.removed === undefined ? kindsFile().last : kind.removed - 1;
}

/** All API versions of the same kind, the preferred first. Kinds have moved between groups only out of `extensions`. */
export function kindVersions({ group, kind }: BuiltInKind): BuiltInKind[] {
  return builtInKinds().filter(
    (other) => other.kind === kind && (other.group === group || [group, other.group].includes("extensions")),
  );
}

/** The best other API version of the kind that a Kubernetes version serves. */
export function findSuccessor(kind: BuiltInKind, minor: number): BuiltInKind | undefined {
  return kindVersions(kind).find((other) => other !== kind && isServed(other, minor));
}

/** The oldest Kubernetes version whose kinds have classes. */
export const oldestTypedMinor = 30;

/** The kinds that have classes. The first of each name is also exported flat. */
export function typedKinds(): BuiltInKind[] {
  const typed = builtInKinds().filter((kind) => kind.creatable && lastMinor(kind) >= oldestTypedMinor);
  return [...typed.filter((kind) => kind.removed === undefined), ...typed.filter((kind) => kind.removed !== undefined)];
}
