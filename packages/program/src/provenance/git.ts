import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import path from "node:path";

/** Where in Git a program is. */
export interface Checkout {
  commit?: string | undefined;
  branch?: string | undefined;
  /** Whether files differed from the commit, or were untracked. */
  dirty?: boolean | undefined;
  /** The host and path of the remote: `github.com/acme/shop`. */
  repository?: string | undefined;
  /** The program's folder in the repository. The top is `.`. */
  directory?: string | undefined;
}

let answers: Map<string, Promise<string | undefined>> | undefined;

/** From now on, asks git each question once. It is for a process that runs many programs of one checkout. */
export function shareGitAnswers(): void {
  answers = new Map();
}

/** The nearest folder that has `.git`, where git gives the same answers for all the programs below. */
function checkoutRoot(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  return path.dirname(folder) === folder ? undefined : checkoutRoot(path.dirname(folder));
}

/** Runs git at the top of a folder's checkout. Returns undefined if git is not installed or fails, as it does outside a repository. */
export async function git(folder: string, ...args: string[]): Promise<string | undefined> {
  const cwd = checkoutRoot(realpathSync(folder)) ?? (process.env.GIT_DIR ? folder : undefined);
  if (cwd === undefined) return undefined;
  const flags = ["--no-optional-locks", "-c", "core.fsmonitor=false"];
  const key = [cwd, ...args].join("\0");
  const answer =
    answers?.get(key) ??
    new Promise<string | undefined>((resolve) =>
      execFile("git", [...flags, ...args], { cwd, timeout: 10_000, maxBuffer: 1 << 26 }, (error, out) =>
        resolve(error ? undefined : out.trim()),
      ),
    );
  answers?.set(key, answer);
  return answer;
}

/**
 * A repository's host and path, whichever protocol reaches it. The login and the query may be credentials, and are
 * dropped.
 */
export function repositoryName(remote: string): string {
  const address = remote.replace(/^([\w+.-]+::)?([\w+.-]+:\/\/)?/, "");
  // A password that nobody has escaped may hold any character.
  return address
    .slice(address.lastIndexOf("@") + 1)
    .replace(/[?#\s].*/s, "")
    .replace(remote.includes("://") ? /^([^/]*):\d*\// : /^([^/]*):\/?/, "$1/")
    .replace(/(\.git)?\/*$/, "");
}

/** The names of a folder's remote repositories, `origin` first. */
async function listRepositories(folder: string): Promise<string[]> {
  const lines = (await git(folder, "config", "--get-regexp", "^remote\\..*\\.url$"))?.split("\n") ?? [];
  const isOrigin = (line: string): number => Number(line.startsWith("remote.origin.url "));
  return lines
    .sort((a, b) => isOrigin(b) - isOrigin(a))
    .map((line) => repositoryName(line.slice(line.indexOf(" ") + 1)));
}

async function findDirectory(folder: string): Promise<string | undefined> {
  const top = await git(folder, "rev-parse", "--show-toplevel");
  return top && (path.relative(realpathSync(top), realpathSync(folder)).replaceAll(path.sep, "/") || ".");
}

export async function readCheckout(folder: string): Promise<Checkout> {
  const directory = await findDirectory(folder);
  if (directory === undefined) return {};
  const [status, [repository]] = await Promise.all([
    git(folder, "status", "--porcelain=v2", "--branch"),
    listRepositories(folder),
  ]);
  const header = (name: string): string | undefined =>
    new RegExp(`^# branch\\.${name} (?!\\((?:initial|detached)\\)$)(.+)`, "m").exec(status ?? "")?.[1];
  const dirty = status === undefined ? undefined : /^[^#]/m.test(status);
  return { commit: header("oid"), branch: header("head"), dirty, repository, directory };
}

/** How a folder differs from an earlier checkout, as `[there, here]`. Undefined if it is the same, or that can't be told. */
export async function describeOtherCheckout(earlier: Checkout, folder: string): Promise<[string, string] | undefined> {
  const [directory, repositories] = await Promise.all([findDirectory(folder), listRepositories(folder)]);
  if (directory === undefined) return undefined;
  const { repository, commit } = earlier;
  const [own] = repositories;
  if (repository && own) {
    // A fork has the original among its remotes.
    if (!repositories.some((one) => one.toLowerCase() === repository.toLowerCase())) return [repository, own];
  } else if (commit && /^[\da-f]+$/.test(commit) && (await git(folder, "cat-file", "-t", commit)) === undefined) {
    return [
      repository ?? `a repository with the commit ${commit.slice(0, 7)}`,
      own ?? "a repository without that commit",
    ];
  }
  const hasMoved = earlier.directory !== undefined && earlier.directory !== directory;
  return hasMoved ? [`the repository's folder ${earlier.directory}`, `its folder ${directory}`] : undefined;
}

/**
 * Whether the checked-out commit is older than another: its ancestor or, on another branch, committed earlier. Returns
 * undefined if the checkout lacks the other commit, as a shallow clone may.
 */
export async function isOlderThan(folder: string, commit: string): Promise<boolean | undefined> {
  const read = (name: string): Promise<string | undefined> => git(folder, "show", "-s", "--format=%H %ct", name, "--");
  const [own, other] = await Promise.all([read("HEAD"), /^[\da-f]+$/.test(commit) ? read(commit) : undefined]);
  if (own === undefined || other === undefined) return undefined;
  const [[head, time], [, otherTime]] = [own.split(" "), other.split(" ")];
  const base = await git(folder, "merge-base", "HEAD", commit);
  return base !== commit && (base === head || Number(time) < Number(otherTime));
}
