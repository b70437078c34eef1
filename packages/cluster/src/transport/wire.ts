import http from "node:http";
import https from "node:https";
import { performance } from "node:perf_hooks";
import type { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import { createGunzip } from "node:zlib";
import { bareHost, isLoopback } from "@keelson/http";
import { ConnectionError, firstLine } from "../errors";
import type { Environment } from "../kubeconfig/load";
import type { Credential } from "../kubeconfig/credential";
import { impersonationHeaders } from "../kubeconfig/credentials";
import type { Profile } from "../kubeconfig/profile";
import { onAbort } from "./abort";
import { createAgent, tlsOptions } from "./agent";
import type { Answer } from "./answers";
import type { Multiplexer, OpenRequest } from "./multiplexer";
import { isRedirect, redirectTarget } from "./redirect";

export interface Exchange {
  method: string;
  url: string;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  signal?: AbortSignal | undefined;
  stallTimeout: number;
  /** Receives a successful answer piece by piece, in place of `Answer.text`. */
  onText?: (text: string) => void;
  /** Set if a stream may share its connection with others. */
  multiplexed?: boolean | undefined;
}

/** How long a server that has never answered may stay silent. */
const FIRST_CONTACT = 8_000;
/** An exchange that may be silent for longer is looked at seldom, since thousands of them may be open. */
const LONG_SILENCE = 120_000;

const HEADERS = { accept: "application/json, */*", "user-agent": "keelson" };

const EXPLANATIONS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused. Is the cluster running?",
  ECONNRESET: "the connection was cut.",
  ENOTFOUND: "the host name is unknown. Check the kubeconfig, and your VPN if you use one.",
  EPROTO: "the TLS handshake failed. Is that an https port?",
};

/** Single HTTP exchanges with the server, over pooled connections. */
export class Wire {
  /** Whether the server has ever answered. */
  answered = false;
  private readonly pools = new Map<string | undefined, Promise<http.Agent>>();
  private readonly multiplexers = new Map<string | undefined, Multiplexer>();
  private readonly headers: http.OutgoingHttpHeaders;
  private readonly endpoint: { host: string; port: string; prefix: string; compress: boolean };

  constructor(
    private readonly profile: Profile,
    private readonly proxy: URL | undefined,
    closed: AbortSignal,
    private readonly env: Environment,
  ) {
    const { url, user, cluster } = profile;
    this.headers = { ...HEADERS, ...impersonationHeaders(user) };
    // The server compresses only answers over 128 KB, which pays on a network and costs time on loopback.
    const compress = !cluster["disable-compression"] && (proxy !== undefined || !isLoopback(url));
    this.endpoint = { host: bareHost(url), port: url.port, prefix: url.pathname.replace(/\/+$/, ""), compress };
    onAbort(closed, () => this.multiplexers.forEach((multiplexer) => multiplexer.close()));
    onAbort(closed, () =>
      this.pools.forEach((pool) =>
        pool.then(
          (agent) => agent.destroy(),
          () => {},
        ),
      ),
    );
  }

  /**
   * @param closed aborted when the connection that sends the request closes, which may be one of several
   * @param as the user to impersonate
   */
  async send(exchange: Exchange, credential: Credential, closed: AbortSignal, as?: string): Promise<Answer> {
    // A connection is bound to the client certificate that opened it, and plugins rotate those.
    let pool = this.pools.get(credential.cert);
    if (!pool) this.pools.set(credential.cert, (pool = createAgent(this.profile, credential, this.proxy, this.env)));
    const agent = await pool;
    const headers: http.OutgoingHttpHeaders = {
      ...(as ? { ...HEADERS, ...impersonationHeaders({ as }) } : this.headers),
      ...exchange.headers,
    };
    if (credential.authorization) headers.authorization = credential.authorization;
    const multiplexer = exchange.multiplexed ? await this.multiplexerFor(credential) : undefined;
    for (let path = this.endpoint.prefix + exchange.url, redirects = 0; ; redirects++) {
      closed.throwIfAborted();
      exchange.signal?.throwIfAborted();
      const request =
        (multiplexer && (await multiplexer.open(path, headers))) ?? this.open(exchange, path, headers, agent);
      const answer = await this.exchange(request, exchange, closed);
      if (!isRedirect(answer)) return answer;
      const target = redirectTarget(answer, new URL(this.profile.url.origin + path), exchange.method, redirects);
      path = target.pathname + target.search;
    }
  }

  async socketOptions(credential: Credential): Promise<{ agent: http.Agent; headers: http.OutgoingHttpHeaders }> {
    const { authorization } = credential;
    return {
      agent: await createAgent(this.profile, credential, this.proxy, this.env),
      headers: { ...this.headers, ...(authorization && { authorization }) },
    };
  }

  /** Resolves to undefined where the way to the server allows no HTTP/2. */
  private async multiplexerFor(credential: Credential): Promise<Multiplexer | undefined> {
    const { profile, endpoint, multiplexers } = this;
    if (this.proxy || profile.url.protocol !== "https:") return undefined;
    const { Multiplexer } = await import("./multiplexer");
    const options = (): ConnectionOptions => ({
      ...tlsOptions(profile, credential, this.env),
      host: endpoint.host,
      port: Number(endpoint.port) || 443,
    });
    if (!multiplexers.has(credential.cert)) multiplexers.set(credential.cert, new Multiplexer(profile.url, options()));
    return multiplexers.get(credential.cert);
  }

  private open(exchange: Exchange, path: string, headers: http.OutgoingHttpHeaders, agent: http.Agent): OpenRequest {
    const { host, port, compress } = this.endpoint;
    const { method, body } = exchange;
    if (compress && !exchange.onText) headers["accept-encoding"] = "gzip";
    if (body !== undefined) headers["content-length"] = Buffer.byteLength(body);
    const protocol = this.profile.url.protocol === "https:" ? https : http;
    return protocol.request({ agent, host, port, method, path, headers });
  }

  private exchange(
    request: OpenRequest,
    { signal, stallTimeout, body, onText }: Exchange,
    closed: AbortSignal,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const finish = (): void => {
        clearInterval(timer);
        for (const unsubscribe of subscriptions) unsubscribe();
      };
      const abandon = (reason: unknown): void => {
        finish();
        reject(reason);
        request.destroy();
      };
      const fail = (error: NodeJS.ErrnoException): void =>
        abandon(this.failure(EXPLANATIONS[error.code ?? ""] ?? `${firstLine(error)}.`, error.code));
      // A tick counts in full only if this process was idle for half of it: its being busy is not the server's fault.
      const tick =
        stallTimeout > LONG_SILENCE && stallTimeout < Infinity ? stallTimeout / 20 : Math.min(stallTimeout, 1_000);
      let silence = 0;
      let { idleTime } = performance.nodeTiming;
      const timer = setInterval(() => {
        silence += Math.min(tick, 2 * (performance.nodeTiming.idleTime - idleTime));
        ({ idleTime } = performance.nodeTiming);
        const limit = this.answered ? stallTimeout : Math.min(stallTimeout, FIRST_CONTACT);
        if (silence >= limit) abandon(this.failure(`no answer in ${limit / 1000} s.`, "ETIMEDOUT"));
      }, tick);
      const subscriptions = [
        onAbort(signal, () => abandon(signal?.reason)),
        onAbort(closed, () => abandon(closed.reason)),
      ];

      request.on("error", fail).on("response", (response: http.IncomingMessage) => {
        const { statusCode: status = 0, headers } = response;
        // Any other answer may come from a load balancer with nothing behind it, or from another web server.
        if (status === 429 || status === 503 || headers["content-type"]?.includes("json")) this.answered = true;
        response.on("error", fail);
        const stream: Readable =
          headers["content-encoding"] === "gzip" ? response.pipe(createGunzip()).on("error", fail) : response;
        const chunks: Buffer[] = [];
        const consume = onText && status === 200 ? onText : undefined;
        if (consume) stream.setEncoding("utf8");
        stream.on("data", (chunk: Buffer & string) => {
          silence = 0;
          timer.refresh();
          try {
            if (consume) consume(chunk);
            else chunks.push(chunk);
          } catch (error) {
            abandon(error);
          }
        });
        stream.on("end", () => {
          finish();
          resolve({ status, headers, text: Buffer.concat(chunks).toString() });
        });
      });
      // The connection may have closed while the request was being opened.
      if (closed.aborted) return abandon(closed.reason);
      // With a string for a body, Node would encode the bytes of the headers a second time.
      request.end(body === undefined ? undefined : Buffer.from(body));
    });
  }

  private failure(problem: string, code: string | undefined): ConnectionError {
    const { server, context } = this.profile.target;
    const route = this.proxy ? ` through the proxy ${this.proxy.host}` : "";
    return new ConnectionError(`Can't reach ${server} (context "${context}")${route}: ${problem}`, code);
  }
}
