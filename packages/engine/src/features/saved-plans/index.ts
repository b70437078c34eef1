import { type Action, type Removal, isChange } from "../../model/actions";
import { DiagnosticError, option } from "../../model/errors";
import { type Step, isDestructive } from "../../model/events";
import { formatTitle, listSome } from "../../model/identity";
import type { Node } from "../../model/nodes";
import type { PlannedStage } from "../../pipeline/stage";
import { savedKey, stepKey, toSavedPlan } from "./digests";
import { type SavedPlan, writePlanFile } from "./file";

export async function savePlan(stage: PlannedStage, file: string): Promise<void> {
  await writePlanFile(file, await toSavedPlan(stage));
}

/** Refuses a plan that is not the one that was reviewed, naming what has changed. */
export async function checkAgainstSaved(stage: PlannedStage, saved: SavedPlan): Promise<void> {
  const now = await toSavedPlan(stage, saved);
  const refuse = (cause: string): never => {
    throw new DiagnosticError(
      "stale-plan",
      `The saved plan no longer holds:${cause.startsWith("\n") ? "" : " "}${cause}\nNothing was changed.`,
      `Review a new one with preview ${option("savePlan")}.`,
    );
  };
  if (saved.owner !== now.owner) refuse(`it was made for the stack ${saved.owner}, and this is ${now.owner}.`);
  if (saved.origin !== now.origin)
    refuse(
      `it was made on another cluster (context "${saved.context}"), or the stack has been deployed or destroyed since.`,
    );

  const before = new Map(saved.steps.map((step) => [step.key, step]));
  const differences = now.steps.flatMap(({ key, object, op, declared, seen }) => {
    const earlier = before.get(key);
    before.delete(key);
    if (!earlier) return [`${object} was not in it, and is now to be: ${op}`];
    if (earlier.declared !== declared) return [`${object} has changed in the program`];
    if (earlier.op !== op)
      return [`${object} has changed in the cluster: it was to be ${earlier.op}, and is now to be ${op}`];
    return earlier.seen === seen ? [] : [`${object} has changed in the cluster`];
  });
  differences.push(
    ...[...before.values()].map(({ object, op }) => `${object} was to be ${op}, and is no longer in the plan`),
    ...(now.pending ?? [])
      .filter((urn) => !saved.pending?.includes(urn))
      .map((urn) => `${urn} was not in it, and is now pending`),
    ...(saved.pending ?? [])
      .filter((urn) => !now.pending?.includes(urn))
      .map((urn) => `${urn} was pending, and no longer is`),
  );
  if (saved.outputs && saved.outputs.declared !== now.outputs?.declared && differences.length === 0)
    differences.push("The stack's outputs have changed");
  if (differences.length > 0) refuse(listSome(differences, 25));
}

/** Refuses a later stage, unless it only creates and updates within what was reviewed as pending, or does what was reviewed. */
export function checkWithinSaved({ plan, planner }: PlannedStage, { steps, salt, pending = [] }: SavedPlan): void {
  const { program } = planner;
  const shown = (urn: string): string => planner.session.report.redactor.scrubName(urn);
  const reviewed = new Map(steps.map(({ key, op }) => [key, op]));
  const wasPending = ({ urn, callback }: Node): boolean =>
    pending.some((other) => other === shown(urn) || (callback && `${callback.urn}.`.startsWith(`${other}.`)));
  const unreviewed = (key: string, { steps: own }: Action | Removal): Step[] =>
    own.filter(
      (step, index) =>
        isChange(step) && reviewed.get(savedKey(key, index, salt, planner.session.report.redactor)) !== step.op,
    );
  const beyond = [
    ...plan.actions.flatMap((action) => {
      const node = program.node(action.node.id);
      const isWithin = node !== undefined && program.lineage(node).some(wasPending);
      return unreviewed(stepKey(action.node), action).filter((step) => !isWithin || isDestructive(step));
    }),
    ...plan.removals.flatMap((removal) => unreviewed(removal.entry.key, removal)),
  ];
  if (beyond.length === 0) return;
  throw new DiagnosticError(
    "stale-plan",
    `A later stage may only create and update what the saved plan lists as pending. This one would:${listSome(
      beyond.map((step) => `${step.op} ${formatTitle(step)}`),
      25,
    )}`,
    `\nWhat the earlier stages did stays. Review the rest with preview ${option("savePlan")}.`,
  );
}
