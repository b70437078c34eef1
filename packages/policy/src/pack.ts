import { KeelsonError } from "@keelson/core";
import type { PolicyPackArgs, PolicyPackConfig } from "./types";

const BRAND = Symbol.for("keelson.policy-pack");
const COLLECTED = Symbol.for("keelson.policy-packs");

/**
 * Collects the packs that a file makes as it loads. The list is global, since that file may import another copy of
 * Keelson.
 */
const collector = globalThis as { [COLLECTED]?: PolicyPack[] | undefined };

/** @internal */
export async function collectPacks(load: () => Promise<unknown>): Promise<PolicyPack[]> {
  const made: PolicyPack[] = (collector[COLLECTED] = []);
  try {
    const exported = (await load()) as Record<string, unknown> | undefined;
    return [
      ...new Set([
        ...made,
        ...[exported, exported?.default, ...Object.values(exported ?? {})].filter(PolicyPack.isInstance),
      ]),
    ];
  } finally {
    collector[COLLECTED] = undefined;
  }
}

/** A set of policies. A file that makes one is a policy file. */
export class PolicyPack {
  constructor(
    readonly name: string,
    readonly args: PolicyPackArgs,
    readonly config: PolicyPackConfig = {},
  ) {
    if (typeof name !== "string" || !/^[\w.-]{1,100}$/.test(name))
      throw new KeelsonError('A policy pack\'s name is up to 100 letters, digits, "-", "_" and ".".');
    if (!Array.isArray(args?.policies)) throw new KeelsonError(`The policy pack ${name} needs a list of policies.`);
    Object.defineProperty(this, BRAND, { value: true });
    collector[COLLECTED]?.push(this);
  }

  /** Like `instanceof`, but also true for a pack from another installed copy of Keelson. */
  static isInstance(this: void, value: unknown): value is PolicyPack {
    return typeof value === "object" && value !== null && BRAND in value;
  }
}

/** Marks a value that a remediation gives as secret. */
export class Secret {
  constructor(readonly value: unknown) {}
}

/** Exists so that packs written for Pulumi load. Keelson notices by itself when a policy reads an unknown value. */
export class UnknownValueError extends Error {}

/** Returns its argument. It exists so that packs written for Pulumi load. */
export const unknownCheckingProxy = <T>(value: T): T => value;
