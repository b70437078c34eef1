import { existsSync, readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { KeelsonError, formatLocation } from "@keelson/core";
import { attempt } from "../cache-folder";

/** The settings files of one folder. */
export interface SettingsFiles {
  folder: string;
  shared: string | undefined;
  own: string | undefined;
  /** The other stacks that have a file. */
  others: string[];
}

/** A worktree is a root, though its `.git` is a file. A submodule is part of the repository around it. */
function isRepositoryRoot(folder: string): boolean {
  const marker = path.join(folder, ".git");
  const gitFolder = /^gitdir: (.*)/.exec(attempt(() => readFileSync(marker, "utf8")) ?? "")?.[1];
  return gitFolder === undefined ? existsSync(marker) : !/[\\/]modules[\\/](?!.*[\\/]worktrees[\\/])/.test(gitFolder);
}

/**
 * Whether anyone can put a file in a folder, as in `/tmp`. Settings there are not read, since they can name code to
 * run.
 */
const isPublic = (folder: string): boolean => (statSync(folder).mode & 0o1002) === 0o1002;

/** The folders from the repository's root down to the program's. A copy without `.git` must get the same settings. */
export function settingsFolders(programFile: string | undefined): string[] {
  const folders = [realpathSync(path.dirname(path.resolve(programFile ?? "stack.ts")))];
  for (let top = folders[0]!; !isRepositoryRoot(top) && path.dirname(top) !== top;) {
    top = path.dirname(top);
    if (isPublic(top)) break;
    folders.unshift(top);
  }
  return folders;
}

function filesIn(folder: string, stack: string | undefined): SettingsFiles {
  // A folder may let others reach its files, and not list them.
  const names =
    attempt(() => readdirSync(folder)) ??
    ["keelson", `keelson.${stack}`]
      .flatMap((stem) => [`${stem}.yaml`, `${stem}.yml`])
      .filter((name) => existsSync(path.join(folder, name)));
  const find = (stem: string): string | undefined => {
    const alike = names.filter(
      (name) => /^(.*)\.(ya?ml|json)(\.txt)?$/i.exec(name)?.[1]?.toLowerCase() === stem.toLowerCase(),
    );
    const name = [`${stem}.yaml`, `${stem}.yml`].find((one) => alike.includes(one));
    const unread = alike.find((one) => one !== name);
    const place = (one: string): string => formatLocation({ file: path.join(folder, one) });
    if (unread)
      throw new KeelsonError(
        `${place(unread)} looks like a settings file, but would not be read. ${name ? `Merge it into ${name}` : `Rename it to ${stem}.yaml`}.`,
      );
    if (name && !existsSync(path.join(folder, name)))
      throw new KeelsonError(`${place(name)} is a link that leads nowhere. Restore its target, or remove it.`);
    return name && path.join(folder, name);
  };
  const others = names.flatMap((name) => /^keelson\.(.+)\.ya?ml$/.exec(name)?.[1] ?? []).filter((one) => one !== stack);
  return { folder, shared: find("keelson"), own: stack === undefined ? undefined : find(`keelson.${stack}`), others };
}

/** The settings files of each folder from the repository's root down to the program's, or to the working directory. */
export function listSettingsFiles(stack: string | undefined, programFile: string | undefined): SettingsFiles[] {
  const folders = settingsFolders(programFile);
  const here = realpathSync(".");
  const { shared, own = shared } = folders.includes(here) ? ({} as Partial<SettingsFiles>) : filesIn(here, stack);
  if (own)
    throw new KeelsonError(
      `${formatLocation({ file: own })} would not be read, since settings come from the program's folder and those above it. ` +
        `Move it there or, if it is another program's, run the command in ${folders.at(-1)}.`,
    );
  return folders.map((folder) => filesIn(folder, stack));
}
