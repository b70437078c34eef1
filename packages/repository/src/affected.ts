import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { KeelsonError, isInside } from "@keelson/core";
import { reachableFrom } from "@keelson/engine";
import { git } from "@keelson/program";
import type { Command } from "./command";
import { planAll } from "./planning";
import { PROJECT_FILE, type Reach, ReachFinder, foldersUpFrom } from "./reach";
import type { ProgramStack } from "./stacks";

/** The files that differ from a revision, whether committed or not; those of them that were only edited; and all that Git tracks or would. */
async function listFiles(
  root: string,
  revision: string,
): Promise<{ top: string; changed: string[]; edited: Set<string>; known: Set<string> }> {
  const found = await git(root, "rev-parse", "--show-toplevel");
  if (found === undefined)
    throw new KeelsonError("--affected needs a Git checkout, and the git command. Use --all without one.");
  const top = realpathSync(found);
  const list = async (...args: string[]): Promise<string[]> => {
    const text = await git(top, ...args);
    if (text !== undefined)
      return text
        .split("\0")
        .filter(Boolean)
        .map((file) => path.resolve(top, file));
    throw new KeelsonError(
      `Git can't compare this checkout with ${JSON.stringify(revision)}. Check the name; a shallow clone has to fetch that revision first.`,
    );
  };
  const diff = (...flags: string[]): Promise<string[]> =>
    list("diff", "--name-only", "-z", "--no-renames", ...flags, "--end-of-options", revision, "--");
  const [differing, edited, untracked, tracked] = await Promise.all([
    diff("--ignore-submodules=none"),
    diff("--ignore-submodules=all", "--diff-filter=M"),
    list("ls-files", "-z", "--others", "--exclude-standard"),
    list("ls-files", "-z", "--recurse-submodules"),
  ]);
  return {
    top,
    changed: [...differing, ...untracked],
    edited: new Set(edited),
    known: new Set([...tracked, ...untracked]),
  };
}

const SETTINGS_FILE = /^(?:keelson|Pulumi)(?:\.(.+))?\.ya?ml$|^keelson\.lock$/;
const MODULE = /\.[cm]?[jt]sx?$/;

/** Whether a changed file, or a changed submodule, lies where a program is known to look. */
function isReached(file: string, { program, stack }: ProgramStack, { files, folders }: Reach): boolean {
  const [name, folder] = [path.basename(file), path.dirname(file)];
  const settings = SETTINGS_FILE.exec(name);
  if (settings) return isInside(program.file, folder) && (settings[1] ?? stack) === stack;
  if (files.has(file) || foldersUpFrom(file).some((above) => folders.has(above))) return true;
  const scope = PROJECT_FILE.test(name) ? folder : file;
  return [program.file, ...files, ...folders].some((place) => isInside(place, scope));
}

/** The stacks that a change since a Git revision can reach, and those that depend on them. When unsure, a stack is among them. */
export async function selectAffected(
  command: Command,
  stacks: readonly ProgramStack[],
  revision: string,
): Promise<ProgramStack[]> {
  const { root, programs } = command.repository;
  const { top, changed, edited, known } = await listFiles(root, revision);
  const relations = await planAll(command, stacks, () => ({ command: "graph", among: { tracesFiles: true } }));
  const finder = new ReachFinder(top, known);
  const reaches = new Map(
    stacks.flatMap((stack) => (stack.result?.files ? [[stack, finder.find(stack.result.files)] as const] : [])),
  );
  const homes = new Set(programs.map(({ directory }) => directory));
  const imported = new Set([...reaches.values()].flatMap(({ files }) => [...files]));
  const changes = changed.map((file) => {
    const above = foldersUpFrom(path.dirname(file));
    return {
      file,
      home: above.find((folder) => homes.has(folder)),
      listing: edited.has(file) ? undefined : above.find(existsSync),
    };
  });

  const isAffected = (stack: ProgramStack): boolean => {
    const { ok, files, pending } = stack.result!;
    const reach = reaches.get(stack);
    if (!ok || !reach || files!.hasSpawned) return changed.length > 0;
    return changes.some(({ file, home, listing }) => {
      if (isReached(file, stack, reach) || (listing !== undefined && reach.listed.has(listing))) return true;
      // What is pending has not run, and may read a file once the cluster has given its values.
      const isAccountedFor =
        SETTINGS_FILE.test(path.basename(file)) || file.endsWith(".md") || (MODULE.test(file) && imported.has(file));
      return !isAccountedFor && (home === stack.program.directory || (home === undefined && pending.length > 0));
    });
  };
  const affected = reachableFrom(stacks.filter(isAffected), (stack) => relations.dependents.get(stack)!);
  return stacks.filter((stack) => affected.has(stack));
}
