import { BlockList, isIP } from "node:net";

export type Environment = Readonly<Record<string, string | undefined>>;

/** The URL's host, without the brackets of an IPv6 address. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(bareHost(url));
}

/** The proxy through which kubectl or helm would reach the server, if any. */
export function proxyFor(server: URL, configured: string | undefined, env: Environment): URL | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toLowerCase()];
  const source = configured ? "proxy-url" : server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = configured ?? variable(source);
  if (!proxy) return undefined;
  const exemptions = (variable("NO_PROXY") ?? "").toLowerCase().split(",");
  if (!configured && (isLoopback(server) || exemptions.some((entry) => exempts(entry.trim(), server))))
    return undefined;
  const text = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^(https?|socks5h?):\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Error(`${source} is not an http, https or socks5 URL.`);
}

function exempts(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = bareHost(server);
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits) return within(host, network, Number(bits));
  const [, name = entry, port] = isIP(entry) ? [] : (/^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  if (!name || (port && port !== (server.port || (server.protocol === "https:" ? "443" : "80")))) return false;
  if (isIP(name)) return within(host, name, isIP(name) === 4 ? 32 : 128);
  const domain = name.replace(/^\*(?=\.)/, "");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function within(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (!version || isIP(host) !== version || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const range = new BlockList();
  range.addSubnet(network, bits, family);
  return range.check(host, family);
}
