import { KeelsonError } from "@keelson/core";
import { findProgram, runProgram } from "../source/programs";

/** A folder of a git repository, as kustomize names one. */
export interface GitFolder {
  repository: string;
  folder: string;
  ref: string | undefined;
  submodules: boolean;
}

export const isRemote = (target: string): boolean => /^([a-z+:]+:\/\/|[\w.]+@[\w.-]+:|github\.com[/:])/i.test(target);

/** Reads a remote target as kustomize does. Returns undefined for the URL of a single file. */
export function parseGitFolder(target: string): GitFolder | undefined {
  const [location = "", query] = target.replace(/^git::/i, "").split("?");
  const parameters = new URLSearchParams(query);
  const ref = parameters.get("ref") ?? parameters.get("version") ?? undefined;
  const full = location.replace(/^github\.com[/:]/i, "https://github.com/");
  const [, host = "", rest = ""] = /^(file:\/\/|[a-z+]+:\/\/[^/]*\/|[^:]*:)(.*)$/is.exec(full) ?? [];
  const marked = /^(.*?_git\/[^/]+|.+?(?=\/\/)|.*?\.git(?=\/|$))\/*(.*)$/s.exec(rest);
  if (
    /^https?:/i.test(host) &&
    (/\.(ya?ml|json)$/i.test(rest) ? !marked : !marked && !ref && !/github\.com\/$/i.test(host))
  )
    return undefined;
  // Without a mark, the repository is the owner and the name.
  const [, name = rest, folder = ""] =
    marked ?? (/^file:/i.test(host) ? null : /^([^/]+\/[^/]+)\/*(.*)$/s.exec(rest)) ?? [];
  return { repository: host + name, folder, ref, submodules: parameters.get("submodules") !== "false" };
}

/** Checks one revision out into an empty folder, and resolves to its commit. */
export async function checkOut(
  { repository, ref = "HEAD", submodules }: GitFolder,
  cwd: string,
  signal: AbortSignal | undefined,
): Promise<string> {
  const program = findProgram("git");
  if (!program) throw new KeelsonError("The program git is not on the PATH, and a remote kustomization needs it.");
  // A git hook that runs Keelson names its own repository in these.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0" };
  // The files must have the same digest on every system.
  const git = (...args: string[]): Promise<string> =>
    runProgram(program, ["-c", "core.autocrlf=false", ...args], { cwd, env, signal });
  await git("init", "--quiet");
  await git("remote", "add", "--", "origin", repository);
  await git("fetch", "--quiet", "--depth=1", "--", "origin", ref);
  await git("checkout", "--quiet", "FETCH_HEAD");
  if (submodules) await git("submodule", "update", "--init", "--recursive");
  return (await git("rev-parse", "HEAD")).trim();
}
