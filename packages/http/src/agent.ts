import http from "node:http";
import https from "node:https";
import type { Environment } from "./proxy";
import { systemRoots } from "./system-roots";

/** An agent that reaches a server directly, or through a tunnel of a proxy. */
export async function agentFor(
  server: URL,
  proxy: URL | undefined,
  options: https.AgentOptions,
  env: Environment,
): Promise<http.Agent> {
  const secure = server.protocol === "https:";
  if (!proxy) return secure ? new https.Agent(options) : new http.Agent(options);
  if (proxy.protocol.startsWith("socks")) {
    const { SocksProxyAgent } = await import("socks-proxy-agent");
    // kubectl leaves name resolution to the proxy, which this library does only for socks5h.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), options);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import("hpagent");
  const proxyRequestOptions = proxy.protocol === "https:" ? { ca: systemRoots(env) } : {};
  return new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, proxy: proxy.href, proxyRequestOptions });
}
