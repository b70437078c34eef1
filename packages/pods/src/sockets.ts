import type { Cluster } from "@keelson/cluster";
import { KeelsonError, errorMessage } from "@keelson/core";
import type { KubeConfig } from "@kubernetes/client-node";

/** The part of a kubeconfig that client-node's sockets use, with this connection's own credentials and proxy. */
export function asKubeConfig(cluster: Cluster): KubeConfig {
  return {
    getCurrentCluster: () => ({ server: cluster.target.server.replace(/\/+$/, "") }),
    applyToHTTPSOptions: async (options: object) => void Object.assign(options, await cluster.socketOptions()),
  } as KubeConfig;
}

/** The error for a failed socket. client-node rejects with an event that has only the status of a refusal. */
export function socketFailure(event: unknown, pod: string, subresource: string): KeelsonError {
  const message = (event as { message?: string }).message ?? errorMessage(event);
  const remedy = message.endsWith("403") ? ` This user needs get and create on pods/${subresource}.` : "";
  return new KeelsonError(`Can't reach the pod ${pod}: ${message}.${remedy}`);
}
