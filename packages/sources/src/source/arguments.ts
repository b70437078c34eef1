import { KeelsonError, type Fields } from "@keelson/core";

/** What a class says about its arguments. */
export interface Signature {
  accepted: readonly string[];
  required?: readonly string[];
  /** Pulumi's arguments that have no effect here, each with the reason or the remedy. One that is set gets a warning. */
  idle?: Readonly<Record<string, string>>;
}

/**
 * Refuses unknown and missing arguments. Programs often run without type checking, and a misspelt argument must not
 * pass.
 */
export function checkArguments(
  args: object,
  { accepted, required = [], idle = {} }: Signature,
  prefix = "",
  warn?: (message: string) => void,
): void {
  for (const [name, value] of Object.entries(args)) {
    if (value === undefined || accepted.includes(name)) continue;
    const remedy = Object.hasOwn(idle, name) ? idle[name] : undefined;
    if (remedy !== undefined) {
      if (value) warn?.(`The argument ${prefix}${name} has no effect. ${remedy}`);
      continue;
    }
    const meant = accepted.find((known) => known.toLowerCase() === name.toLowerCase());
    const hint = meant ? `Did you mean ${meant}?` : `The arguments are: ${accepted.join(", ")}.`;
    throw new KeelsonError(`${prefix}${name} is not an argument. ${hint}`);
  }
  for (const name of required) {
    const value = (args as Fields)[name];
    if (value == null || value === "") throw new KeelsonError(`The argument ${prefix}${name} is required.`);
  }
}

/** One of a fixed set of words. The first is the default. */
export function choice<const T extends string>(name: string, value: unknown, words: readonly [T, ...T[]]): T {
  if (value === undefined) return words[0];
  if (words.includes(value as T)) return value as T;
  throw new KeelsonError(`${name} must be ${words.map((word) => `"${word}"`).join(" or ")}.`);
}

/** An argument that is one text or a list of them. */
export function textList(name: string, value: unknown): string[] {
  const list: unknown[] = [value ?? []].flat();
  if (list.every((item) => typeof item === "string")) return list;
  throw new KeelsonError(`${name} must be a string or a list of strings.`);
}
