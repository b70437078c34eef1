import { containsUnknown, getField, mapFields, mapLeaves } from "@keelson/core";
import { diffOutputs } from "../../manifests/outputs";
import type { Action } from "../../model/actions";
import type { Entry } from "../../model/entry";
import type { Change } from "../../model/events";
import type { Properties } from "../../model/nodes";
import type { Report } from "../../session/report";
import type { PlanContext } from "./context";

// What a run changes in the stack's state alone is part of its plan too: outputs, and the options that guard against deletion.

/**
 * How the stored outputs change.
 * @param mayChange whether the run does anything that could give an unknown output another value
 */
export function planOutputs(
  planned: Properties,
  mayChange: boolean,
  { inventory, session: { report } }: PlanContext,
): Change[] {
  const stored = inventory.facts.outputs;
  const value = mapFields(planned.value, (output, name) =>
    containsUnknown(output) && !mayChange ? getField(stored.value, name) : output,
  );
  return shownChanges(diffOutputs(stored, { ...planned, value }, report), report);
}

/** Changes to outputs, without the names that are made from a secret. */
export function shownChanges(changes: Change[], report: Report): Change[] {
  return mapLeaves(changes, (leaf) => (typeof leaf === "string" ? report.shownName(leaf) : leaf)) as Change[];
}

/** The action, with a change of `protect` or `retainOnDelete` on its step. */
export function withOptionChanges(action: Action, previous: Entry | undefined): Action {
  const { entry, steps } = action;
  if (!previous || !entry || entry.deletion === previous.deletion || steps[0]?.id !== entry.key) return action;
  const changes = (["protect", "retainOnDelete"] as const)
    .map((name) => ({
      path: `(option) ${name}`,
      before: previous.deletion[name] ?? false,
      after: entry.deletion[name] ?? false,
    }))
    .filter(({ before, after }) => before !== after);
  const [step, ...others] = steps;
  if (changes.length === 0 || step.op === "create") return action;
  const op = step.op === "same" ? "update" : step.op;
  return { ...action, steps: [{ ...step, op, changes: [...(step.changes ?? []), ...changes] }, ...others] };
}
