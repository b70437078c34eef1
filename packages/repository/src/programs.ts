import { realpathSync, statSync } from "node:fs";
import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { readSharedSections } from "@keelson/program";
import { usualFileIn } from "@keelson/runner";
import { globSync } from "tinyglobby";

/** One program of a repository. */
export interface Program {
  /** The folder or the file that `programs` has matched, from the repository's root. */
  path: string;
  file: string;
  directory: string;
  /** The name that it gives its stacks, once it has run. */
  name?: string | undefined;
}

export interface Repository {
  /** The folder of the `keelson.yaml` that lists the programs. */
  root: string;
  programs: Program[];
  /** Whether these are all the repository's programs, and not only one that the user has named. */
  isWhole: boolean;
}

const SCRIPT = /(?<!\.(d|test|spec))\.[cm]?[jt]s$/;

export const toPosix = (file: string): string => file.replaceAll(path.sep, "/");

function programAt(place: string, root: string): Program | undefined {
  const file = statSync(place).isDirectory() ? usualFileIn(place) : SCRIPT.test(place) ? place : undefined;
  if (file === undefined) return undefined;
  const directory = statSync(place).isDirectory() ? place : path.dirname(place);
  return { path: toPosix(path.relative(root, place)) || ".", file: path.resolve(file), directory };
}

/** The programs that some patterns match. A pattern that matches none is a mistake, and would leave stacks out without a word. */
export function listPrograms(patterns: readonly string[], root: string, settingsName: string): Program[] {
  const ignore = ["**/node_modules/**", ...patterns.filter((one) => one.startsWith("!")).map((one) => one.slice(1))];
  const byFile = new Map<string, Program>();
  for (const pattern of patterns.filter((one) => !one.startsWith("!"))) {
    const places =
      path.resolve(root, pattern) === root
        ? [root]
        : globSync(pattern, { cwd: root, ignore, absolute: true, onlyFiles: false, expandDirectories: false });
    const programs = places.sort().flatMap((place) => programAt(path.resolve(place), root) ?? []);
    const refuse = (cause: string): never => {
      throw new KeelsonError(`${settingsName}: ${JSON.stringify(pattern)}, under programs, ${cause}`);
    };
    if (programs.length === 0)
      refuse("matches no program. A program is a .ts or .js file, or a folder with a stack.ts or an index.ts.");
    if (programs.some((one) => one.path.startsWith("../")))
      refuse("leads out of this file's folder, where its settings don't apply. Move the file up.");
    for (const program of programs) if (!byFile.has(program.file)) byFile.set(program.file, program);
  }
  return [...byFile.values()];
}

/** The repository around the working directory, if a `keelson.yaml` here or above lists programs. */
export function findRepository(): Repository | undefined {
  const listing = readSharedSections(undefined).findLast(({ relations }) => relations.programs);
  if (!listing) return undefined;
  const root = path.dirname(listing.file);
  return { root, programs: listPrograms(listing.relations.programs!, root, listing.name), isWhole: true };
}

export function requireRepository(flag: string): Repository {
  const found = findRepository();
  if (found) return found;
  throw new KeelsonError(
    `${flag} needs a list of the programs. Put it in a keelson.yaml at the repository's root, as in: programs: ["stacks/*"]`,
  );
}

/** One program, for a command that takes several stacks of it. */
export function loneProgram(file: string): Repository {
  const root = realpathSync(".");
  return { root, programs: [{ path: toPosix(file), file: path.resolve(root, file), directory: root }], isWhole: false };
}
