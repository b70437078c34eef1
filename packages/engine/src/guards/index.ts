import type { Plan } from "../plan/plan";
import { cascadeGuard } from "./cascade";
import { contentsGuard } from "./contents";
import type { Deletion, Guard, Objection } from "./guard";
import { mountedGuard } from "./mounted";
import { protectGuard } from "./protect";
import { volumesGuard } from "./volumes";

const GUARDS: Guard[] = [protectGuard, cascadeGuard, volumesGuard, mountedGuard, contentsGuard];

export async function objectionsTo(plan: Plan): Promise<Objection[]> {
  const deletions = [...plan.nodes, ...plan.removals].flatMap(([about, { doomed, alsoDoomed = [], steps }]) => {
    const { propagationPolicy } = "tag" in about ? about.deletion : about.policy.deletion;
    const verb = steps[0]?.op === "replace" ? "Replacing" : "Deleting";
    return [...(doomed ? [doomed] : []), ...alsoDoomed].map((one): Deletion => ({
      about,
      doomed: one,
      verb,
      orphans: propagationPolicy === "Orphan",
    }));
  });
  return (await Promise.all(GUARDS.map(async (guard) => guard(deletions, plan)))).flat();
}
