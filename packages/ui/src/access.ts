import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** A refusal, with the status that goes with it. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const SECURITY_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  // The address holds the token.
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
export const isSameSecret = (given: string | null | undefined, secret: string): boolean =>
  timingSafeEqual(digest(given ?? ""), digest(secret));

/** Another host name is one that someone has pointed at loopback. Another port may be the near end of an SSH tunnel. */
export function checkRequest({ method, headers: { host = "", origin } }: IncomingMessage): void {
  // Another name is one that someone has pointed at loopback. Another port is the near end of an SSH tunnel.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host)) throw new HttpError(403, "Use the address that was printed.");
  if (origin !== undefined && origin !== `http://${host}`) throw new HttpError(403, "Other sites have no access.");
  if (method !== "GET" && method !== "HEAD") throw new HttpError(405, "This site is read-only.");
}

export function checkToken({ headers }: IncomingMessage, query: URLSearchParams, token: string): void {
  if (!isSameSecret(headers.authorization?.replace(/^Bearer /, "") ?? query.get("token"), token))
    throw new HttpError(
      401,
      "The token is missing, or from an earlier start. Open the address that keelson ui has printed.",
    );
}
