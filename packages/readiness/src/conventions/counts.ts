import { isRecord } from "@keelson/data";
import { at, numberAt } from "../fields";
import type { Observed, StatusHints, Verdict } from "../types";
import { readyBy, waiting } from "../verdicts";

const WANTED = ["spec.replicas", "status.desiredReplicas", "status.desiredNumberScheduled", "status.replicas"];
const UP = ["availableReplicas", "readyReplicas", "numberAvailable", "numberReady", "updatedReadyReplicas"];
const UPDATED = ["updatedReplicas", "upToDateReplicas", "updatedNumberScheduled"];
const DOWN = ["unavailableReplicas", "numberUnavailable"];

/** Whether the update strategy keeps some replicas at an earlier revision. */
function holdsBack(object: Observed): boolean {
  const strategy = at(object, "spec.updateStrategy") ?? at(object, "spec.strategy");
  return /"(partition|paused)":(?!0|false)|"OnDelete"/.test(
    JSON.stringify(isRecord(strategy) ? strategy : {}, (_, value) => (typeof value === "bigint" ? 1 : value)),
  );
}

function compare(field: string, done: number, total: number): Verdict {
  const text = `status.${field} is ${done} of ${total}`;
  return done < total ? waiting(text, { done, total }) : readyBy(text);
}

/** The counts that are written for a printer column, such as `ready: 1/3`. */
function findFractions(map: unknown, prefix: string, depth: number): Verdict[] {
  return Object.entries(isRecord(map) && depth > 0 ? map : {}).flatMap(([key, value]) => {
    const fraction = typeof value === "string" && /ready|replicas/i.test(key) && /^(\d+) ?\/ ?(\d+)$/.exec(value);
    return fraction
      ? compare(prefix + key, Number(fraction[1]), Number(fraction[2]))
      : findFractions(value, `${prefix}${key}.`, depth - 1);
  });
}

/** What an object's counts of replicas say. */
export function judgeCounts(object: Observed, hints: StatusHints | undefined): Verdict[] {
  const count = (field: string): number | undefined => numberAt(object, `status.${field}`);
  const fractions = findFractions(object.status, "", 2);
  if (fractions.length > 0) return fractions;

  const total = WANTED.map((path) => numberAt(object, path)).find((value) => value !== undefined);
  const down = DOWN.filter((field) => count(field)).map((field) => waiting(`status.${field} is ${count(field)}`));
  if (total === undefined) return down;
  // Go leaves a count of zero out. So a missing one is zero, if the schema has it and the controller counts at all.
  const declared = count("replicas") === undefined ? [] : UP.filter((field) => at(hints?.fields, field));
  const up = UP.find((field) => count(field) !== undefined) ?? declared[0];
  const updated = holdsBack(object) ? undefined : UPDATED.find((field) => count(field) !== undefined);
  return [...[up, updated].flatMap((field) => (field ? compare(field, count(field) ?? 0, total) : [])), ...down];
}
