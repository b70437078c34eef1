import { conditionCause, describeCondition, findCondition, hasStatus, statusIsStale } from "./conditions";
import { conventions } from "./conventions";
import { at, line, listAt, textAt } from "./fields";
import { OPERATORS, type OperatorRow } from "./operators";
import type { Observed, Verdict } from "./types";
import { type Rule, failed, ready, unobserved, waiting } from "./verdicts";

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

/** Whether a controller has written the status. A CRD's defaults may fill one in too, but they belong to no manager. */
function hasController(object: Observed): boolean {
  const managers = listAt(object, "metadata.managedFields");
  return managers.length > 0
    ? managers.some((entry) => at(entry, "fieldsV1.f:status"))
    : Object.keys(object.status ?? {}).length > 0;
}

function unmetCondition(object: Observed, type: string): Verdict | undefined {
  const condition = findCondition(object, type);
  if (!condition) return waiting(`no ${type} condition yet`);
  if (condition.stale) return unobserved(object);
  return hasStatus(condition, "True") ? undefined : waiting(describeCondition(condition));
}

function judge(object: Observed, row: OperatorRow): Verdict {
  const { conditions = [], fields = {}, conditionsIn } = row;
  const usual = conventions(object, {});
  if (statusIsStale(object) || usual.state === "failed") return usual;
  const words = explanation(object, row.message);
  const failure = Object.entries(row.failed ?? {}).find(([path, value]) => holds(object, path, value));
  if (failure) return failed(line(explanation(object, failure[0]), words));
  const holders = conditionsIn ? listAt(object, conditionsIn).map((status) => ({ ...object, status })) : [object];
  // A controller that has let go of a route leaves an empty list.
  if (holders.length === 0) return { state: "waiting", message: "no controller has taken it on", optional: true };
  const unmet = [
    ...holders.flatMap((holder) => conditions.flatMap((type) => unmetCondition(holder, type) ?? [])),
    ...Object.entries(fields).flatMap(([path, values]) =>
      values.includes(at(object, path)) ? [] : [waiting(`${path} is ${String(at(object, path) ?? "not set")}`)],
    ),
  ][0];
  return unmet?.state === "waiting" ? waiting(line(unmet.message, words)) : usual;
}

function toRule(row: OperatorRow): Rule {
  return (object, facts) => {
    const idle = row.idle?.find(([path, value]) => holds(object, path, value));
    if (idle) return ready(idle[2]);
    if (hasController(object)) return judge(object, row);
    const usual = conventions(object, facts);
    return usual.state === "ready"
      ? { state: "waiting", message: "no controller has written its status", optional: true }
      : usual;
  };
}

/** The readiness rules of operators' kinds, by group and kind. */
export const operatorRules = new Map(
  OPERATORS.flatMap((row) => row.kinds.map((kind) => [`${row.group}/${kind}`, toRule(row)])),
);
