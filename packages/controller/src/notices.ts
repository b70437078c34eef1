import {
  type Finding,
  type Skip,
  type Step,
  NO_MANAGER,
  describeAuthor,
  formatTitle,
} from "../../engine/src/controlling";
import type { Notice, Subject } from "./events";

type Found = Pick<Finding, "key" | "step" | "uid">;

/** `spec.replicas was changed by kubectl, 2026-03-01 14:05 UTC`. It names fields, and never their values. */
function describeDrift({ changes = [], additions = [], health, op }: Step): string {
  const parts = [
    ...changes.map(
      ({ path, drift, time }) =>
        `${path} was changed${typeof drift === "string" && drift !== NO_MANAGER ? ` ${describeAuthor({ manager: drift, time })}` : ""}`,
    ),
    ...additions.map(
      (one) => `${one.path} was set by hand${one.manager === NO_MANAGER ? "" : `, ${describeAuthor(one)}`}`,
    ),
  ];
  if (parts.length === 0) return op === "create" || health?.state === "missing" ? "it was deleted" : "";
  return [...parts.slice(0, 5), ...(parts.length > 5 ? [`and ${parts.length - 5} more`] : [])].join("; ");
}

const titleOf = (step: Step): string => `${formatTitle(step)}${step.location ? ` (${step.location})` : ""}`;

/** The object of a step. One whose name is made from a secret has another id once that is masked, and is not named. */
function subjectOf({ key, step, uid }: Found): Subject | undefined {
  const { apiVersion, kind, namespace, name } = step;
  return step.id === key ? { apiVersion, kind, namespace, name, uid } : undefined;
}

export const repairedNotice = ({ step, ...found }: Found): Notice => ({
  object: subjectOf({ step, ...found }),
  type: "Normal",
  reason: "Repaired",
  message: `${titleOf(step)} is as it was deployed again: ${describeDrift({ ...step, additions: [] })}.`,
});

/** @param why what keeps the object from being repaired */
export function driftNotice(
  finding: Finding,
  reason: "Drifted" | "NotRepaired" | "BackingOff" | "RepairFailed",
  why: string,
): Notice {
  const { step } = finding;
  const drift = describeDrift(step);
  return {
    type: "Warning",
    reason,
    object: subjectOf(finding),
    message: `${titleOf(step)} ${drift ? `has drifted: ${drift}` : "can't be checked"}. ${why}`,
  };
}

export const skipNotice = ({ reason, message }: Skip): Notice => ({
  type: reason === "locked" || reason === "suspended" ? "Normal" : "Warning",
  reason: "LeftAlone",
  message,
});
