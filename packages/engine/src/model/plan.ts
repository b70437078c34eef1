import { type Action, type Removal, isChange } from "./actions";
import type { Change, PendingEvent, Step } from "./events";
import type { Identity } from "./identity";
import { nameSome } from "./identity";
import type { Edge, StackOutputs } from "./nodes";

/** A resource, a callback or an entry that has to wait for a later stage. */
export interface Postponed {
  readonly kind: "node" | "callback" | "entry";
  readonly urn: string;
  readonly title: string;
  readonly waitsFor: readonly (Edge & { urn: string; title: string })[];
}

/** One stage of a run, as plain data. It is whole only if planning it reported no error. */
export interface Plan {
  readonly command: "preview" | "up" | "destroy" | "forget";
  /** A rollback, in which no Job or hook runs. */
  readonly isRollback: boolean;
  /** Whether the plan covers only some targets. */
  readonly targeted: boolean;
  /** Dependencies first. */
  readonly actions: readonly Action[];
  /** The removals are carried out only at the end of the run. */
  readonly removals: readonly Removal[];
  readonly pending: readonly Postponed[];
  /** The stack's objects that have no action and no removal: those that are left out, pending, or done in an earlier stage. */
  readonly untouched: readonly { identity: Identity; uid: string | undefined; declared: boolean }[];
  readonly outputs: StackOutputs | undefined;
  /** How the stack's stored outputs change. */
  readonly outputChanges: Change[];
}

export function planSteps({ actions, removals }: Plan): Step[] {
  return [...actions, ...removals.toReversed()].flatMap(({ steps }) => steps);
}

export function pendingResources(pending: readonly Postponed[]): PendingEvent[] {
  return pending.map(({ urn, title, waitsFor }) => ({
    urn,
    title,
    waitsFor: waitsFor.map((other) => other.urn),
    note: `after ${nameSome(waitsFor.map((other) => other.title))}`,
  }));
}

/** Whether carrying out a plan changes anything: an object or an output. */
export const hasChanges = (plan: Plan): boolean => plan.outputChanges.length > 0 || planSteps(plan).some(isChange);
