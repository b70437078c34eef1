import { createHash, randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

/** Runs an action, and returns undefined if it throws. It is for caches, whose failures are none of the user's concern. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The folder of all that Keelson caches for this user. */
export const cacheRoot = (): string =>
  path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), ".cache"), "keelson");

/** Compiled code is executed, and may hold secrets: so it is cached only in a folder that is this user's alone. */
export function privateCache(name: string): string | undefined {
  return attempt(() => {
    const folder = path.join(cacheRoot(), name);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = lstatSync(folder);
    return process.getuid === undefined || (uid === process.getuid() && (mode & 0o077) === 0) ? folder : undefined;
  });
}

const CHECKSUM_BYTES = 20;

const checksum = (file: string, content: Buffer): Buffer =>
  createHash("sha1").update(path.basename(file)).update(content).digest();

/** What `writeCacheFile` stored. Returns undefined if the file is missing or damaged. */
export function readCacheFile(file: string): Buffer | undefined {
  const stored = attempt(() => readFileSync(file));
  const content = stored?.subarray(0, -CHECKSUM_BYTES);
  return content && checksum(file, content).equals(stored!.subarray(-CHECKSUM_BYTES)) ? content : undefined;
}

/** Stores content with its checksum. Another process sees either the whole file or none of it. */
export function writeCacheFile(file: string, content: Buffer): void {
  const partial = `${file}.${randomBytes(6).toString("hex")}`;
  attempt(() => {
    writeFileSync(partial, Buffer.concat([content, checksum(file, content)]), { mode: 0o600 });
    renameSync(partial, file);
  });
}
