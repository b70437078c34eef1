import { digestsFile, fieldsFile, kindsFile } from "./catalogue/files";
import { valueAt, type FieldFacts } from "./catalogue/format";
import { builtInKinds, isServed, lastMinor, findSuccessor, kindVersions, type BuiltInKind } from "./catalogue/kinds";
import { knownMinor, minorsBetween } from "./catalogue/versions";
import { kindShape, typeShape } from "./catalogue/shapes";
import { SchemaError } from "./errors";
import { matchBuiltIn, noSuchKind } from "./kind-names";
import { fieldAt, shapeLabel } from "./shape";

/** What one version changed in a kind. Paths read `.template.spec.containers.image`. */
export interface VersionChanges {
  version: string;
  added: string[];
  removed: string[];
  described: string[];
  retyped: { path: string; from: string; to: string }[];
  nowRequired: string[];
  nowOptional: string[];
}

/** The life of one API version of a kind. */
export interface ApiVersionHistory {
  apiVersion: string;
  /** The Kubernetes version that added this API version. Missing if the catalogue's first version had it already. */
  since?: string;
  removed?: string;
  successor?: string;
}

export interface History {
  apiVersion: string;
  kind: string;
  apiVersions: ApiVersionHistory[];
  /** The changes in each Kubernetes version, newest first. */
  releases: VersionChanges[];
}

/** The changes to a kind, or to the fields under `kind.path`, in each version from `from` to `to`, both included. */
export function history(query: string, range: { from?: string | undefined; to?: string | undefined } = {}): History {
  const { first, last } = kindsFile();
  const from = range.from === undefined ? first : knownMinor(range.from);
  const to = range.to === undefined ? last : knownMinor(range.to);
  if (from > to) throw new SchemaError(`The range runs backwards: 1.${from} comes after 1.${to}.`);
  const match = matchBuiltIn(query, to);
  if (!match) throw new SchemaError(`${noSuchKind(query, builtInKinds())} Only built-in kinds have a history.`);
  const { kind, path } = match;
  if (!minorsBetween(kind.since, lastMinor(kind)).some((minor) => fieldAt(kindShape(kind, minor), path))) {
    throw new SchemaError(`No Kubernetes version has the field ${path.join(".")} in ${kind.apiVersion} ${kind.kind}.`);
  }

  return {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    apiVersions: kindVersions(kind).map((version) => ({
      apiVersion: version.apiVersion,
      ...(version.since > first && { since: `1.${version.since}` }),
      ...(version.removed && {
        removed: `1.${version.removed}`,
        successor: (findSuccessor(version, last) ?? findSuccessor(version, version.removed))?.apiVersion,
      }),
    })),
    releases: minorsBetween(from, to)
      .filter((minor) => isServed(kind, minor - 1) && isServed(kind, minor))
      .map((minor) => changesIn(kind, minor, path))
      .reverse(),
  };
}

function fieldsAt(type: string, minor: number): Map<string, FieldFacts & { digest: string | undefined }> {
  const name = type.replace(/^(\[\])+/, "");
  return new Map(
    Object.entries(fieldsFile().types[name] ?? {}).flatMap(([field, timeline]) => {
      const facts = valueAt(timeline, minor);
      return facts ? [[field, { ...facts, digest: valueAt(digestsFile().types[name]?.[field], minor) }]] : [];
    }),
  );
}

function changesIn(kind: BuiltInKind, minor: number, only: string[]): VersionChanges {
  const lists = { added: [], removed: [], described: [], retyped: [], nowRequired: [], nowOptional: [] };
  const changes: VersionChanges = { version: `1.${minor}`, ...lists };

  function compare(oldType: string, newType: string, names: string[], ancestors: string[], hidden: boolean): void {
    const [before, after] = [fieldsAt(oldType, minor - 1), fieldsAt(newType, minor)];
    for (const name of [...new Set([...before.keys(), ...after.keys()])].sort()) {
      if (names.length < only.length && name !== only[names.length]) continue;
      const path = `.${[...names, name].join(".")}`;
      const [old, now] = [before.get(name), after.get(name)];
      if (!old || !now) {
        (now ? changes.added : changes.removed).push(path);
        continue;
      }
      const inside = names.length + 1 >= only.length;
      const described = inside && old.digest !== now.digest;
      if (described && !hidden) changes.described.push(path);
      if (inside && old.required !== now.required)
        (now.required ? changes.nowRequired : changes.nowOptional).push(path);
      const [from, to] = [shapeLabel(typeShape(old.type, minor)), shapeLabel(typeShape(now.type, minor))];
      if (inside && from !== to) changes.retyped.push({ path, from, to });
      const inner = now.type.replace(/^(\[\])+/, "");
      if (!ancestors.includes(inner))
        compare(old.type, now.type, [...names, name], [...ancestors, inner], hidden || described);
    }
  }

  compare(valueAt(kind.timeline, minor - 1)!, valueAt(kind.timeline, minor)!, [], [kind.type], false);
  return changes;
}
