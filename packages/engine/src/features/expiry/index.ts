import type { Issue } from "../../model/errors";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import { withContexts } from "../../pipeline/plan/plan";
import { checkDisposable } from "./check";
import { planDisposableClaims } from "./claims";
import { chooseExpiry, noteExpiry } from "./record";
import { storedExpiry } from "./stored";

/** A stack that is destroyed, with its data, once its time to live has passed. */
export function expiry({ session, inventory, command, loaded, isUndo }: RunContext): Feature {
  const check = (plan: Plan): Issue[] => checkDisposable(plan, inventory);
  if (command === "destroy")
    return {
      async revise(plan, { planner }) {
        const claims = plan.targeted ? [] : await planDisposableClaims(plan.removals, planner);
        const shown = claims.map((claim) => withContexts(claim, session.connections.forCluster(claim.entry.cluster)));
        return { ...plan, removals: [...shown, ...plan.removals] };
      },
      check: session.options.expired ? check : undefined,
    };
  if (!loaded) return storedExpiry(inventory) && !isUndo ? { check } : {};
  const time = chooseExpiry(session, inventory);
  return { check: time ? check : undefined, beforeStage: (plan) => noteExpiry(time, plan, inventory, session) };
}
