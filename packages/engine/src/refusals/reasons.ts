import type { ApiError } from "@keelson/cluster";
import { answered } from "./answers";

/**
 * The reasons for which the API server refuses a request, by the words that it uses. A status code doesn't tell them
 * apart: admission, quotas and permissions all answer 403.
 */
const WORDINGS = {
  /** An admission webhook or a ValidatingAdmissionPolicy has said no. */
  denied: /denied (the )?request/,
  "pod-security": /violates PodSecurity/,
  "no-permission": /cannot (create|patch|update) resource|attempting to grant RBAC/,
  "webhook-down": /failed calling webhook/,
  /** A webhook is down, or takes no dry run, so the server can't judge the object. */
  "no-verdict": /failed calling webhook|does not support dry run|conversion webhook/,
  schema:
    /failed to create typed|failed to convert|cannot be handled as|strict decoding|error decoding|cannot unmarshal|illegal base64|quantities must|unable to parse quantity/,
  /** A list of an applied manifest has one key twice. */
  "repeated-key": /duplicate entries for key/,
  immutable:
    /\bimmutable\b|may not change|cannot change|can ?not be (changed|modified|updated)|may not be (changed|updated)|updates to .* are forbidden/i,
  "no-namespace": /^namespaces /,
  /** Another Service has the port or the address. */
  allocated: /already allocated/,
  "quota-exceeded": /exceeded quota/,
  /** A quota demands requests or limits that the pod doesn't state. */
  "quota-unmet": /failed quota/,
  /** A new quota has yet to count what is in use. */
  "quota-unknown": /status unknown for quota/,
  "limit-range": /usage per (Container|Pod)|ratio per (Container|Pod)|must be less than or equal to .* limit/,
  /** A container's requests or limits are invalid, perhaps only with the defaults of a LimitRange. */
  "container-resources": /\.resources\./,
  /** A StatefulSet's name is too long for the label or the host name that its controller makes of it. */
  "long-name": /(metadata\.labels|spec\.hostname): Invalid value: "[^"]*-0+": must be no more than 63/,
  "stored-version": /status\.storedVersions\[\d+\]: Invalid value/,
  "no-default-account": /service account \S+\/default:/,
  "no-named-account": /serviceaccount "(?!default")[^"]*" not found/,
  "no-priority-class": /no PriorityClass/,
  "no-runtime-class": /RuntimeClass .* not found/,
  /** The claim's storage class doesn't allow expansion. */
  "not-resizable": /can be resized/,
} satisfies Record<string, RegExp>;

export type RefusalReason = keyof typeof WORDINGS;

/** Whether an error's message gives one of these reasons. The message may quote the server's. */
export function isRefusedFor(error: unknown, ...reasons: RefusalReason[]): boolean {
  const { message } = (error ?? {}) as { message?: unknown };
  return typeof message === "string" && reasons.some((reason) => WORDINGS[reason].test(message));
}

/** The server reports an unknown field, a wrong type or a duplicate key as 500 in an apply, and as 400 in a create. */
export const isSchemaError = (error: unknown): boolean => answered(error, 500, 400) && isRefusedFor(error, "schema");

/** Whether the server can't judge an object yet, because something else is missing or down. */
export const isPremature = (error: unknown): error is ApiError =>
  answered(error, 400, 500, 503) && isRefusedFor(error, "no-verdict");

export const isMissingNamespace = (error: unknown): boolean =>
  answered(error, 404) && isRefusedFor(error, "no-namespace");
