import { KeelsonError, type Policies } from "@keelson/core";
import { type Exemption, policiesFromEnvironment, readExemptions } from "@keelson/program";
import type { PolicyPack } from "../../policy/src/pack";

/** The policies of a run that is driven from code. Those of `KEELSON_POLICIES` are added. */
export interface PolicyOptions {
  /** Packs, or names as `--policy` takes them. */
  policies?: (string | PolicyPack)[];
  exemptions?: Exemption[];
}

/** @internal Loads the policies of these options. Returns undefined, and loads no code, if there are none. */
export async function policiesFor({ policies = [], exemptions }: PolicyOptions): Promise<Policies | undefined> {
  const listings = [
    ...policiesFromEnvironment(),
    ...policies.map((one) => (typeof one === "string" ? { name: one, base: process.cwd() } : one)),
  ];
  const checked = readExemptions(exemptions, (cause) => {
    throw new KeelsonError(`The ${cause}`);
  });
  return listings.length > 0 ? (await import("@keelson/policy")).openPolicies(listings, checked) : undefined;
}
