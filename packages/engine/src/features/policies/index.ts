import type { Feature, RunContext } from "../../pipeline/feature";
import type { ResolveStep } from "../../pipeline/resolve/steps";
import { PolicyChecks } from "./checks";
import { remediationFor } from "./remediation";

/** Lets policies change the arguments of objects. */
export const remediate: ResolveStep = {
  beforeInputs(draft, { context }) {
    draft.transformInputs = remediationFor(draft, context);
  },
};

/** Holds a program to the run's policies. A rollback and a destroy have no program, and so are not checked. */
export function policyChecks({ session: { policies, report }, loaded }: RunContext): Feature {
  if (!policies || !loaded) return {};
  let checks: PolicyChecks | undefined;
  return {
    check(plan, { planner }) {
      checks = new PolicyChecks(policies, planner.program, report, planner.roles);
      return checks.checkPlan(plan, planner);
    },
    beforeLateValues: async (write) => checks?.beforeWrite(write) ?? [],
  };
}
