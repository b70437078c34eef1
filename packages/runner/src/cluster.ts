import { KeelsonError } from "@keelson/core";
import type { StackFile } from "@keelson/program";
import type { Flags } from "./flags";

export type ClusterChoice = { kubeconfig?: string | undefined; context?: string | undefined };

/** Which cluster the flags and the stack's file choose. With `--sandbox`, the sandbox is started if need be. */
export async function chooseCluster(
  { kubeconfig, context, sandbox }: Pick<Flags, "kubeconfig" | "context" | "sandbox">,
  notice: (text: string) => void,
  file?: Pick<StackFile, "name" | "context">,
): Promise<ClusterChoice> {
  if (file?.context && (sandbox || (context && context !== file.context)))
    notice(
      `note: ${file.name} pins the context "${file.context}", but ${sandbox ? "--sandbox" : "--context"} comes first.`,
    );
  if (!sandbox) return { kubeconfig, context: context ?? file?.context };
  if (kubeconfig !== undefined || context !== undefined) {
    throw new KeelsonError("--sandbox is a cluster of its own. Leave out --kubeconfig and --context.");
  }
  const { ensureSandbox } = await import("@keelson/sandbox");
  return { kubeconfig: (await ensureSandbox({ onProgress: notice })).kubeconfig };
}
