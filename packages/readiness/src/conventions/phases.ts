import { isRecord } from "@keelson/data";
import { at, line, listAt, textAt } from "../fields";
import type { Observed, StatusHints, Verdict } from "../types";
import { failing, ready, readyBy, waiting } from "../verdicts";
import { meaningOf, meaningOfCondition } from "./vocabulary";

const PHASE = /^(phase|state|status|health)$/i;
/** Such as `currentState`. */
const NAMED_PHASE = /(?<!Association)(Phase|State|Status)$/;
/** A field about the past or the goal tells nothing of the present. */
const PAST = /^(last|previous|desired|target|history)/;
const FLAG = /^(ready|readyToUse|healthy|available|synced|valid)$/;
const ERROR = /^(error|(err|error|failure)(Msg|Message|Reason|Description))$/;
/** The kinds that do one piece of work. They are not done while they run. */
const ONE_OFF = /(?<!Cron|Scheduled)(Run|Job|Backup|Restore|Workflow|Experiment|Snapshot|Migration)$/;

/** Whether a status field of this name tells an object's health. */
export const isHealthField = (name: string): boolean =>
  name === "conditions" || [PHASE, NAMED_PHASE, FLAG].some((pattern) => pattern.test(name));

const statusKeys = (object: Observed, pattern: RegExp): string[] =>
  Object.keys(isRecord(object.status) ? object.status : {}).filter((key) => pattern.test(key));

/** The paths of the phases in a map, and in the maps inside it. */
function searchPhases(map: unknown, path: string, depth: number): string[] {
  return Object.entries(isRecord(map) && depth > 0 ? map : {}).flatMap(([key, value]) => {
    if (PAST.test(key) || key.includes(".")) return [];
    return typeof value === "string" && PHASE.test(key)
      ? `${path}.${key}`
      : searchPhases(value, `${path}.${key}`, depth - 1);
  });
}

/**
 * The paths of an object's phases.
 * @param orParts whether the phases of its parts may stand in for one of its own
 */
function phasePaths(object: Observed, hints: StatusHints | undefined, orParts: boolean): string[] {
  const present = (paths: string[]): string[] => [...new Set(paths)].filter((path) => textAt(object, path));
  const plain = statusKeys(object, PHASE).flatMap((key) => [
    `status.${key}`,
    ...searchPhases(at(object.status, key), `status.${key}`, 1),
  ]);
  const own = present([...plain, ...(hints?.phases ?? [])]);
  if (own.length > 0 || !orParts) return own;
  const named = statusKeys(object, NAMED_PHASE).filter((key) => !PAST.test(key));
  return present([...named.map((key) => `status.${key}`), ...searchPhases(object.status, "status", 3)]);
}

function explanation(object: Observed): string | undefined {
  return ["message", "reason", "description", "error", "error.message"]
    .map((field) => textAt(object, `status.${field}`))
    .find(Boolean);
}

/** The verdict on a phase that is not among the good ones. */
export function judgeBadPhase(object: Observed, path: string, words = explanation(object)): Verdict {
  const value = String(at(object, path) ?? "") || "not set";
  return (meaningOf(value) === "error" ? failing : waiting)(line(`${path} is ${value}`, words));
}

/** What each of an object's phases says. */
export function judgePhases(object: Observed, hints: StatusHints | undefined, orParts: boolean): Verdict[] {
  return phasePaths(object, hints, orParts).flatMap((path) => {
    const value = textAt(object, path)!;
    const text = line(`${path} is ${value}`);
    const meaning = meaningOf(value);
    if (meaning === "idle") return ready(`It is paused: ${text}`);
    if (meaning === "good") {
      const isUnfinished = ONE_OFF.test(object.kind) && /^(running|active|created|accepted)$/i.test(value);
      return isUnfinished ? waiting(text) : readyBy(text);
    }
    // An unknown word is not the good one if the schema lists another that is.
    const values = listAt(at(hints?.fields, path.slice("status.".length)), "enum");
    const isKnown =
      meaning !== undefined || values.some((other) => /^(ready|succeeded|completed|healthy)$/i.test(String(other)));
    return isKnown ? judgeBadPhase(object, path) : [];
  });
}

/** What flags such as `status.ready` and `status.degraded` say. */
export function judgeFlags(object: Observed): Verdict[] {
  return statusKeys(object, /./).flatMap((key) => {
    const value = at(object.status, key);
    if (typeof value === "object") return [];
    const text = `status.${key} is ${String(value)}`;
    if (FLAG.test(key) && /^true$/i.test(String(value))) return readyBy(text);
    const isBad = FLAG.test(key)
      ? /^false$/i.test(String(value))
      : value === true && /^(error|unwell)$/.test(meaningOfCondition(key) ?? "");
    return isBad ? waiting(line(text, explanation(object))) : [];
  });
}

/** The errors that an object's status holds as text. */
export function judgeErrors(object: Observed): Verdict[] {
  return statusKeys(object, ERROR).flatMap((key) => {
    const text = textAt(object.status, key) ?? textAt(object.status, `${key}.message`);
    return text ? failing(line(`status.${key}`, text)) : [];
  });
}
