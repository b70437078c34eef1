import { stat } from "node:fs/promises";
import { devNull } from "node:os";
import path from "node:path";
import { errorMessage } from "@keelson/core";
import { withoutCredentials } from "../reader/download";
import { errorAt } from "../reader/errors";
import { findProgram, notInstalled, runProgram } from "../source/programs";
import { isRemote } from "./git";
import { knowsOnlyHelm3, withHelmAdapter } from "./helm-adapter";

export type LoadRestrictor = "LoadRestrictionsRootOnly" | "LoadRestrictionsNone";

export interface BuildRequest {
  directory: string;
  enableHelm: boolean;
  loadRestrictor: LoadRestrictor;
}

export const NEEDS_HELM = "the kustomization uses helmCharts, which runs helm. Allow that with `enableHelm: true`.";

/**
 * The environment for a build, without a cluster. A chart must render alike for everyone, so helm may not take its
 * namespace from the user's context.
 */
function withoutCluster(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^HELM_(KUBE|NAMESPACE$)/.test(name));
  return { ...Object.fromEntries(inherited), KUBECONFIG: devNull };
}

/** Kustomize's complaint, in terms of our arguments where one of them decides. */
function explain(complaint: string, { directory, loadRestrictor }: BuildRequest): string {
  if (complaint.includes("must specify --enable-helm")) {
    return NEEDS_HELM;
  }
  if (complaint.includes("unable to run: 'helm version")) {
    const { message } = notInstalled("helm", "kubernetes-helm", "https://helm.sh/docs/intro/install/");
    return `the kustomization uses helmCharts. ${message}`;
  }
  if (knowsOnlyHelm3(complaint)) return "this kustomize can't run Helm 4. Install kustomize 5.8.1 or later, or Helm 3.";
  const [, file, folder] = /security; file '(.*?)' is not in or below '(.*?)'/.exec(complaint) ?? [];
  if (!file) return complaint;
  const remedy =
    loadRestrictor === "LoadRestrictionsNone" || isRemote(directory)
      ? "Kustomize never allows that in what it fetches with git. Clone the repository, and name the folder."
      : 'Allow that with `loadRestrictor: "LoadRestrictionsNone"`.';
  return `the kustomization in ${folder} reads ${file}, which is outside its folder. ${remedy}`;
}

/**
 * What `kustomize build` prints, or else `kubectl kustomize`.
 * @param copy a folder that is built in the directory's place
 */
export async function build(
  request: BuildRequest,
  copy: string | undefined,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { directory, enableHelm, loadRestrictor } = request;
  if (!isRemote(directory) && !(await stat(directory).catch(() => undefined))?.isDirectory()) {
    throw errorAt(directory, undefined, `there is no such folder. Paths are relative to ${process.cwd()}.`);
  }
  const kustomize = findProgram("kustomize");
  const program = kustomize ?? findProgram("kubectl");
  if (!program) throw notInstalled("kustomize", "kustomize", "https://kustomize.io");
  const helm = enableHelm ? findProgram("helm") : undefined;

  const run = (helmCommand = "helm"): Promise<string> => {
    const flags = [
      `--load-restrictor=${loadRestrictor}`,
      ...(enableHelm ? ["--enable-helm", `--helm-command=${helmCommand}`] : []),
    ];
    const target = copy ?? (isRemote(directory) ? directory : path.resolve(directory));
    return runProgram(program, [kustomize ? "build" : "kustomize", ...flags, "--", target], {
      env: withoutCluster(),
      signal,
    });
  };
  try {
    return await run(helm).catch((error: unknown) => {
      if (helm && process.platform !== "win32" && knowsOnlyHelm3(errorMessage(error)))
        return withHelmAdapter(helm, run);
      throw error;
    });
  } catch (error) {
    if (signal?.aborted) throw error;
    const complaint = errorMessage(error).replace(/\/\/[^/\s]*@/g, "//");
    throw errorAt(withoutCredentials(directory), undefined, explain(complaint, request));
  }
}
