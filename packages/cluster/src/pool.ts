import { CachedDiscovery } from "./discovery";
import { loadKubeconfig } from "./kubeconfig/load";
import { type Profile, selectProfile } from "./kubeconfig/profile";
import { Transport } from "./transport/transport";
import type { ConnectOptions } from "./types";

/** The way to one server as one user. */
export interface Route {
  profile: Profile;
  transport: Transport;
  discovery: CachedDiscovery;
}

export function openRoute(options: ConnectOptions): Route {
  const profile = selectProfile(loadKubeconfig(options.kubeconfig, options.env ?? process.env), options);
  const transport = new Transport(profile, options);
  return { profile, transport, discovery: new CachedDiscovery(transport) };
}

/**
 * Lets the connections to one server share their sockets, their credentials, their limit and discovery. Each connection
 * keeps its own signal, listeners and watches. Idle sockets don't keep the process alive.
 */
export class ConnectionPool {
  private readonly routes = new Map<string, Route>();

  route(options: ConnectOptions): Route {
    const { kubeconfig, context, cluster, contextOrCluster, concurrency, retryWindow, env } = options;
    const choice = { kubeconfig, context, cluster, contextOrCluster };
    const key = JSON.stringify(choice);
    const shared = this.routes.get(key) ?? openRoute({ ...choice, concurrency, retryWindow, env });
    this.routes.set(key, shared);
    return { ...shared, transport: new Transport(shared.profile, options, shared.transport.channel) };
  }
}
