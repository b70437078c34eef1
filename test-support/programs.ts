import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { cached, findIn } from "../packages/sandbox/src/programs/cache";
import { findConda, installFromConda } from "../packages/sandbox/src/programs/conda";
import { DEFAULT_VERSION } from "../packages/sandbox/src/programs/locate";
import { scratchDirectory, testKubeconfig } from "./scratch";

const PACKAGES = {
  kubectl: `kubernetes-client==${DEFAULT_VERSION}`,
  helm: "kubernetes-helm",
  kustomize: "kustomize",
  actionlint: "actionlint",
  sops: "go-sops",
  age: "age",
  crane: "crane",
};
type Tool = keyof typeof PACKAGES;

async function install(folder: string, name: Tool, condaPackage: string): Promise<string> {
  const setting = { env: process.env, onProgress: (text: string) => void process.stderr.write(`${text}\n`) };
  const bin = await cached(folder, [name], setting, async (prefix) => {
    const conda = findConda(process.env);
    if (!conda) throw new Error(`The tests need ${condaPackage}, and micromamba to install it.`);
    await installFromConda(conda, [condaPackage], prefix, setting);
  });
  return join(bin, name);
}

/** Installs a tool from conda-forge into the per-user cache, unless it is on the PATH. Resolves to its path. */
export async function provideProgram(name: Tool): Promise<string> {
  return findIn(process.env.PATH, name) ?? install(name, name, PACKAGES[name]);
}

/** Puts one major version of helm first on this test file's PATH. */
export async function useHelm(major: number): Promise<void> {
  const helm = await install(`helm-${major}`, "helm", `kubernetes-helm=${major}`);
  process.env.PATH = dirname(helm) + delimiter + process.env.PATH;
}

/** The path of a tool. Jest's global set-up has put all three on the PATH. */
export function programPath(name: Tool): string {
  const path = findIn(process.env.PATH, name);
  if (!path) throw new Error(`${name} is not on the PATH. Run the tests through jest.config.ts, which installs it.`);
  return path;
}

let kubectlCache: string | undefined;

/** Runs kubectl on the test cluster. Resolves to its output, and rejects with its complaint if it fails. */
export function kubectl(args: string[], options: { input?: string; kubeconfig?: string } = {}): Promise<string> {
  kubectlCache ??= scratchDirectory();
  const env = { ...process.env, KUBECONFIG: options.kubeconfig ?? testKubeconfig(), KUBECACHEDIR: kubectlCache };
  return new Promise((resolve, reject) => {
    const child = execFile(programPath("kubectl"), args, { env, maxBuffer: 1 << 28 }, (error, stdout, stderr) =>
      error ? reject(new Error(`kubectl ${args.join(" ")}: ${stderr || error.message}`)) : resolve(stdout),
    );
    // kubectl may exit without reading its input.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}
