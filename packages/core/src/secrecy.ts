import { getField, isRecord, mapFields, type Path } from "@keelson/data";

/**
 * A step towards a secret: a field, the list item of that name, or (`null`) any list item. Positions are not used,
 * since the live list may be in another order than the declared one.
 */
export type SecretStep = string | { name: string } | null;

/** Where a secret lies within a value. The empty path is the whole value. */
export type SecretPath = readonly SecretStep[];

export const WHOLLY_SECRET: readonly SecretPath[] = [[]];

export function toSecretPath(root: unknown, path: Path): SecretPath {
  let value = root;
  return path.map((step) => {
    value = getField(value, step);
    if (typeof step === "string") return step;
    const name = getField(value, "name");
    return typeof name === "string" ? { name } : null;
  });
}

/** The secrets of one member of a value, given those of the value. */
export function secretsOfMember(secrets: readonly SecretPath[], key: string, member: unknown): readonly SecretPath[] {
  if (secrets.length === 0) return secrets;
  const name = getField(member, "name");
  const leadsHere = (step: SecretStep | undefined): boolean =>
    typeof step === "string" ? step === key : !step || typeof name !== "string" || step.name === name;
  return secrets.filter(([first]) => leadsHere(first)).map((path) => path.slice(1));
}

/** The value with each secret part replaced. What holds no secret is shared, not copied. */
export function replaceSecrets(
  value: unknown,
  secrets: readonly SecretPath[],
  replace: (secret: unknown) => unknown,
): unknown {
  if (secrets.length === 0 || value === undefined) return value;
  if (secrets.some((path) => path.length === 0)) return replace(value);
  const member = (item: unknown, key: string | number): unknown =>
    replaceSecrets(item, secretsOfMember(secrets, String(key), item), replace);
  if (Array.isArray(value)) return value.map(member);
  return isRecord(value) ? mapFields(value, member) : value;
}

/** The secret parts of a value. */
export function secretParts({ value, secrets }: Evaluated): unknown[] {
  const parts: unknown[] = [];
  replaceSecrets(value, secrets, (part) => parts.push(part));
  return parts;
}

/** The fields of a kind that are secret whatever is put in them. */
export function alwaysSecretFields(apiVersion: string, kind: string): readonly SecretPath[] {
  return apiVersion === "v1" && kind === "Secret" ? [["data"], ["stringData"]] : [];
}

/** A value without Outputs or promises. Parts of it may be `UNKNOWN`. */
export interface Evaluated<T = unknown> {
  value: T;
  secrets: readonly SecretPath[];
}
