import type { Cluster } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import type { Command } from "commander";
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

/** Adds `--from-cluster`, and the flags that imply it. */
export function addClusterFlags(command: Command, purpose: string): Command {
  return command
    .option("--from-cluster", purpose)
    .option("--kubeconfig <file>", "the kubeconfig to use; implies --from-cluster")
    .option("--context <name>", "the kubeconfig context to use; implies --from-cluster")
    .option("--sandbox", "use the local sandbox, and start it if need be; implies --from-cluster");
}

/** Whether the flags ask for a cluster. */
export function wantsCluster({ fromCluster, kubeconfig, context, sandbox }: ClusterFlags): boolean {
  return fromCluster === true || sandbox === true || kubeconfig !== undefined || context !== undefined;
}

async function sandboxKubeconfig({ kubeconfig, context }: ClusterFlags, terminal: Terminal): Promise<string> {
  if (kubeconfig !== undefined || context !== undefined) {
    throw new KeelsonError("--sandbox is a cluster of its own. Leave out --kubeconfig and --context.");
  }
  const { ensureSandbox } = await import("@keelson/sandbox");
  return (await ensureSandbox({ onProgress: (text) => terminal.err(text) })).kubeconfig;
}

/** Connects for the length of one action. */
export async function withCluster<T>(
  flags: ClusterFlags,
  terminal: Terminal,
  action: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { connect, ApiError, ConnectionError, KubeconfigError } = await import("@keelson/cluster");
  const kubeconfig = flags.sandbox ? await sandboxKubeconfig(flags, terminal) : flags.kubeconfig;
  let cluster: Cluster | undefined;
  try {
    cluster = await connect({ kubeconfig, context: flags.context, retryWindow: 5_000 });
    return await action(cluster);
  } catch (error) {
    const isExpected =
      error instanceof ApiError || error instanceof ConnectionError || error instanceof KubeconfigError;
    throw isExpected ? new KeelsonError(error.message, { cause: error }) : error;
  } finally {
    cluster?.close();
  }
}
