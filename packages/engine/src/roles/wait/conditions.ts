import type { KubeObject } from "@keelson/cluster";
import {
  type Redactor,
  SECRET_MARK,
  type Wait,
  type WaitCondition,
  errorMessage,
  isRecord,
  parseJson,
  sameData,
  stringifyJson,
} from "@keelson/core";
import { compileJsonPath } from "@keelson/readiness";
import { DiagnosticError } from "../../model/errors";
import type { Properties } from "../../model/nodes";

const LONGEST_SHOWN = 300;

/** What a condition finds in one state of its object. */
export interface Reading {
  holds: boolean;
  /** The first match or `null`; or, without `firstMatch`, the list of all. */
  data: unknown;
  exists: boolean;
}

const spell = (value: unknown): string => (typeof value === "string" ? value : stringifyJson(value));

const isEmpty = (value: unknown): boolean =>
  value === null || value === "" || ((Array.isArray(value) || isRecord(value)) && Object.keys(value).length === 0);

/** A condition as a function of its object, which is undefined if it doesn't exist. */
export function compileCondition(condition: WaitCondition): (object: KubeObject | undefined) => Reading {
  const { operator, value, valueType, firstMatch = true } = condition;
  let query: (object: unknown) => unknown[];
  try {
    query = compileJsonPath(condition.jsonPath);
  } catch (error) {
    throw new DiagnosticError(
      "invalid-argument",
      `waitUntil for ${condition.kind} ${condition.name}: ${errorMessage(error)}`,
    );
  }
  const isExpected = (found: unknown): boolean =>
    valueType === "Json"
      ? sameData(found, typeof value === "string" ? parseJson(value) : value)
      : spell(found) === spell(value);

  return (object) => {
    const matches = (object ? query(object) : []).slice(0, firstMatch ? 1 : undefined);
    const positive = operator.endsWith("Empty")
      ? matches.every(isEmpty)
      : (matches.length > 0 && matches.every(isExpected)) || (!firstMatch && isExpected(matches));
    return {
      holds: positive !== operator.startsWith("Not"),
      data: firstMatch ? (matches[0] ?? null) : matches,
      exists: object !== undefined,
    };
  };
}

/** Whether what a condition finds must be masked: it is from a Secret, or holds a secret of this run. */
function findsSecret({ kind }: WaitCondition, data: unknown, redactor: Redactor): boolean {
  return kind === "Secret" || redactor.scrub(spell(data)) !== spell(data);
}

/** `$.status.phase of Pod web to equal "Running"; the last value seen was "Pending"`. */
export function describeWait(
  condition: WaitCondition,
  reading: Reading,
  report: { redactor: Redactor; showSecrets: boolean; clean(text: string): string },
): string {
  const { kind, name, jsonPath, operator, value, valueType } = condition;
  const show = (shown: unknown, text = stringifyJson(shown)): string => {
    if (findsSecret(condition, shown, report.redactor) && !report.showSecrets) return SECRET_MARK;
    return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
  };
  const goal = operator.endsWith("Empty")
    ? "be empty"
    : `equal ${valueType === "Json" ? show(value, spell(value)) : show(value)}`;
  const seen = reading.data === null ? "it has no value" : `the last value seen was ${show(reading.data)}`;
  return report.clean(
    `${jsonPath} of ${kind} ${name} ${operator.startsWith("Not") ? "not to" : "to"} ${goal}; ` +
      (reading.exists ? seen : "the object doesn't exist"),
  );
}

/** What Outputs see of a wait whose conditions hold. */
export function waitProperties({ conditions }: Wait, readings: readonly Reading[], redactor: Redactor): Properties {
  const secrets = conditions.flatMap((condition, index) =>
    findsSecret(condition, readings[index]?.data, redactor) ? [["data", String(index)]] : [],
  );
  const state = { value: { data: readings.map(({ data }) => data) }, secrets };
  redactor.addSecrets(state);
  return state;
}
