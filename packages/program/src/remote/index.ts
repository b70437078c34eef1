import { existsSync } from "node:fs";
import path from "node:path";
import type { RemoteContent } from "@keelson/core";
import { settingsFolders } from "../stack-file/find";
import type { LockRecorder } from "./recorder";

/** The nearest `keelson.lock` from the program's folder up, else that of the working directory, else a new one. */
export function findLockFile(programFile: string | undefined): string {
  const files = [process.cwd(), ...settingsFolders(programFile)].map((folder) => path.join(folder, "keelson.lock"));
  return files.findLast((file) => existsSync(file)) ?? files.at(-1)!;
}

/** The `remoteContent` of `Settings`. Nothing is loaded or read until a program fetches something. */
export function remoteContent(
  file: () => string | undefined,
  options?: { required: boolean },
): () => Promise<RemoteContent> {
  let content: Promise<RemoteContent> | undefined;
  return () => (content ??= import("./locked-content").then(({ lockedContent }) => lockedContent(file(), options)));
}

/** @param update takes what the servers have now, in place of what the file has on record */
export async function recordLockFile(programFile: string, stack: string, update: boolean): Promise<LockRecorder> {
  const { LockRecorder } = await import("./recorder");
  const file = findLockFile(programFile);
  const program = path.relative(path.dirname(file), programFile).split(path.sep).join("/");
  return new LockRecorder(file, `${program}#${stack}`, update);
}
