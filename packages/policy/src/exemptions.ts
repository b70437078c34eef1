import { type PolicyFinding, type PolicySubject, matchesWildcard } from "@keelson/core";
import type { Exemption } from "@keelson/program";

export function namesObject({ object: wanted }: Exemption, { object }: Pick<PolicySubject, "object">): boolean {
  if (!object) return false;
  const { kind, namespace, name } = object;
  return [`${kind}/${name}`, `${kind}/${namespace}/${name}`].some((text) => matchesWildcard(wanted, text));
}

/** Whether an exemption names a policy, as `pack/policy` or by either part. */
export const namesPolicy = ({ policy }: Exemption, id: string): boolean =>
  policy === id || id.split("/").includes(policy);

/** Turns an exempt violation into a warning that gives the reason. */
export function excuse(finding: PolicyFinding, exemptions: readonly Exemption[]): PolicyFinding {
  const { subject, policy, code } = finding;
  const found =
    code === "policy" && subject && exemptions.find((one) => namesPolicy(one, policy) && namesObject(one, subject));
  return found
    ? { severity: "warning", code: "policy-exempt", policy, subject, message: `It is exempt: ${found.reason}` }
    : finding;
}
