import { builtDescription } from "../catalogue/descriptions";
import { kindsFile, type Descriptions } from "../catalogue/files";
import { builtInKinds, isServed, lastMinor, findSuccessor, type BuiltInKind } from "../catalogue/kinds";
import { knownMinor, minorsBetween } from "../catalogue/versions";
import { kindShape } from "../catalogue/shapes";
import { programFor } from "../codegen/program";
import { customKinds } from "../crd";
import { SchemaError } from "../errors";
import { matchBuiltIn, matchKinds, noSuchKind } from "../kind-names";
import { fieldAt, innermost, shapeLabel, type Field, type ObjectShape } from "../shape";
import { didYouMean } from "../suggest";
import { describeConstraints } from "./constraints";
import { exampleObject } from "./example";

/** A field, or a whole kind. */
export interface ExplainedField {
  name: string;
  type: string;
  required: boolean;
  description?: string | undefined;
  /** Set if the description is that of another Kubernetes version, and the one asked for words it differently. */
  describedAsOf?: string | undefined;
  /** A CRD's bounds, patterns and rules. */
  constraints?: string[] | undefined;
  /** The version that added the field. Missing if the field is as old as its parent. */
  since?: string | undefined;
  deprecated?: boolean | undefined;
  allowed?: readonly unknown[] | undefined;
  default?: unknown;
  fields?: ExplainedField[] | undefined;
}

export interface Explanation {
  apiVersion: string;
  kind: string;
  namespaced: boolean;
  /** The version that is described. Missing for a custom kind. */
  release?: string;
  since?: string | undefined;
  removed?: string | undefined;
  successor?: string | undefined;
  /** The field names that lead to `field`. Empty for the kind itself. */
  path: string[];
  field: ExplainedField;
  /** A whole program that declares an object of this kind. */
  example: string;
}

export interface ExplainOptions {
  /** @default the newest version that serves the kind */
  version?: string | undefined;
  /** Gives the whole tree of fields, not one level. @default false */
  recursive?: boolean | undefined;
  /** CRDs, whose kinds are looked up before the built-in ones. */
  crds?: readonly object[] | undefined;
  /** A cluster's own text, used before the build's. */
  descriptions?: Descriptions | undefined;
}

interface Subject extends Omit<Explanation, "field" | "example"> {
  shape: ObjectShape;
  description: string | undefined;
  /** The first version that has the field at a path. */
  firstMinor(names: string[]): number | undefined;
}

function builtInSubject(kind: BuiltInKind, path: string[], asked: number | undefined): Subject {
  const { first, last } = kindsFile();
  const minor = asked ?? lastMinor(kind);
  if (!isServed(kind, minor)) {
    const other = findSuccessor(kind, minor);
    const life = minor < kind.since ? `needs 1.${kind.since}` : `was removed in 1.${kind.removed}`;
    const remedy = other ? ` In 1.${minor}, use ${other.apiVersion}/${other.kind}.` : "";
    throw new SchemaError(`${kind.apiVersion} ${kind.kind} ${life}.${remedy}`);
  }
  const minors = minorsBetween(kind.since, lastMinor(kind));
  return {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    namespaced: kind.namespaced,
    release: `1.${minor}`,
    since: kind.since > first ? `1.${kind.since}` : undefined,
    removed: kind.removed === undefined ? undefined : `1.${kind.removed}`,
    successor: kind.removed === undefined ? undefined : findSuccessor(kind, last)?.apiVersion,
    path,
    shape: kindShape(kind, minor),
    description: undefined,
    firstMinor: (names) => minors.find((other) => fieldAt(kindShape(kind, other), names)),
  };
}

function findSubject(query: string, { version, crds = [] }: ExplainOptions): Subject {
  const minor = version === undefined ? undefined : knownMinor(version);
  const customs = crds.flatMap(customKinds);
  const [custom] = matchKinds(query, customs);
  if (custom) {
    const { apiVersion, kind, namespaced, shape, description } = custom.kind;
    return { apiVersion, kind, namespaced, path: custom.path, shape, description, firstMinor: () => undefined };
  }
  const builtIn = matchBuiltIn(query, minor ?? kindsFile().last);
  if (!builtIn) throw new SchemaError(noSuchKind(query, [...customs, ...builtInKinds()]));
  return builtInSubject(builtIn.kind, builtIn.path, minor);
}

function missingField(subject: Subject): SchemaError {
  const depth = subject.path.findIndex((_, index) => !fieldAt(subject.shape, subject.path.slice(0, index + 1)));
  const names = subject.path.slice(0, depth + 1);
  const owner = innermost(fieldAt(subject.shape, names.slice(0, -1))!.shape);
  const since = subject.firstMinor(names);
  const hint = didYouMean(names.at(-1)!, owner.type === "object" ? owner.fields.keys() : []);
  const problem = since ? `is not a field in ${subject.release}. It came in 1.${since}.` : `is not a field.${hint}`;
  return new SchemaError(`${subject.apiVersion} ${subject.kind}: ${names.join(".")} ${problem}`);
}

/** Describes a kind, or the field at `kind.path`. */
export function explain(query: string, options: ExplainOptions = {}): Explanation {
  const subject = findSubject(query, options);
  const { shape, description, firstMinor, ...facts } = subject;
  const target = fieldAt(shape, facts.path);
  if (!target) throw missingField(subject);
  const fieldDescription = (
    type: string | undefined,
    field: string,
  ): Pick<ExplainedField, "description" | "describedAsOf"> | undefined => {
    if (type === undefined) return undefined;
    const live = options.descriptions?.[type]?.[field];
    return live ? { description: live } : builtDescription(type, field, facts.release);
  };

  function describe(field: Field, names: string[], ancestors: ObjectShape[]): ExplainedField {
    const inner = innermost(field.shape);
    const owner = innermost(fieldAt(shape, names.slice(0, -1))!.shape) as ObjectShape;
    const isTarget = ancestors.length === 0;
    const since = firstMinor(names);
    const isCycle = inner.type === "object" && ancestors.some(({ name }) => name !== undefined && name === inner.name);
    const expands = inner.type === "object" && !isCycle && (isTarget || options.recursive);
    const ownText = names.length === 0 ? description : field.description;
    const text = ownText
      ? { description: ownText }
      : ((names.length > 0 ? fieldDescription(owner.name, names.at(-1)!) : undefined) ??
        (inner.type === "object" ? fieldDescription(inner.name, "") : undefined));
    const constraints = describeConstraints(field.shape);
    return {
      name: names.at(-1) ?? facts.kind,
      type: shapeLabel(field.shape),
      required: field.required,
      ...text,
      constraints: constraints.length > 0 ? constraints : undefined,
      since: since === firstMinor(isTarget ? [] : names.slice(0, -1)) ? undefined : `1.${since}`,
      deprecated: field.deprecated,
      allowed: inner.type === "object" ? undefined : inner.allowed,
      default: field.default,
      fields: expands
        ? [...inner.fields].map(([name, child]) => describe(child, [...names, name], [...ancestors, inner]))
        : undefined,
    };
  }

  const example = programFor([exampleObject(facts.apiVersion, facts.kind, shape)], "example").text;
  return { ...facts, field: describe(target, facts.path, []), example };
}
