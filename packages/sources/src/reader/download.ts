import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { errorAt } from "./errors";

const attempts = 3;
const timeout = 120_000;

export function isUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

/** A URL as it may be shown: passwords and signed query strings stay out of errors and the inventory. */
export function withoutCredentials(location: string): string {
  return /^[a-z+:]+:\/\//i.test(location) ? location.replace(/\/\/[^/]*@/, "//").replace(/\?.*/s, "") : location;
}

export const shortDigest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** A URL as a lock file may hold it. Its query may be a token, and may also be all that tells it from another. */
export function sourceName(location: string): string {
  const query = isUrl(location) ? /\?.*/s.exec(location)?.[0] : undefined;
  return withoutCredentials(location) + (query ? `?${shortDigest(query)}` : "");
}

/** The body of a URL. A server's passing failure is retried. */
export async function download(location: string, signal?: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const { get } = await import("@keelson/http");
  for (let attempt = 1; ; attempt++) {
    const deadline = AbortSignal.timeout(timeout);
    const response = await get(location, signal ? AbortSignal.any([signal, deadline]) : deadline);
    if (response.status < 300) return response.body;
    response.body.destroy();
    if (attempt === attempts || (response.status < 500 && response.status !== 429)) {
      throw errorAt(
        withoutCredentials(location),
        undefined,
        `the server answered ${response.status} ${response.statusText}.`,
      );
    }
    await sleep(250 * attempt, undefined, { signal });
  }
}
