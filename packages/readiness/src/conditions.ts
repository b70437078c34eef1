import { at, line, listAt, textAt } from "./fields";
import type { Observed } from "./types";

export interface Condition {
  type: string;
  status: string;
  reason: string | undefined;
  message: string | undefined;
  /** Whether the condition was written for an earlier generation of the object. */
  stale: boolean;
}

function isBehind(observed: unknown, object: Observed): boolean {
  // Some controllers keep the number in a string.
  const seen = typeof observed === "string" && /^\d{1,6}$/.test(observed) ? Number(observed) : observed;
  return typeof seen === "number" && seen < (object.metadata.generation ?? seen);
}

/** Whether the status says that it describes an earlier generation. */
export function statusIsStale(object: Observed): boolean {
  return isBehind(at(object, "status.observedGeneration"), object);
}

/**
 * Whether the status describes the current generation. Only for kinds whose controller always reports
 * `observedGeneration`.
 */
export function statusIsCurrent(object: Observed): boolean {
  return at(object, "status.observedGeneration") !== undefined && !statusIsStale(object);
}

/** The conditions of an object, or of a part of its status that has its own. */
export function listConditions(object: Observed, holder: unknown = object.status): Condition[] {
  return listAt(holder, "conditions").flatMap((found) => {
    const type = textAt(found, "type");
    if (type === undefined) return [];
    const observed = at(found, "observedGeneration");
    return {
      type,
      // Some controllers give no status, and list a condition only while it holds.
      status: String(at(found, "status") ?? "True"),
      reason: textAt(found, "reason"),
      message: textAt(found, "message"),
      stale: observed == null ? statusIsStale(object) : isBehind(observed, object),
    };
  });
}

/** The latest condition of this type, whose case doesn't matter, as with `kubectl wait`. */
export function findCondition(object: Observed, type: string, holder?: unknown): Condition | undefined {
  return listConditions(object, holder).findLast((condition) => condition.type.toLowerCase() === type.toLowerCase());
}

export function hasStatus(condition: Condition, status: string): boolean {
  return condition.status.toLowerCase() === status.toLowerCase();
}

export function trueCondition(object: Observed, type: string): Condition | undefined {
  const condition = findCondition(object, type);
  return condition && hasStatus(condition, "True") ? condition : undefined;
}

/** The cause of a condition, in the controller's own words. */
export function conditionCause(condition: Condition): string {
  return line(condition.reason, condition.message) || `${condition.type} is ${condition.status}`;
}

export function describeCondition(condition: Condition): string {
  return line(`${condition.type} is ${condition.status}`, condition.reason, condition.message);
}
