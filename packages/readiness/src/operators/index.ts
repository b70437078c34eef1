import { apiGroup } from "@keelson/data";
import { conditionCause, findCondition, listConditions, statusIsStale } from "../conditions";
import { conventions, hasController, judgeSuspended } from "../conventions";
import { judgeAbnormal, judgePaused, judgeRequired } from "../conventions/conditions";
import { judgeBadPhase } from "../conventions/phases";
import { at, line, textAt } from "../fields";
import { ifCurrent } from "../generation";
import type { Facts, Observed, Verdict } from "../types";
import { type Rule, failed, gravest, ready, readyBy, unreported, waiting } from "../verdicts";
import { behindSource } from "./flux";
import { OPERATORS, type OperatorRow } from "./table";

const conditionAt = (object: Observed, path: string): ReturnType<typeof findCondition> =>
  path.startsWith("conditions.") ? findCondition(object, path.slice("conditions.".length)) : undefined;

function holds(object: Observed, path: string, value: unknown): boolean {
  const condition = conditionAt(object, path);
  if (condition) return !condition.stale && [condition.status, condition.reason].includes(value as string);
  return (at(object, path) ?? undefined) === value && !(path.startsWith("status.") && statusIsStale(object));
}

function explanation(object: Observed, path: string | undefined): string | undefined {
  const condition = path && conditionAt(object, path);
  return condition ? conditionCause(condition) : path && textAt(object, path);
}

/** The verdict by the conditions and fields that a row names. */
function judgeByRow(object: Observed, { conditions = [], fields = {}, unless = [], message }: OperatorRow): Verdict {
  const words = explanation(object, message);
  const all = listConditions(object);
  const abnormal = all.filter(({ type, stale }) => !stale && ["Stalled", "Reconciling", ...unless].includes(type));
  const required = conditions.map((type) => {
    const condition = findCondition(object, type);
    const verdict = condition ? judgeRequired(object, condition) : waiting(`no ${type} condition yet`);
    return verdict.state === "ready"
      ? verdict
      : { ...verdict, message: line(verdict.message, words && !verdict.message.includes(words) ? words : undefined) };
  });
  const values = Object.entries(fields).map(([path, good]) =>
    good.includes(at(object, path))
      ? readyBy(`${path} is ${String(at(object, path))}`)
      : judgeBadPhase(object, path, words),
  );
  return judgePaused(all) ?? gravest([...required, ...values, ...abnormal.flatMap((one) => judgeAbnormal(one) ?? [])])!;
}

function judge(object: Observed, row: OperatorRow, facts: Facts): Verdict {
  const idle = row.idle?.find(([path, value]) => holds(object, path, value));
  if (idle) return ready(idle[2]);
  const failure = Object.entries(row.failed ?? {}).find(([path, value]) => holds(object, path, value));
  if (failure) return failed(line(explanation(object, failure[0]), explanation(object, row.message)));
  if (row.reported) return conventions(object, { hints: { reported: row.reported } });
  const rule: Rule =
    row.rule ??
    (row.conditions || row.fields ? () => ifCurrent(object, (current) => judgeByRow(current, row)) : conventions);
  const verdict = (!row.rule && judgeSuspended(object)) || rule(object, facts);
  const isIdle = verdict.state === "ready" && verdict.note !== undefined;
  if (isIdle) return verdict;
  if (!hasController(object)) return unreported("no controller has reported on it", facts);
  return verdict.state === "ready" ? (behindSource(object, facts) ?? verdict) : verdict;
}

const rows = new Map(OPERATORS.flatMap((row) => (row.kinds ?? ["*"]).map((kind) => [`${row.group}/${kind}`, row])));

/** The rule for an operator's kind, if there is one. */
export function findOperatorRule({ apiVersion, kind }: Observed): Rule | undefined {
  const group = apiGroup(apiVersion);
  const row = rows.get(`${group}/${kind}`) ?? rows.get(`${group}/*`) ?? rows.get(`*/${kind}`);
  return row && ((object, facts) => judge(object, row, facts));
}
