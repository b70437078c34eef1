import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * How long a holder may leave its file untouched. After that it counts as gone, even if another process now has its
 * pid.
 */
const STALE_AFTER = 30_000;

/**
 * Runs `work` while no other process holds the lock at `path`. The lock is a directory with one file, named after its
 * holder. Renaming onto a directory fails unless it is empty, and a dead holder's file is removed by its own name,
 * so two processes that both find it dead can't both win.
 */
export async function withLock<T>(path: string, onWait: () => void, work: () => Promise<T>): Promise<T> {
  const holder = `${process.pid}-${randomUUID()}`;
  for (let told = false; !(await take(path, holder)); await sleep(100)) {
    if ((await evictDead(path)) || told) continue;
    told = true;
    onWait();
  }
  const file = join(path, holder);
  const heartbeat = setInterval(() => void utimes(file, new Date(), new Date()).catch(() => {}), 2_000);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(file, { force: true });
  }
}

async function take(path: string, holder: string): Promise<boolean> {
  const bid = `${path}.${holder}`;
  await mkdir(bid, { recursive: true, mode: 0o700 });
  await writeFile(join(bid, holder), "");
  try {
    await rename(bid, path);
    return true;
  } catch (error) {
    await rm(bid, { recursive: true, force: true });
    if (["ENOTEMPTY", "EEXIST"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

async function evictDead(path: string): Promise<boolean> {
  for (const holder of await readdir(path)) {
    const touched = (await stat(join(path, holder)).catch(() => undefined))?.mtimeMs ?? 0;
    if (exists(parseInt(holder)) && Date.now() - touched < STALE_AFTER) return false;
    await rm(join(path, holder), { force: true });
  }
  return true;
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
