import { type IncomingHttpHeaders, STATUS_CODES } from "node:http";
import { parseJson } from "@keelson/data";
import { ApiError, ConnectionError, GatewayError, type StatusCause } from "../errors";

export const NOT_THE_SERVER =
  "That is not how a Kubernetes API server answers. Check the kubeconfig, and any gateway or proxy in between.";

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
  details?: { kind?: string; name?: string; causes?: Partial<StatusCause>[]; retryAfterSeconds?: number };
}

/** The body of a successful answer. A login page has the status 200 too, so the body must be what was asked for. */
export function parseBody(answer: Answer, server: string, isExpected?: (body: unknown) => boolean): unknown {
  const body = parse(answer, server);
  if (isExpected ? isExpected(body) : !answer.headers["content-type"]?.includes("html")) return body;
  throw gatewayError(answer, server);
}

function parse({ headers, text }: Answer, server: string): unknown {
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
  const { kind, name } = status.details ?? {};
  const wait = seconds === undefined ? undefined : seconds * 1000;
  return new ApiError(code, status.reason ?? "", message, causes, wait, { kind, name });
}

/** The Retry-After header, in seconds. */
function parseRetryAfter({ headers }: Answer): number | undefined {
  const header = headers["retry-after"] ?? "";
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return seconds >= 0 ? seconds : undefined;
}

function gatewayError(answer: Answer, server: string): GatewayError {
  const { status, text, headers } = answer;
  // JSON may be an object that was not asked for, such as a Secret.
  const excerpt = (headers["content-type"]?.includes("json") && status < 300 ? "" : text)
    .slice(0, 2000)
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 200);
  const said = `${server} answered ${status} ${STATUS_CODES[status] ?? ""}${excerpt && `: ${excerpt}`}`;
  const seconds = parseRetryAfter(answer);
  return new GatewayError(
    status,
    status === 429 || status >= 500 ? said : `${said}\n${NOT_THE_SERVER}`,
    seconds && seconds * 1000,
  );
}

export function toApiError(answer: Answer, server: string): ApiError | GatewayError {
  try {
    const body = JSON.parse(answer.text) as Status & { kind?: string };
    if (body.kind === "Status") return errorOfStatus(body, answer.status, parseRetryAfter(answer));
  } catch {
    // Load balancers and proxies answer in text or HTML.
  }
  return gatewayError(answer, server);
}

/** The texts of `Warning: 299 - "text"` headers, which Node joins with commas. */
export function parseWarnings({ headers }: Answer): string[] {
  if (!headers.warning) return [];
  const matches = Buffer.from(headers.warning, "latin1")
    .toString()
    .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...matches].map(([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}
