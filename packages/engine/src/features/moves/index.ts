import { type Action, makesChanges } from "../../model/actions";
import { hasDrifted } from "../../model/drift";
import { DiagnosticError, type Issue } from "../../model/errors";
import type { Change } from "../../model/events";
import type { Transfer } from "../../model/footprint";
import { formatTitle, listSome } from "../../model/identity";
import { isKeyedNode } from "../../model/nodes";
import { OWNER_ANNOTATION, Owner, STACK_LABEL } from "../../model/owner";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import type { InventoryFacts } from "../../state/inventory-format";

export function unfinishedError({ from, to, keys }: Transfer): DiagnosticError {
  return new DiagnosticError(
    "moved",
    `A ${keys ? "move" : "rename"} from ${from} to ${to} has begun, and has not ended.`,
    `Finish it with: keelson ${keys ? `move --from ${from} --to ${to}` : `rename ${from} ${to}`}`,
  );
}

/** Refuses a program that still declares what has gone to another stack. */
function checkGone({ program, inventory, roles }: Planner): Issue[] {
  const fresh = program.nodes
    .filter(isKeyedNode)
    .filter((node) => !inventory.entries.has(node.key) && !roles(node).isBookkeeping);
  return (inventory.facts.movedOut ?? []).flatMap(({ to, keys, urns }): Issue[] => {
    const names = new Set([...keys, ...urns]);
    const declared = fresh.filter(({ key, urn }) => names.has(key) || names.has(urn)).map(({ title }) => title);
    if (declared.length === 0) return [];
    const message = `These have been moved to ${to}, and this program still declares them:${listSome(declared)}`;
    return [{ severity: "error", code: "moved", message, hint: "\nTake them out of the program, or move them back." }];
  });
}

/** Refuses a program that doesn't yet declare what has come from another stack. */
function checkArrived({ removals }: Plan, { movedIn = [] }: InventoryFacts): Issue[] {
  return movedIn.flatMap(({ from, unclaimed }): Issue[] => {
    const keys = new Set(unclaimed);
    const lacking = removals.filter(
      (removal) => keys.has(removal.entry.key) && (makesChanges(removal) || !removal.isHarmless),
    );
    const titles = lacking.map(({ entry }) => `${formatTitle(entry)}${entry.uid ? "" : ` (${entry.urn})`}`);
    if (titles.length === 0) return [];
    return [
      {
        severity: "error",
        code: "moved",
        message: `These have come from ${from}, and this program doesn't declare them yet:${listSome(titles)}`,
        hint: "\nDeclare them as they were, with an alias for one that has another name or parent now. To delete one, use destroy --target.",
      },
    ];
  });
}

const isOwnership = ({ path }: Change): boolean =>
  path.startsWith("metadata.") && [STACK_LABEL, OWNER_ANNOTATION].some((key) => path.includes(key));

/** Shows the first step of an entry that a planned move brings as that move, without the change of its ownership labels. */
function asMove(action: Action, from: string | undefined): Action {
  const [step, ...others] = action.steps;
  if (from === undefined || !step || step.id !== action.entry?.key || (step.op !== "same" && step.op !== "update"))
    return action;
  const changes = step.changes?.filter((change) => !isOwnership(change));
  const location = hasDrifted({ ...step, changes }) ? step.location : undefined;
  const note = `moved from ${Owner.parse(from).title}`;
  return { ...action, steps: [{ ...step, op: "update", changes, note, location }, ...others] };
}

/** Keeps both stacks of a move from losing anything, until their programs have been edited to match. */
export function moves({ session, inventory, loaded }: RunContext): Feature {
  const planned = session.upstream?.data.moves?.map(({ from }) => from) ?? [];
  return {
    revise(plan) {
      const arriving = inventory.facts.movedIn?.filter(({ from }) => planned.includes(from)) ?? [];
      if (arriving.length === 0) return plan;
      const origins = new Map(arriving.flatMap(({ from, unclaimed }) => unclaimed.map((key) => [key, from])));
      return { ...plan, actions: plan.actions.map((action) => asMove(action, origins.get(action.entry?.key ?? ""))) };
    },
    check(plan, { planner }) {
      const { transfer, movedOut } = inventory.facts;
      if (transfer) return [unfinishedError(transfer).issue];
      return loaded ? [...(movedOut ? checkGone(planner) : []), ...checkArrived(plan, inventory.facts)] : [];
    },
    afterRun({ plan, applied, succeeded }) {
      const { movedIn, revisions } = inventory.facts;
      if (loaded && succeeded && !plan.targeted) inventory.setFacts({ movedOut: undefined });
      if (!movedIn) return;
      const claimed = new Set(
        loaded ? applied.flatMap(({ entry, untargeted }) => (untargeted ? [] : (entry?.key ?? []))) : [],
      );
      const needed = movedIn
        .map((one) => ({
          ...one,
          unclaimed: one.unclaimed.filter((key) => inventory.entries.has(key) && !claimed.has(key)),
        }))
        .filter(
          (one) =>
            one.unclaimed.length > 0 ||
            (one.keys.length > 0 && revisions.some(({ number }) => number <= one.afterRevision)),
        );
      inventory.setFacts({ movedIn: needed.length > 0 ? needed : undefined });
    },
  };
}
