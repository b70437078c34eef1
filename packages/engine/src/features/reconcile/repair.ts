import { sameData } from "@keelson/core";
import { type Action, makesChanges } from "../../model/actions";
import { NO_MANAGER } from "../../model/drift";
import { updatedEntry } from "../../model/entry";
import type { Issue } from "../../model/errors";
import type { Step } from "../../model/events";
import { HOME, formatTitle } from "../../model/identity";
import type { Repair, RepairedObject } from "../../model/repairs";
import type { Extensions, Feature, RunContext } from "../../pipeline/feature";
import type { History } from "../../pipeline/record/revision-writer";
import type { Inventory } from "../../state/inventory";
import type { Revision } from "../../state/revisions";
import { findLimit } from "./limits";

/** The roles that only say what an object is to look like. Any other runs, waits, deletes or touches files. */
const REPAIRED_ROLES = ["object", "patch", "node-state"];

export const isRepairedRole = (role: string): boolean => REPAIRED_ROLES.includes(role);

/** The part of a revision that the controller looks after. */
export const repairedPart = <R extends Revision>(revision: R, { entries }: Inventory): R => ({
  ...revision,
  nodes: revision.nodes.filter(
    ({ key, body, identity }) => isRepairedRole(body.role) && identity.cluster === HOME && entries.has(key),
  ),
});

/** The entry of an object that is created again keeps its digest, so that a repair which is cut short can be made again. */
const keepingDigest = (action: Action): Action =>
  action.type === "create" && action.entry
    ? { ...action, entry: updatedEntry(action.entry, { declared: action.desired?.previous?.declared }) }
    : action;

/** Holds a plan to the limits of a repair. The cluster may have changed since the objects were chosen. */
const withinLimits: Feature = {
  revise: (plan) => ({ ...plan, actions: plan.actions.map(keepingDigest) }),
  async check({ actions }, { planner }) {
    const issues = actions.filter(makesChanges).map(async (action): Promise<Issue[]> => {
      const limit = await findLimit(action, planner);
      return limit ? [{ severity: "error", code: "not-repaired", about: action.node, message: limit.message }] : [];
    });
    return (await Promise.all(issues)).flat();
  },
};

/** A repair is revised and checked by every feature. None of them notes anything, since the stack stays at its revision. */
export const forRepair = (extensions: Extensions): Extensions => ({
  ...extensions,
  features: (run: RunContext) => [
    withinLimits,
    ...extensions.features(run).map((feature) => ({ ...feature, beforeStage: undefined, afterRun: undefined })),
  ],
});

const KEPT = { repairs: 30, objects: 10, fields: 10 };

function describeRepaired(step: Step): RepairedObject {
  const { changes = [] } = step;
  const managers = changes.flatMap(({ drift }) => (typeof drift === "string" && drift !== NO_MANAGER ? [drift] : []));
  return {
    title: formatTitle(step),
    fields: changes.slice(0, KEPT.fields).map(({ path }) => path),
    managers: [...new Set(managers)],
  };
}

/** Lists a repair beside the stack's revisions, and pushes none of them out. */
export function repairHistory(inventory: Inventory, facts: Pick<Repair, "revision" | "user">): History {
  const earlier = inventory.facts.repairs ?? [];
  let row: Repair | undefined;
  const list = (next: Repair): void => inventory.setFacts({ repairs: [...earlier, (row = next)].slice(-KEPT.repairs) });
  return {
    hasBegun: true,
    async begin(steps) {
      const changed = steps.filter(({ op }) => op !== "same");
      const objects = changed.slice(0, KEPT.objects).map(describeRepaired);
      list({ ...facts, time: new Date().toISOString(), ok: false, count: changed.length, objects });
    },
    complete: async () => row && list({ ...row, ok: true }),
    end() {
      // One repair that keeps failing must not push all others out of the list.
      const isRepeated =
        row && !row.ok && earlier.at(-1)?.ok === false && sameData(earlier.at(-1)!.objects, row.objects);
      if (isRepeated) inventory.setFacts({ repairs: [...earlier.slice(0, -1), row!] });
    },
  };
}
