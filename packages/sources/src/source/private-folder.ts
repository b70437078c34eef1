import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

/** The path of Linux's file system in memory. */
const MEMORY = "/dev/shm";

/** Makes a folder for secrets that a program takes only as files. It is in memory where that can be. */
export function makePrivateFolder(prefix: string): Promise<string> {
  return mkdtemp(path.join(MEMORY, prefix)).catch(() => mkdtemp(path.join(tmpdir(), prefix)));
}
