import { accessSync, constants, statSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { delimiter, join, resolve } from "node:path";
import { withLock } from "../lock";
import { cacheDirectory } from "../places";
import { SandboxError } from "../types";

export interface Setting {
  env: NodeJS.ProcessEnv;
  onProgress: (text: string) => void;
}

/** The program's path in the first directory of a PATH-like list that holds it. */
export function findIn(directories: string | undefined, program: string): string | undefined {
  const candidates = (directories ?? "").split(delimiter).filter(Boolean);
  return candidates.map((directory) => resolve(directory, program)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * The cached directory that holds `programs`. If there is none, `install` must create `<prefix>/bin`. The prefix gets
 * its final name only when it is complete, so an interrupted install is never taken for a finished one.
 */
export async function cached(
  name: string,
  programs: readonly string[],
  { env, onProgress }: Setting,
  install: (prefix: string) => Promise<void>,
): Promise<string> {
  const cache = cacheDirectory(env);
  const home = join(cache, name);
  const missingFrom = (prefix: string): string[] => programs.filter((program) => !findIn(join(prefix, "bin"), program));
  const fill = async (): Promise<void> => {
    if (missingFrom(home).length === 0) return;
    for (const entry of await readdir(cache)) {
      if (entry === name || entry.startsWith(`${name}.partial-`))
        await rm(join(cache, entry), { recursive: true, force: true });
    }
    const staging = await mkdtemp(`${home}.partial-`);
    try {
      const prefix = join(staging, "prefix");
      await install(prefix);
      const missing = missingFrom(prefix);
      if (missing.length > 0) throw new SandboxError(`The installation of ${name} lacks ${missing.join(", ")}.`);
      await rename(prefix, home);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  };
  if (missingFrom(home).length > 0) {
    await mkdir(cache, { recursive: true, mode: 0o700 });
    await withLock(`${home}.lock`, () => onProgress(`Waiting for another process that is installing ${name}`), fill);
  }
  return join(home, "bin");
}
