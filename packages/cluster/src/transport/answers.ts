import { type IncomingHttpHeaders, STATUS_CODES } from "node:http";
import { ApiError, ConnectionError, type StatusCause } from "../errors";
import { parseJson } from "../json";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** The server's account of a failure. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { causes?: Partial<StatusCause>[]; retryAfterSeconds?: number };
}

export function bodyOf({ headers, text }: Answer, server: string): unknown {
  if (!text || !headers["content-type"]?.includes("json")) return text;
  try {
    return parseJson(text);
  } catch {
    throw new ConnectionError(`The answer from ${server} is not valid JSON.`, "EBADMSG");
  }
}

export function errorOfStatus(status: Status, code = status.code ?? 500, retryAfter?: number): ApiError {
  const causes = (status.details?.causes ?? []).map((cause) => ({ ...cause, message: cause.message ?? "" }));
  const seconds = retryAfter ?? status.details?.retryAfterSeconds;
  const message = status.message ?? STATUS_CODES[code] ?? `HTTP ${code}`;
  return new ApiError(code, status.reason ?? "", message, causes, seconds === undefined ? undefined : seconds * 1000);
}

export function errorOf({ status, headers, text }: Answer, server: string): ApiError {
  const header = headers["retry-after"] ?? "";
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  const retryAfter = seconds >= 0 ? seconds : undefined;
  try {
    const body = JSON.parse(text) as Status & { kind?: string };
    if (body.kind === "Status") return errorOfStatus(body, status, retryAfter);
  } catch {
    // Load balancers and proxies answer in text or HTML.
  }
  const excerpt = text
    .slice(0, 2000)
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 200);
  const message = `${server} answered ${status} ${STATUS_CODES[status] ?? ""}${excerpt && `: ${excerpt}`}`;
  return errorOfStatus({ message, reason: status >= 500 ? "GatewayError" : "" }, status, retryAfter);
}

/** The texts of `Warning: 299 - "text"` headers, which Node joins with commas. */
export function warningsOf({ headers }: Answer): string[] {
  if (!headers.warning) return [];
  const matches = Buffer.from(headers.warning, "latin1")
    .toString()
    .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...matches].map(([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}
