import { someLeaf } from "@keelson/data";
import { at } from "../fields";
import { ifCurrent } from "../generation";
import { judgeAttachments } from "../operators/gateway-api";
import type { Facts, Observed, Verdict } from "../types";
import { type Rule, gravest, ready, unreported } from "../verdicts";
import { currentConditions, isSummary, judgeConditions, judgePaused } from "./conditions";
import { judgeCounts } from "./counts";
import { isHealthField, judgeErrors, judgeFlags, judgePhases } from "./phases";

const NO_STATUS = "no controller has reported on it";

/** The verdict on an object whose spec tells its controller to leave it alone. */
export function judgeSuspended(object: Observed): Verdict | undefined {
  const field = ["spec.paused", "spec.suspend"].find((path) => at(object, path) === true);
  return field ? ready(`It is paused: ${field} is true`) : undefined;
}

/** Whether a controller has written the status. A CRD's defaults may fill one in too, but they belong to no manager. */
export function hasController(object: Observed): boolean {
  const managers = at(object, "metadata.managedFields");
  if (Array.isArray(managers) && managers.length > 0 && !managers.some((entry) => at(entry, "fieldsV1.f:status")))
    return false;
  return someLeaf(object.status, (leaf) => leaf !== null && leaf !== undefined && leaf !== "");
}

/** The verdict on a status that says nothing of health. */
function judgeSilence(object: Observed, facts: Facts): Verdict {
  const { reported = "never", phases = [], fields = {} } = facts.hints ?? {};
  if (reported === "never") return ready();
  const shown = phases.find((path) => at(object, path));
  if (shown) return ready(`${shown} is ${String(at(object, shown))}, which Keelson takes to mean ready.`);
  if (reported === "promised") return unreported(`no ${phases[0]} yet`, facts);
  // A controller may write other fields first. Where the schema has a place for health, that is given time to fill.
  const isBlank =
    !someLeaf({ ...(object.status as object), observedGeneration: undefined }, Boolean) ||
    at(object, "status.conditions.length") === 0 ||
    (Object.keys(fields).some(isHealthField) && !Object.keys(object.status ?? {}).some(isHealthField));
  return isBlank ? { state: "waiting", message: NO_STATUS, otherwise: ready(NO_STATUS) } : ready();
}

/** The gravest of all that an object's status says. */
function judgeStatus(object: Observed, facts: Facts): Verdict {
  const conditions = currentConditions(object);
  const paused = judgePaused(conditions);
  if (paused) return paused;

  const has = (type: string): boolean => conditions.some((one) => one.type.toLowerCase() === type.toLowerCase());
  const phases = judgePhases(object, facts.hints, !conditions.some(isSummary));
  const idle = phases.find((verdict) => verdict.state === "ready" && verdict.note);
  if (idle) return idle;
  const hasGoodPhase = phases.length > 0 && phases.every(({ state }) => state === "ready");
  const verdicts = [
    ...judgeConditions(object, conditions, hasGoodPhase),
    ...phases,
    ...judgeFlags(object),
    ...judgeAttachments(object),
    ...(has("Ready") ? [] : judgeCounts(object, facts.hints)),
  ];
  const isWell = verdicts.length > 0 && verdicts.every(({ state }) => state === "ready");
  // An error's text often stays after the error has passed.
  const verdict = gravest(isWell ? verdicts : [...verdicts, ...judgeErrors(object)]);
  if (verdict && verdict.state !== "ready") return verdict;

  const owed = has("Ready") ? undefined : facts.hints?.conditions?.find((type) => !has(type));
  if (owed && (owed === "Ready" || !hasGoodPhase)) return unreported(`no ${owed} condition yet`, facts);
  return verdict ?? judgeSilence(object, facts);
}

/** The rule for kinds that have none of their own. */
export const conventions: Rule = (object, facts) =>
  judgeSuspended(object) ??
  ifCurrent(hasController(object) ? object : { ...object, status: undefined }, (current) =>
    judgeStatus(current, facts),
  );
