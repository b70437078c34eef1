import { type Policies, sameData } from "@keelson/core";
import type { Exemption, ModuleRegistry, PolicyListing } from "@keelson/program";
import { BASELINE, RESTRICTED } from "./built-in/pod-security";
import { PRODUCTION } from "./built-in/production";
import { type Enforced, enforce } from "./enforcement";
import { loadPacks } from "./load";
import { PolicyPack } from "./pack";
import { runPolicies } from "./runner";
import type { PolicyPackConfig } from "./types";

export type { PolicyPack };

const BUILT_IN = new Map(Object.entries({ baseline: BASELINE, restricted: RESTRICTED, production: PRODUCTION }));

async function enforceListing(listing: PolicyListing | PolicyPack, modules: ModuleRegistry): Promise<Enforced[]> {
  if (PolicyPack.isInstance(listing)) return enforce(listing);
  const { name, base } = listing;
  const config = listing.config as PolicyPackConfig | undefined;
  const policies = BUILT_IN.get(name);
  if (!policies) return (await loadPacks(name, base, modules)).flatMap((pack) => enforce(pack, config));
  const enforced = enforce(new PolicyPack(name, { policies, enforcementLevel: "mandatory" }), config, {
    seesUnknown: true,
  });
  // A rule of the baseline has one name, whichever pack brings it.
  return enforced.map((one) => (BASELINE.includes(one.policy) ? { ...one, id: `baseline/${one.policy.name}` } : one));
}

/** The policies of all these listings. They add up: one listing can't weaken another. */
export async function openPolicies(
  listings: readonly (PolicyListing | PolicyPack)[],
  exemptions: readonly Exemption[],
  modules: ModuleRegistry = new Map(),
): Promise<Policies> {
  const all: Enforced[] = [];
  for (const listing of listings) all.push(...(await enforceListing(listing, modules)));
  const isSame = (a: Enforced, b: Enforced): boolean =>
    a.policy === b.policy && a.level === b.level && sameData(a.config, b.config);
  return runPolicies(
    all.filter((one, index) => all.findIndex((other) => isSame(one, other)) === index),
    exemptions,
  );
}
