import { stringifyJson } from "@keelson/data";
import { proxyFor } from "@keelson/http";
import pRetry from "p-retry";
import { ApiError, ConnectionError, GatewayError, KubeconfigError, hasStatus } from "../errors";
import { escapeForYaml } from "../json";
import { Credentials } from "../kubeconfig/credentials";
import type { Profile } from "../kubeconfig/profile";
import { requestUrl } from "../paths";
import type { ConnectOptions, Request } from "../types";
import { abortable, onAbort, pause } from "./abort";
import { type Answer, parseBody, toApiError, parseWarnings } from "./answers";
import { Limiter } from "./limiter";
import { isGatewayRefusal, isSilence, isTransient, isUnexplained } from "./transient";
import { type Exchange, Wire } from "./wire";

/** How long a server that has never answered is tried again. It is more likely down than busy. */
const STRANGER_WINDOW = 2_000;
/** A server that has just restarted refuses valid users until its caches of roles and accounts have filled. */
const WARM_UP = 5_000;
/** The authorizer reads roles and bindings from a cache, so a grant takes effect a moment after its write. */
const GRANT_LAG = 2_000;
/** How often one request is sent again after a 500 that says nothing of its cause. */
const UNEXPLAINED_RETRIES = 4;

/** How long a gateway's own refusal is tried again. It is short, since a firewall's rule never gives way. */
const GATEWAY_WINDOW = 10_000;
const GATEWAY_RETRIES = 3;

/** The share of the retry window that a server must have been silent for, when a request gives up, to count as gone. */
const NEARLY_ALL = 0.75;

/** What several transports to one server can share. */
export interface Channel {
  credentials: Credentials;
  limiter: Limiter;
  wire: Wire;
}

/** Requests with credentials, a concurrency limit and retries. */
export class Transport {
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  readonly channel: Channel;
  private readonly retryWindow: number;
  private refusedAt = -Infinity;
  /** When a role or a binding was last written. */
  private grantedAt = -Infinity;
  /** When the first request failed since the server last answered one. */
  private silentSince: number | undefined;
  /** The `Date` header of the latest answer, and when that came by the steady clock. */
  private dated: { date: string; at: number } | undefined;

  constructor(
    private readonly profile: Profile,
    private readonly options: ConnectOptions,
    shared?: Channel,
  ) {
    const { env = process.env, concurrency = 32, retryWindow = 60_000 } = options;
    if (!(concurrency >= 1)) throw new RangeError(`The concurrency must be at least 1, not ${concurrency}.`);
    this.retryWindow = retryWindow;
    this.channel = shared ?? {
      credentials: new Credentials(profile, env),
      limiter: new Limiter(concurrency),
      wire: new Wire(profile, findProxy(profile, env), this.closed, env),
    };
  }

  async request<T>(given: Request): Promise<T> {
    const request = given.signal || !this.options.signal ? given : { ...given, signal: this.options.signal };
    const started = Date.now();
    try {
      return (await this.attempt(request)) as T;
    } catch (error) {
      // p-retry is used only after a first failure, so that the thousands of requests that succeed don't pay for it.
      return (await this.retry(request, error as Error, started)) as T;
    }
  }

  /** Sends a request whose answer is a stream, once and outside the limit. */
  async stream(exchange: Exchange): Promise<void> {
    await this.authenticated({ ...exchange, multiplexed: this.options.multiplexWatches });
  }

  async socketOptions(): ReturnType<Wire["socketOptions"]> {
    return this.channel.wire.socketOptions(await this.channel.credentials.current());
  }

  serverTime(): number {
    const time = this.dated ? Date.parse(this.dated.date) + performance.now() - this.dated.at : NaN;
    if (Number.isNaN(time))
      throw new GatewayError(
        200,
        `The answers of ${this.profile.target.server} have no Date header, so its time is not known.`,
      );
    return Math.floor(time);
  }

  close(): void {
    this.closing.abort(new ConnectionError(`The connection to ${this.profile.target.server} was closed.`, "ECLOSED"));
  }

  private attempt(request: Request): Promise<unknown> {
    const { explainNotFound } = request;
    if (!explainNotFound) return this.send(request);
    // Explaining a 404 may send requests of its own, so it runs outside the limit.
    return this.send(request).catch(async (error: unknown) => {
      throw hasStatus(error) && error.status === 404 ? await explainNotFound(error) : error;
    });
  }

  private async send(request: Request): Promise<unknown> {
    const { method, signal, urgent, stallTimeout = urgent ? 5_000 : 35_000 } = request;
    signal?.throwIfAborted();
    if (!urgent) await this.channel.limiter.acquire(signal);
    let overloaded = false;
    try {
      const writes = method !== "GET" && !urgent && !request.query?.dryRun;
      if (writes) await this.options.beforeWrite?.();
      signal?.throwIfAborted();
      // The body is serialised only now, so that a long queue holds no copies.
      const url = requestUrl(request);
      const answer = await this.authenticated({
        method,
        url,
        signal: (writes && signal === this.options.signal && this.options.sentWriteSignal) || signal,
        stallTimeout,
        ...encode(request),
      });
      this.silentSince = undefined;
      if (writes && method !== "DELETE" && url.startsWith("/apis/rbac.authorization.k8s.io/"))
        this.grantedAt = Date.now();
      if (request.onWarning) for (const text of parseWarnings(answer)) request.onWarning(text);
      return parseBody(answer, this.profile.target.server, request.isExpected);
    } catch (error) {
      overloaded = hasStatus(error) && error.status === 429;
      this.noteFailure(error);
      throw error;
    } finally {
      if (!urgent) this.channel.limiter.release(overloaded);
    }
  }

  private noteFailure(error: unknown): void {
    if (isSilence(error)) {
      this.silentSince ??= Date.now();
      if (Date.now() - this.silentSince >= this.retryWindow) this.options.onOutage?.(error as Error);
    } else if (error instanceof ApiError) {
      this.silentSince = undefined;
    }
  }

  /**
   * Reports an outage when a request gives up on a server that has been silent for nearly the whole retry window.
   * Answers that were already on their way start the silence late, and the first request must not fail alone for that.
   */
  private noteGivingUp(error: unknown): void {
    if (!isSilence(error) || this.silentSince === undefined) return;
    if (Date.now() - this.silentSince >= this.retryWindow * NEARLY_ALL) this.options.onOutage?.(error as Error);
  }

  private async authenticated(exchange: Exchange, mayRefresh = true): Promise<Answer> {
    const current = this.channel.credentials.current();
    const credential = current instanceof Promise ? await abortable(current, exchange.signal) : current;
    const started = performance.now();
    let answer: Answer | undefined;
    try {
      answer = await this.channel.wire.send(exchange, credential, this.closed, this.options.impersonate);
    } catch (error) {
      if (this.channel.wire.answered && (error as ConnectionError).code === "ECONNREFUSED") this.refusedAt = Date.now();
      throw error;
    } finally {
      const { method, url } = exchange;
      this.options.onRequest?.({ method, url, status: answer?.status, milliseconds: performance.now() - started });
    }
    // A stream was dated when it began.
    if (answer.headers.date && !exchange.onText) this.dated = { date: answer.headers.date, at: performance.now() };
    if (answer.status < 300) return answer;
    const { server, context } = this.profile.target;
    const error = toApiError(answer, server);
    if (answer.status !== 401) throw error;
    if (mayRefresh && this.channel.credentials.refused(credential)) return this.authenticated(exchange, false);
    const message = `${server} refused the credentials of context "${context}". Log in again.`;
    throw error instanceof ApiError ? new ApiError(401, "Unauthorized", message) : new GatewayError(401, message);
  }

  private async retry(request: Request, firstError: Error, started: number): Promise<unknown> {
    const until = request.retryUntil ?? Date.now() + this.retryWindow;
    let unexplained = 0;
    let refusedSince: number | undefined;
    let refusals = 0;
    const worthRetrying = (error: Error): boolean => {
      const now = Date.now();
      // However slow the first attempt was, one stray answer of a gateway must not end a run.
      if (isGatewayRefusal(error) && isTransient(error) && until > 0 && refusals++ < GATEWAY_RETRIES) return true;
      if (now >= until) return false;
      // A busy machine can spend the whole window on a first attempt that is then dropped.
      const droppedOnce = error === firstError && (error as ConnectionError).code === "ECONNRESET";
      if (!this.channel.wire.answered && now >= started + STRANGER_WINDOW && !droppedOnce) return false;
      if (!hasStatus(error)) return isTransient(error);
      if (isGatewayRefusal(error) && now >= (refusedSince ??= now) + GATEWAY_WINDOW) return false;
      if (error instanceof ApiError && (error.status === 401 || error.status === 403))
        return now < this.refusedAt + WARM_UP || (error.status === 403 && now < this.grantedAt + GRANT_LAG);
      if (isUnexplained(error)) return unexplained < UNEXPLAINED_RETRIES;
      return isTransient(error) && now + (error.retryAfter ?? 0) < until;
    };
    request.signal?.throwIfAborted();
    if (!worthRetrying(firstError)) throw firstError;

    const stop = new AbortController();
    const subscriptions = [request.signal, this.closed].map((signal) =>
      onAbort(signal, () => stop.abort(signal?.reason)),
    );
    try {
      return await pRetry((attempt) => (attempt === 1 ? Promise.reject(firstError) : this.attempt(request)), {
        retries: Infinity,
        minTimeout: 50,
        maxTimeout: request.urgent ? 500 : 2_000,
        randomize: true,
        signal: stop.signal,
        shouldRetry: async ({ error }) => {
          if (stop.signal.aborted || !worthRetrying(error)) return false;
          if (isUnexplained(error)) unexplained++;
          request.onRetry?.(error);
          if (hasStatus(error) && error.retryAfter) await pause(error.retryAfter, stop.signal);
          return true;
        },
      });
    } catch (error) {
      if (!stop.signal.aborted && request.retryUntil === undefined) this.noteGivingUp(error);
      throw stop.signal.aborted ? stop.signal.reason : error;
    } finally {
      for (const unsubscribe of subscriptions) unsubscribe();
    }
  }
}

function findProxy({ url, cluster }: Profile, env: NodeJS.ProcessEnv): URL | undefined {
  try {
    return proxyFor(url, cluster["proxy-url"], env);
  } catch (error) {
    throw new KubeconfigError((error as Error).message);
  }
}

function encode({ body, headers: given }: Request): Pick<Exchange, "body" | "headers"> {
  const headers: Record<string, string> = {};
  for (const name in given) headers[name.toLowerCase()] = given[name]!;
  if (body === undefined) return { headers };
  const type = (headers["content-type"] ??= "application/json");
  if (typeof body === "string") return { headers, body };
  return { headers, body: type.endsWith("yaml") ? escapeForYaml(stringifyJson(body)) : stringifyJson(body) };
}
