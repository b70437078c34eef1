import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@keelson/cluster";
import { createIdentity } from "../packages/sandbox/src/certificate";
import { editKubeconfig } from "./scratch";

export interface ProxiedRequest {
  method: string;
  /** Path and query. A rule may change it, or the headers, before they are forwarded. */
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  watch: boolean;
  /** The real server's answer, once there is one. */
  status?: number;
}

/**
 * What to do with a request:
 * - nothing or `"pass"`: forward it
 * - `"drop"`: cut the connection without forwarding
 * - `"lose"`: forward it, and cut the connection in place of the answer
 * - `"stall"`: never answer
 * - `{ status }`: answer with that failure, or with `body` if given
 * - `{ delay, cutAfter, stallAfter }`: forward it late; cut or freeze the answer so many milliseconds after it began
 */
export type Verdict =
  | void
  | "pass"
  | "drop"
  | "lose"
  | "stall"
  | { status: number; message?: string; reason?: string; headers?: Record<string, string>; body?: unknown }
  | { delay?: number; cutAfter?: number; stallAfter?: number };

export type Rule = (request: ProxiedRequest) => Verdict | Promise<Verdict>;

export interface Proxy {
  /** The path of a kubeconfig that leads through the proxy. */
  kubeconfig: string;
  requests: ProxiedRequest[];
  /** Cuts the watches that are open now. */
  cutWatches(): void;
  /** Makes the watches that are open now fall silent. */
  stallWatches(): void;
  close(): Promise<void>;
}

/** Starts a loopback proxy in front of the kubeconfig's server, which treats each request as the rule says. */
export async function startProxy(kubeconfig: string, rule: Rule = () => {}): Promise<Proxy> {
  const real = await connect({ kubeconfig });
  const { clusters, users } = JSON.parse(real.kubeconfigText());
  const pem = (data?: string) => data && Buffer.from(data, "base64");
  const agent = new https.Agent({
    keepAlive: true,
    ca: pem(clusters[0].cluster["certificate-authority-data"]),
    cert: pem(users[0].user["client-certificate-data"]),
    key: pem(users[0].user["client-key-data"]),
    rejectUnauthorized: !clusters[0].cluster["insecure-skip-tls-verify"],
  });
  const requests: ProxiedRequest[] = [];
  const watches = new Set<{ cut(): void; stall(): void }>();

  async function handle(incoming: IncomingMessage, response: ServerResponse) {
    const cut = () => void response.destroy();
    const body = await buffer(incoming).catch(cut);
    if (!body) return;
    const { method = "GET", url = "/" } = incoming;
    const { host: _host, ...headers } = incoming.headers;
    const request: ProxiedRequest = {
      method,
      url,
      headers,
      body: body.toString(),
      watch: /[?&]watch=(true|1)/.test(url),
    };
    requests.push(request);
    const verdict = (await rule(request)) || "pass";
    if (verdict === "drop") return cut();
    if (verdict === "stall") return;
    if (typeof verdict === "object" && "status" in verdict) return answer(response, verdict);
    const { delay, cutAfter, stallAfter } = typeof verdict === "object" ? verdict : ({} as Record<string, undefined>);
    if (delay) await sleep(delay);

    const forwarded = https.request(real.target.server + request.url, { method, headers, agent }, (upstream) => {
      request.status = upstream.statusCode;
      upstream.on("error", cut);
      if (verdict === "lose") return void (request.watch ? upstream.destroy() : upstream.on("end", cut).resume());
      response.writeHead(upstream.statusCode!, upstream.headers);
      const controls = { cut, stall: () => void upstream.unpipe(response).resume() };
      if (request.watch) {
        response.flushHeaders();
        watches.add(controls);
        response.on("close", () => watches.delete(controls) && upstream.destroy());
      }
      upstream.pipe(response);
      if (cutAfter !== undefined) setTimeout(cut, cutAfter).unref();
      if (stallAfter !== undefined) setTimeout(controls.stall, stallAfter).unref();
    });
    forwarded.on("error", cut).end(body);
  }

  const identity = createIdentity();
  const server = https.createServer({ ...identity, keepAliveTimeout: 0 }, handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    kubeconfig: editKubeconfig(real, ({ cluster }) => {
      cluster.server = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
      cluster["certificate-authority-data"] = Buffer.from(identity.cert).toString("base64");
      delete cluster["tls-server-name"];
    }),
    requests,
    cutWatches: () => watches.forEach((watch) => watch.cut()),
    stallWatches: () => watches.forEach((watch) => watch.stall()),
    async close() {
      server.close();
      server.closeAllConnections();
      agent.destroy();
    },
  };
}

function answer(
  response: ServerResponse,
  { status, message, reason, headers, body }: Extract<Verdict, { status: number }>,
) {
  const text = STATUS_CODES[status] ?? "";
  const failure = {
    ...{ apiVersion: "v1", kind: "Status", status: "Failure", code: status },
    reason: reason ?? (status === 500 ? "InternalError" : text.replaceAll(" ", "")),
    message: message ?? (status === 500 ? "etcdserver: request timed out" : text),
  };
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body ?? failure));
}
