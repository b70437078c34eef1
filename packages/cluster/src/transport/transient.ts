import { ApiError, ConnectionError, GatewayError } from "../errors";

// The server reports schema errors as 500, and their text echoes the user's values, so they are ruled out first.
const LASTING = /failed to create typed|failed to convert|request is too large|space exceeded|denied the request/;
const PASSING = new RegExp(
  [
    "etcdserver: ",
    "failed calling webhook",
    "conversion webhook for .* failed",
    "rpc error: code = (Unavailable|DeadlineExceeded|Canceled)",
    "context (deadline exceeded|canceled)",
    "connection (refused|reset)",
    "quota evaluation timed out",
    "is shutting down",
  ].join("|"),
);
const BAD_CERTIFICATE = /CERT|UNABLE_TO_VERIFY|INVALID_CA|UNKNOWN_CA/;

/**
 * Whether an error is a 500 of unknown cause. Such an error gets a few more attempts, but not the whole retry window.
 */
export function isUnexplained(error: unknown): boolean {
  return error instanceof ApiError && error.status === 500 && !LASTING.test(error.message) && !isTransient(error);
}

/** Whether the API server was not heard from: at most, a proxy in front of it was. */
export function isSilence(error: unknown): boolean {
  return error instanceof GatewayError ? error.status >= 500 : !(error instanceof ApiError) && isTransient(error);
}

/**
 * Whether a gateway itself has refused the request, as with its own 403 or 404. That may be a passing fault or a fixed
 * rule.
 */
export function isGatewayRefusal(error: unknown): boolean {
  return error instanceof GatewayError && error.status < 500 && ![408, 429].includes(error.status);
}

/** Whether the same request may well succeed a moment later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ConnectionError) return !BAD_CERTIFICATE.test(error.code) && error.code !== "ECLOSED";
  if (error instanceof GatewayError) return error.status !== 413;
  if (!(error instanceof ApiError)) return false;
  if ([408, 429, 502, 503, 504].includes(error.status)) return true;
  if (error.status !== 500 || LASTING.test(error.message)) return false;
  return ["ServerTimeout", "Timeout"].includes(error.reason) || PASSING.test(error.message);
}
