import type { Cluster } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import { chooseCluster } from "../../../../runner/src/cluster";
import type { Terminal } from "../../terminal";

/** The flags that choose a cluster. */
export interface ClusterFlags {
  fromCluster?: boolean;
  kubeconfig?: string;
  context?: string;
  sandbox?: boolean;
}

/** Where a cluster lists its CRDs. */
export const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Whether the flags ask for a cluster. */
export function wantsCluster({ fromCluster, kubeconfig, context, sandbox }: ClusterFlags): boolean {
  return fromCluster === true || sandbox === true || kubeconfig !== undefined || context !== undefined;
}

/** Connects for the length of one action. */
export async function withCluster<T>(
  flags: ClusterFlags,
  terminal: Terminal,
  action: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { connect, ApiError, ConnectionError, GatewayError, KubeconfigError } = await import("@keelson/cluster");
  const chosen = await chooseCluster(flags, terminal.err);
  let cluster: Cluster | undefined;
  try {
    cluster = await connect({ ...chosen, retryWindow: 5_000 });
    return await action(cluster);
  } catch (error) {
    const isExpected = [ApiError, ConnectionError, GatewayError, KubeconfigError].some((type) => error instanceof type);
    throw isExpected ? new KeelsonError((error as Error).message, { cause: error }) : error;
  } finally {
    cluster?.close();
  }
}
