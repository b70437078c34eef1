import { groupKind as toGroupKind } from "@keelson/core";
import type { Issue } from "../../model/errors";
import type { Plan } from "../../model/plan";
import type { CheckContext } from "../../pipeline/check/context";
import type { Feature } from "../../pipeline/feature";
import { checkCascade, recheckFreed } from "./cascade";
import { checkContents, recheckContents } from "./contents";
import type { Check } from "./deletions";
import { checkMounted } from "./mounted";
import { checkProtected } from "./protect";
import { checkStillNeeded } from "./still-needed";
import { checkScaling, checkVolumes } from "./volumes";

const CHECKS: Check[] = [checkProtected, checkCascade, checkVolumes, checkMounted, checkStillNeeded, checkContents];

/** Refuses a plan that would lose something which the user has not agreed to lose. */
export const lossGuards = {
  check: async (plan: Plan, context: CheckContext): Promise<Issue[]> =>
    (await Promise.all(CHECKS.map(async (check) => check(plan, context)))).flat(),

  async beforeUpdate({ node, live, after }, { current }): Promise<Issue[]> {
    return toGroupKind(live) === "apps/StatefulSet" ? checkScaling(node, live, after(), current()) : [];
  },

  async beforeDelete(target, context): Promise<Issue[]> {
    const current = context.current();
    const gained = await recheckContents(target, context, current);
    return gained.length > 0 ? gained : recheckFreed(target, context.plan, current);
  },
} satisfies Feature;
