import { apiGroup } from "@keelson/data";
import { fieldsFile, kindsFile } from "../catalogue/files";
import { lifespan } from "../catalogue/format";
import { builtInKind, builtInKinds, isServed, lastMinor, findSuccessor, type BuiltInKind } from "../catalogue/kinds";
import { parseMinor, minorsBetween } from "../catalogue/versions";
import { kindShape, objectShape } from "../catalogue/shapes";
import { customKinds } from "../crd";
import { isObject, textAt, type JsonObject } from "../json";
import { fieldAt, type ObjectShape } from "../shape";
import { didYouMean } from "../suggest";
import { finding, type Finding } from "./finding";
import { walk, type WalkRules } from "./walk";

export interface ValidateOptions {
  /** The target version, such as `1.34` or `1.34.3`. @default the newest in the catalogue */
  version?: string | undefined;
  /** The CRDs that custom resources are checked against. Of any other custom resource, only the metadata is checked. */
  crds?: readonly object[] | undefined;
  /** Allows missing required fields, as in a patch. @default false */
  partial?: boolean | undefined;
  /** Makes a warning of a repeated key that Kubernetes allows, such as a variable's name. @default false */
  mayRepeat?: boolean | undefined;
  /** Recognises values that are not known yet. They pass every check. */
  isUnknown?: ((value: unknown) => boolean) | undefined;
}

/** Checks an object against the schema that it has in a version, with no cluster. */
export function validateObject(object: unknown, options: ValidateOptions = {}): Finding[] {
  if (!isObject(object)) return [{ severity: "error", path: [], message: "The document must be an object." }];
  const rules: WalkRules = { partial: options.partial ?? false, isUnknown: options.isUnknown ?? (() => false) };
  const { apiVersion, kind } = object;
  if (rules.isUnknown(apiVersion) || rules.isUnknown(kind)) return [];
  if (typeof apiVersion !== "string") return [finding("error", ["apiVersion"], "is required, as a string.")];
  if (typeof kind !== "string") return [finding("error", ["kind"], "is required, as a string.")];

  const { first, last } = kindsFile();
  const target = options.version === undefined ? last : parseMinor(options.version);
  const minor = Math.min(last, Math.max(first, target));
  const caveat =
    target === minor ? undefined : `Kubernetes 1.${target} may differ: Keelson knows 1.${first} to 1.${last}.`;

  const builtIn = builtInKind(apiVersion, kind);
  if (builtIn)
    return validateBuiltIn(object, builtIn, minor, { ...rules, caveat }).map((one) =>
      options.mayRepeat && one.repeats !== undefined ? { ...one, severity: "warning" } : one,
    );

  const group = apiGroup(apiVersion);
  const crd = options.crds?.find(
    (crd) => textAt(crd, "spec", "group") === group && textAt(crd, "spec", "names", "kind") === kind,
  );
  if (crd) return validateCustom(object, apiVersion, crd, rules);
  const metadata = { shape: objectShape("meta.v1.ObjectMeta", minor), required: false };
  const anyKind: ObjectShape = { type: "object", open: true, fields: new Map([["metadata", metadata]]) };
  return [...(caveat ? [] : unknownKind(apiVersion, kind, minor)), ...walk(object, anyKind, { ...rules, caveat })];
}

function validateBuiltIn(object: JsonObject, kind: BuiltInKind, minor: number, rules: WalkRules): Finding[] {
  const aboutVersion = (severity: Finding["severity"], news: string, successor?: BuiltInKind): Finding => {
    const remedy = successor ? ` Use ${successor.apiVersion}.` : "";
    return finding(severity, ["apiVersion"], `${kind.apiVersion} of ${kind.kind} ${news}.${remedy}`);
  };
  const served = (from: number, to: number): number[] => minorsBetween(from, to).filter((n) => isServed(kind, n));

  if (!isServed(kind, minor)) {
    const successor = findSuccessor(kind, minor);
    const [next] = served(minor, lastMinor(kind));
    if (next !== undefined) return [aboutVersion("error", `needs 1.${next}, and the target is 1.${minor}`, successor)];
    return [
      aboutVersion("error", `was removed in 1.${kind.removed}${successor ? "" : ", with no successor"}`, successor),
    ];
  }

  const has = (other: number, names: string[]): boolean => fieldAt(kindShape(kind, other), names) !== undefined;
  const findings = walk(object, kindShape(kind, minor), {
    ...rules,
    otherVersion(names) {
      const minors = served(kind.since, lastMinor(kind)).filter((other) => has(other, names));
      const next = minors.find((other) => other > minor);
      if (next !== undefined) return `needs 1.${next}, and the target is 1.${minor}.`;
      return minors.length > 0 ? `was removed in 1.${minors.at(-1)! + 1}.` : undefined;
    },
    laterRemoval(owner, names) {
      const timeline = fieldsFile().types[owner.name!]?.[names.at(-1)!];
      const removed = timeline && lifespan(timeline).removed;
      // A field also leaves its type when the type is renamed, or goes together with a parent that has its own warning.
      if (!removed || !isServed(kind, removed) || has(removed, names)) return undefined;
      return has(removed, names.slice(0, -1)) ? `will be removed in 1.${removed}.` : undefined;
    },
  });
  if (kind.removed === undefined) return findings;
  return [
    aboutVersion("warning", `will be removed in 1.${kind.removed}`, findSuccessor(kind, kind.removed)),
    ...findings,
  ];
}

function validateCustom(object: JsonObject, apiVersion: string, crd: object, rules: WalkRules): Finding[] {
  const versions = customKinds(crd);
  const custom = versions.find((version) => version.apiVersion === apiVersion);
  if (custom) {
    const deprecation = finding("warning", ["apiVersion"], `${apiVersion} of ${custom.kind} is deprecated by its CRD.`);
    return [...(custom.deprecated ? [deprecation] : []), ...walk(object, custom.shape, rules)];
  }
  // A CRD that serves nothing is either wrong itself or not fully known yet.
  if (!versions[0]) return [];
  return [finding("error", ["apiVersion"], `${apiVersion} is not served by its CRD. Use ${versions[0].apiVersion}.`)];
}

/** A kind that the catalogue lacks is a mistake only in a group that no CRD can have, or that Kubernetes itself has. */
function unknownKind(apiVersion: string, kind: string, minor: number): Finding[] {
  const group = apiGroup(apiVersion);
  const known = builtInKinds();
  if (kind.endsWith("List") || (group.includes(".") && !known.some((other) => other.group === group))) return [];
  const served = known.filter((other) => isServed(other, minor));
  const namesake = served.find((other) => other.kind === kind);
  if (namesake) return [finding("error", ["apiVersion"], `${apiVersion} has no ${kind}. Use ${namesake.apiVersion}.`)];
  const names = served.map((other) => other.kind);
  return [finding("error", ["kind"], `${kind} is not a kind in ${apiVersion}.${didYouMean(kind, names)}`)];
}
