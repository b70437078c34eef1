import { formatPath } from "@keelson/data";
import { dig, isObject, type JsonObject } from "../json";
import type { ListShape, ObjectShape, Shape } from "../shape";
import { didYouMean } from "../suggest";
import { finding, type Finding, type Path } from "./finding";
import { scalarProblem, describeType } from "./scalars";
import { constraintProblem } from "./constraints";

/** What a walk needs to know beyond the shape. */
export interface WalkRules {
  partial: boolean;
  isUnknown(value: unknown): boolean;
  /**
   * A sentence that says that the real schema may differ from the catalogue's, if it may. It turns guesses into
   * warnings.
   */
  caveat?: string | undefined;
  /** The end of the error's sentence for a field that only another Kubernetes version has. */
  otherVersion?(names: string[]): string | undefined;
  /** The end of the warning's sentence for a field that a later Kubernetes version drops. */
  laterRemoval?(owner: ObjectShape, names: string[]): string | undefined;
}

/** Compares a value with its shape, and reports every difference. */
export function walk(root: JsonObject, rootShape: ObjectShape, rules: WalkRules): Finding[] {
  const findings: Finding[] = [];
  const error = (path: Path, predicate: string): void => void findings.push(finding("error", path, predicate));
  const likelyError = (path: Path, predicate: string): void =>
    rules.caveat
      ? void findings.push(finding("warning", path, `${predicate} ${rules.caveat}`))
      : error(path, predicate);

  function visit(value: unknown, shape: Shape, path: Path, names: string[]): void {
    if (value == null || rules.isUnknown(value)) return;
    const broken = shape.constraints !== undefined && constraintProblem(value, shape.constraints);
    // A patch may add to a list, and so says nothing of its length.
    if (broken && !(rules.partial && typeof value === "object")) error(path, broken);
    if (shape.type === "list") {
      if (!Array.isArray(value)) return error(path, `must be a list, not ${describeType(value)}.`);
      value.forEach((item, index) => visit(item, shape.item, [...path, index], names));
      for (const duplicate of duplicates(value, shape, path, rules)) findings.push(duplicate);
    } else if (shape.type === "map" || shape.type === "object") {
      if (shape.type === "object" && shape.or && describeType(value) === `a ${shape.or}`) return;
      if (!isObject(value)) return error(path, `must be an object, not ${describeType(value)}.`);
      if (shape.type === "object") return visitObject(value, shape, path, names);
      for (const [key, item] of Object.entries(value)) visit(item, shape.item, [...path, key], names);
    } else {
      const problem = scalarProblem(shape, value);
      if (problem) return error(path, problem);
      if (!shape.known || typeof value !== "string" || value === "" || shape.known.includes(value)) return;
      // Only what is close to a known value is surely a slip, and not one that a later version has added.
      const hint = didYouMean(value, shape.known);
      findings.push(finding(hint ? "error" : "warning", path, `must be one of: ${shape.known.join(", ")}.${hint}`));
    }
  }

  function visitObject(object: JsonObject, shape: ObjectShape, path: Path, names: string[]): void {
    for (const [name, value] of Object.entries(object)) {
      if (value === undefined) continue;
      const field = shape.fields.get(name);
      const [fieldPath, fieldNames] = [
        [...path, name],
        [...names, name],
      ];
      if (field) {
        const removal = rules.laterRemoval?.(shape, fieldNames);
        if (removal) findings.push(finding("warning", fieldPath, removal));
        visit(value, field.shape, fieldPath, fieldNames);
      } else if (!shape.open && value !== null) {
        const hint = (): string => didYouMean(name, shape.fields.keys()) || betterPlace(name, shape, path);
        likelyError(fieldPath, rules.otherVersion?.(fieldNames) ?? `is not a field.${hint()}`);
      }
    }
    // The server drops the status of an object that is applied, so nothing in it is required.
    if (rules.partial || path[0] === "status") return;
    for (const [name, field] of shape.fields) {
      if (!field.required || (path.length === 0 && name === "status")) continue;
      const value = dig(object, name);
      if (value === undefined || (value === null && !field.nullable)) likelyError([...path, name], "is required.");
    }
  }

  visitObject(root, rootShape, [], []);
  return findings;
}

/** Finds a field that was written a few levels too high, as `containers` straight under a Deployment's `spec` is. */
function betterPlace(name: string, shape: ObjectShape, path: Path): string {
  let level = [{ shape, path }];
  for (let depth = 0; depth < 3; depth++) {
    level = level.flatMap((parent) =>
      [...parent.shape.fields].flatMap(([key, { shape }]) =>
        shape.type === "object" && key !== "status" ? [{ shape, path: [...parent.path, key] }] : [],
      ),
    );
    const places = level.filter((place) => place.shape.fields.has(name));
    if (places.length > 1) break;
    if (places[0]) return ` Did you mean ${formatPath([...places[0].path, name])}?`;
  }
  return "";
}

/** The lists in which only server-side apply insists on unique keys. Kubernetes' own validation doesn't. */
const MAY_REPEAT = /^core\.v1\.(EnvVar|ContainerPort|HostAlias|LocalObjectReference|ObjectReference)$/;

function* duplicates(
  items: unknown[],
  { keys, item: shape }: ListShape,
  path: Path,
  rules: WalkRules,
): Iterable<Finding> {
  if (!keys) return;
  const fallback = (key: string): unknown => (shape.type === "object" ? shape.fields.get(key)?.default : undefined);
  const seen = new Map<string, number>();
  for (const [index, item] of items.entries()) {
    if (rules.isUnknown(item)) continue;
    const parts = keys.length === 0 ? [item] : keys.map((key) => dig(item, key) ?? fallback(key));
    if (parts.some((part) => part === undefined || typeof part === "object" || rules.isUnknown(part))) continue;
    const identity = JSON.stringify(parts.map(String));
    const first = seen.get(identity);
    if (first === undefined) {
      seen.set(identity, index);
      continue;
    }
    const same = keys.length === 0 ? "value" : keys.join(" and ");
    const predicate = `has the same ${same} as ${formatPath([...path, first])}. Remove or change one of them.`;
    const mayRepeat = shape.type === "object" && MAY_REPEAT.test(shape.name ?? "");
    yield { ...finding("error", [...path, index], predicate), ...(mayRepeat && { repeats: first }) };
  }
}
