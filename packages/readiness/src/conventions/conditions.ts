import {
  type Condition,
  conditionCause,
  describeCondition,
  hasStatus,
  listConditions,
  statusIsCurrent,
} from "../conditions";
import { numberAt } from "../fields";
import type { Observed, Verdict } from "../types";
import { failed, failing, ready, readyBy, unobserved, waiting } from "../verdicts";
import { meaningOf, meaningOfCondition, splitWords } from "./vocabulary";

/** Whether a condition speaks for the whole object, also beside `Ready`. */
export const isSummary = ({ type }: Condition): boolean => /^(ready|available|healthy|synced|succeeded)$/i.test(type);

/** The verdict of a condition that must be `True`. */
export function judgeRequired(object: Observed, condition: Condition): Verdict {
  if (condition.stale) return unobserved(object);
  const reason = meaningOf(condition.reason ?? "");
  if (hasStatus(condition, "True")) {
    // `Complete` can be `True` for work that has failed.
    const hasFailed = reason === "error" && /^(completed?|finished)$/i.test(condition.type);
    return hasFailed ? failing(describeCondition(condition)) : readyBy(`${condition.type} is True`);
  }
  return (reason === "error" ? failing : waiting)(describeCondition(condition));
}

/** `Progressing` is `True` during a rollout. A controller that follows Deployments leaves it so, with a good reason. */
function judgeProgressing(condition: Condition): Verdict | undefined {
  const reason = meaningOf(condition.reason ?? "");
  if (reason === "error") return failing(describeCondition(condition));
  return !hasStatus(condition, "False") && reason !== "good" && reason !== "idle"
    ? waiting(describeCondition(condition))
    : undefined;
}

/** The verdict of a condition that is `True` while something is wrong or under way. */
export function judgeAbnormal(condition: Condition): Verdict | undefined {
  if (/^progressing$/i.test(condition.type)) return judgeProgressing(condition);
  if (!hasStatus(condition, "True")) return undefined;
  if (/^stalled$/i.test(condition.type)) return failed(conditionCause(condition));
  // Every operator that is built with Ansible says this while it works.
  if (condition.message === "Running reconciliation") return waiting(describeCondition(condition));
  const meaning = meaningOfCondition(condition.type);
  if (meaning === "error" || (meaning === "unwell" && meaningOf(condition.reason ?? "") === "error"))
    return failing(describeCondition(condition));
  return meaning === "busy" || meaning === "unwell" ? waiting(describeCondition(condition)) : undefined;
}

/** An object's conditions as they are now. Where a type repeats, the list is a history, and its last entry counts. */
export function currentConditions(object: Observed): Condition[] {
  const all = listConditions(object);
  return new Set(all.map(({ type }) => type)).size < all.length ? all.slice(-1) : all;
}

/** The verdict on an object whose conditions say that its controller has been told to leave it alone. */
export function judgePaused(conditions: readonly Condition[]): Verdict | undefined {
  const paused = conditions.find(
    (condition) =>
      !condition.stale &&
      (hasStatus(condition, "True")
        ? meaningOfCondition(condition.type) === "idle"
        : isSummary(condition) && meaningOf(condition.reason ?? "") === "idle"),
  );
  return paused && ready(`It is paused: ${describeCondition(paused)}`);
}

/**
 * What each condition that matters says. `Ready` sums up the conditions of an object's parts and stages. Without it,
 * a good phase or a condition of one word does, such as `Available`, unless some part reports that it is broken.
 */
export function judgeConditions(object: Observed, conditions: readonly Condition[], hasGoodPhase: boolean): Verdict[] {
  const isScaledToZero = numberAt(object, "spec.replicas") === 0;
  const goals = conditions.filter(
    ({ type }) => meaningOfCondition(type) === "good" && !(isScaledToZero && type === "Available"),
  );
  const summaries = goals.filter(isSummary);
  const single = goals.filter(({ type }) => splitWords(type).length === 1);
  const hasReady = goals.some(({ type }) => /^ready$/i.test(type));
  const chief = hasReady || hasGoodPhase ? summaries : single.length > 0 ? single : goals;
  const isAlarming = (condition: Condition): boolean =>
    hasStatus(condition, "False") &&
    (goals.includes(condition) || !meaningOfCondition(condition.type)) &&
    (/Healthy$/.test(condition.type) || meaningOf(condition.reason ?? "") === "error");
  const required = hasReady ? chief : [...chief, ...conditions.filter(isAlarming)];

  // A condition that is set once keeps its generation, so an old one matters only while nothing newer has been written.
  const isSeen = statusIsCurrent(object) || conditions.some(({ stale }) => !stale);
  const isOutdated = ({ stale, type }: Condition): boolean => stale && (!isSeen || /^ready$/i.test(type));
  return [
    ...required.map((condition) => judgeRequired(object, { ...condition, stale: isOutdated(condition) })),
    ...conditions.flatMap((condition) => {
      const verdict = judgeAbnormal(condition);
      if (!verdict || !condition.stale) return verdict ?? [];
      return isSeen ? [] : unobserved(object);
    }),
  ];
}
