import { makesChanges } from "../../model/actions";
import { formatTime } from "../../model/drift";
import type { Entry } from "../../model/entry";
import { DiagnosticError, type Issue, option } from "../../model/errors";
import { type Hold, activeHolds } from "../../model/holds";
import { formatTitle, listSome } from "../../model/identity";
import { nodeKey } from "../../model/nodes";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import { type Session, leavingOut } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { describeCause } from "../suspension";

type Stored = Pick<Inventory, "facts" | "entries">;

/** The holds that have not ended, each with the entries that the stack still has. */
export function currentHolds({ facts, entries }: Stored, { connections }: Session): Hold[] {
  return activeHolds(facts.holds, connections.home.cluster)
    .map((hold) => ({ ...hold, ids: hold.ids.filter((key) => entries.has(key)) }))
    .filter(({ ids }) => ids.length > 0);
}

/** The session of a run that goes round the objects that are held. */
export function aroundHolds(session: Session, inventory: Inventory): Session {
  const keys = currentHolds(inventory, session).flatMap(({ ids }) => ids);
  return keys.length > 0 ? leavingOut(session, new Set(keys)) : session;
}

/** `until 2026-03-02 14:05 UTC, by alice at 2026-03-01 14:05 UTC: "hot fix"`. */
export const describeHold = (hold: Hold): string => `until ${formatTime(hold.until)}, ${describeCause(hold)}`;

/** The refusal of a command that can't go round these entries, if any of them is held. */
export function refuseHeld(
  affected: readonly Entry[],
  inventory: Stored,
  session: Session,
): DiagnosticError | undefined {
  const keys = new Set(affected.map(({ key }) => key));
  const lines = currentHolds(inventory, session).flatMap((hold) =>
    hold.ids
      .filter((key) => keys.has(key))
      .map((key) => `${formatTitle(inventory.entries.get(key)!)}, ${describeHold(hold)}`),
  );
  if (lines.length === 0) return undefined;
  return new DiagnosticError(
    "held",
    `These are held:${listSome(lines)}`,
    "\nEnd the hold first, with `keelson unhold`.",
  );
}

/** Says what a run goes round, and which of that it would have changed. */
async function describeLeftOut(hold: Hold, planner: Planner): Promise<Issue> {
  const { inventory, program, roles } = planner;
  const nodes = new Map(program.nodes.map((node) => [nodeKey(node), node]));
  const describe = async (entry: Entry): Promise<string> => {
    const node = nodes.get(entry.key);
    const action = node && (await planner.untargetedAction(node.id));
    const waiting = !node ? "its removal waits" : action && makesChanges(action) ? "its changes wait" : undefined;
    return `${formatTitle(entry)}${waiting ? `: ${waiting}` : ""}`;
  };
  const entries = hold.ids
    .flatMap((key) => inventory.entries.get(key) ?? [])
    .filter((one) => !roles(one).isBookkeeping);
  const message = `Held ${describeHold(hold)}. These are left as they are:${listSome(await Promise.all(entries.map(describe)))}`;
  return { severity: "warning", code: "held", message };
}

/** What `--replace` names, and what `--target` names if nothing else is left, can't be gone round. */
function findDemanded({ program, inventory, targeting, session }: Planner): Entry[] {
  const keys = targeting.namesOnlyLeftOut
    ? [...(session.leftOut ?? [])]
    : program.nodes.filter((node) => targeting.isReplaced(node)).map(nodeKey);
  return keys.flatMap((key) => inventory.entries.get(key ?? "") ?? []);
}

/** Tells of the holds that a run goes round, and refuses a run that can't. */
export function holds({ session, inventory, command, isUndo }: RunContext): Feature {
  if (!inventory.facts.holds) return {};
  const current = currentHolds(inventory, session);
  return {
    async check(plan, { planner }) {
      if (isUndo) return [];
      const affected = command === "destroy" ? plan.removals.map(({ entry }) => entry) : findDemanded(planner);
      const refusal = refuseHeld(affected, inventory, session);
      if (refusal && command === "destroy")
        return [{ ...refusal.issue, hint: `${refusal.issue.hint} Or leave them out with ${option("exclude")}.` }];
      if (refusal) return [refusal.issue];
      return command === "destroy" ? [] : Promise.all(current.map((hold) => describeLeftOut(hold, planner)));
    },
    beforeStage: async () => inventory.setFacts({ holds: current.length > 0 ? current : undefined }),
  };
}
