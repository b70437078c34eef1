import type { Addition, Change, Health, Step } from "./events";

/**
 * Whether someone else has changed the object of a step of `status`: deleted it, changed or removed a field that is
 * declared, or added one by hand. The command, the web view and the controller all go by this.
 */
export const hasDrifted = ({ changes = [], health, additions }: Step): boolean =>
  health?.state === "missing" || additions !== undefined || changes.some(({ drift }) => drift);

/** A time as people read it: `2026-03-01 14:05 UTC`. */
export const formatTime = (time: string): string => time.replace("T", " ").replace(/:\d\d(\.\d+)?Z$/, " UTC");

/** The field manager of an addition for which the server keeps no record, as for most scaling. */
export const NO_MANAGER = "unknown";

/** `by kubectl-edit, 2026-03-01 14:05 UTC`. */
export const describeAuthor = ({ manager, time }: Pick<Addition, "manager" | "time">): string =>
  manager === NO_MANAGER ? "its author is not on record" : `by ${manager}${time ? `, ${formatTime(time)}` : ""}`;

/** `drift: set by kubectl-edit, 2026-03-01 14:05 UTC`. Returns undefined for a change that is no drift. */
export function describeDrift({ drift, time }: Change): string | undefined {
  if (drift === true || drift === NO_MANAGER) return "drift";
  return drift && `drift: set ${describeAuthor({ manager: drift, time })}`;
}

/** How many objects of a stack are in each state. */
export interface Conditions {
  health: Partial<Record<Health["state"], number>>;
  drifted: number;
  /** How many can't be compared with what was deployed. */
  unchecked: number;
}

export function countConditions(steps: readonly Step[]): Conditions {
  const counts: Conditions = { health: {}, drifted: 0, unchecked: 0 };
  for (const step of steps) {
    const state = step.health?.state ?? "unknown";
    counts.health[state] = (counts.health[state] ?? 0) + 1;
    if (hasDrifted(step)) counts.drifted++;
    else if (step.unchecked || state === "unknown") counts.unchecked++;
  }
  return counts;
}
