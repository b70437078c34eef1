import { type Fields, KeelsonError, getField, isRecord } from "@keelson/core";
import type { PolicyPack } from "./pack";
import type { EnforcementLevel, PolicyPackConfig, ResourceValidationPolicy, StackValidationPolicy } from "./types";

/** A policy as one listing of its pack has set it up. */
export interface Enforced {
  /** The policy's id: `pack/policy`. */
  id: string;
  policy: ResourceValidationPolicy & Partial<StackValidationPolicy>;
  level: EnforcementLevel;
  config: Fields;
  /** Whether the policy copes with unknown values itself, as the built-in ones do. */
  seesUnknown: boolean;
}

const LEVELS = ["advisory", "mandatory", "remediate", "disabled"];

const asSettings = (given: unknown): Fields =>
  isRecord(given) ? given : given === undefined ? {} : { enforcementLevel: given };

/** The policies of a pack that are not disabled. The listing's config comes before the pack's own. */
export function enforce(pack: PolicyPack, listed: PolicyPackConfig = {}, { seesUnknown = false } = {}): Enforced[] {
  const refuse = (cause: string): never => {
    throw new KeelsonError(`The policy pack ${pack.name} ${cause}.`);
  };
  const policies = pack.args.policies as Enforced["policy"][];
  const names = policies.map((policy) => policy?.name);
  const stray = Object.keys(listed).find((name) => name !== "all" && !names.includes(name));
  if (stray) refuse(`has no policy ${stray} to configure. Its policies are ${names.join(", ")}`);
  return policies.flatMap((policy, index): Enforced[] => {
    if (typeof policy?.name !== "string" || names.indexOf(policy.name) < index)
      refuse("needs a name of its own for each policy");
    const functions = [policy.validateResource, policy.remediateResource, policy.validateStack]
      .flat()
      .filter((one) => one !== undefined);
    if (functions.length === 0 || functions.some((one) => typeof one !== "function"))
      refuse(`needs validateResource, remediateResource or validateStack in its policy ${policy.name}`);
    const { properties = {}, required = [] } = policy.configSchema ?? {};
    const defaults = Object.entries(properties).flatMap(([name, { default: value }]) =>
      value === undefined ? [] : [[name, value]],
    );
    const { enforcementLevel: level, ...config } = Object.assign(
      { enforcementLevel: policy.enforcementLevel ?? pack.args.enforcementLevel ?? "advisory" },
      Object.fromEntries(defaults),
      ...[pack.config, listed].flatMap((all) => ["all", policy.name].map((name) => asSettings(getField(all, name)))),
    ) as { enforcementLevel: EnforcementLevel } & Fields;
    if (!LEVELS.includes(level))
      refuse(`gives ${policy.name} the level ${JSON.stringify(level)}. The levels are ${LEVELS.join(", ")}`);
    if (level === "disabled") return [];
    const lacking = required.filter((name) => config[name] === undefined);
    if (lacking.length > 0) refuse(`needs the config ${lacking.join(", ")} for its policy ${policy.name}`);
    return [{ id: `${pack.name}/${policy.name}`, policy, level, config, seesUnknown }];
  });
}
