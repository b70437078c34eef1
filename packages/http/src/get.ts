import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { type Readable, pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { agentFor } from "./agent";
import { type Environment, proxyFor } from "./proxy";
import { systemRoots } from "./system-roots";

const MAX_REDIRECTS = 20;

export interface Answer {
  status: number;
  statusText: string;
  /** The size of the body as it is sent, or 0 if the server doesn't say. */
  length: number;
  body: Readable;
}

const basicLogin = ({ username, password }: URL): string =>
  `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64")}`;

async function send(
  url: URL,
  given: http.OutgoingHttpHeaders,
  signal: AbortSignal,
  env: Environment,
): Promise<http.IncomingMessage> {
  const proxy = proxyFor(url, undefined, env);
  const path = url.pathname + url.search;
  // A proxy is asked for a plain URL itself. Most allow a tunnel only to port 443.
  const isForwarded = proxy !== undefined && url.protocol === "http:" && proxy.protocol.startsWith("http");
  const peer = isForwarded ? proxy : url;
  const secure = peer.protocol === "https:";
  const agent = await agentFor(peer, isForwarded ? undefined : proxy, {}, env);
  const headers = {
    "user-agent": "keelson",
    accept: "*/*",
    host: url.host,
    ...given,
    ...(isForwarded && proxy.username && { "proxy-authorization": basicLogin(proxy) }),
  };
  const request = (secure ? https : http).get(peer.origin, {
    path: isForwarded ? url.origin + path : path,
    agent,
    headers,
    signal,
    ...(secure && { ca: systemRoots(env) }),
  });
  const [response] = (await once(request, "response")) as [http.IncomingMessage];
  // From here on, the body reports a failure.
  request.on("error", (error) => response.destroy(error));
  return response;
}

/** Gets a URL as helm and kubectl would: through the environment's proxy, and trusting the system's authorities. */
export async function get(location: string, signal: AbortSignal, env: Environment = process.env): Promise<Answer> {
  const first = new URL(location);
  for (let url = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const hasLogin = url.origin === first.origin && (first.username || first.password);
    const response = await send(url, hasLogin ? { authorization: basicLogin(first) } : {}, signal, env);
    const { statusCode: status = 0, statusMessage: statusText = "", headers } = response;
    if (![301, 302, 303, 307, 308].includes(status) || !headers.location) {
      // A bucket sends an object as it was stored, whatever the client accepts.
      const body = headers["content-encoding"] === "gzip" ? pipeline(response, createGunzip(), () => {}) : response;
      return { status, statusText, length: Number(headers["content-length"] ?? 0), body };
    }
    response.destroy();
    url = new URL(headers.location, url);
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}
