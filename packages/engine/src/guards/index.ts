import type { Plan } from "../plan/plan";
import { cascadeGuard } from "./cascade";
import { contentsGuard } from "./contents";
import type { Deletion, Guard, Objection } from "./guard";
import { protectGuard } from "./protect";
import { volumesGuard } from "./volumes";

const GUARDS: Guard[] = [protectGuard, cascadeGuard, volumesGuard, contentsGuard];

export async function objectionsTo(plan: Plan): Promise<Objection[]> {
  const deletions = [...plan.nodes, ...plan.removals].flatMap(([about, { doomed, steps }]): Deletion[] => {
    const { propagationPolicy } = "tag" in about ? about.deletion : about.policy.deletion;
    return doomed
      ? [
          {
            about,
            doomed,
            verb: steps[0]?.op === "replace" ? "Replacing" : "Deleting",
            orphans: propagationPolicy === "Orphan",
          },
        ]
      : [];
  });
  return (await Promise.all(GUARDS.map(async (guard) => guard(deletions, plan)))).flat();
}
