import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";

/** A file that could not be written. Its message is for the user. */
export class FileError extends Error {
  override readonly name = "FileError";
}

export interface NewFile {
  path: string;
  text: string;
  /** @default the mode that the file has, or else the usual one */
  mode?: number | undefined;
}

/**
 * Writes files, and the folders for them. Each is first written in full beside its place, so a full disk leaves all of
 * them as they were.
 */
export function replaceFiles(files: readonly NewFile[]): void {
  const staged: [partial: string, target: string][] = [];
  for (const { path: file, text, mode } of files) {
    try {
      const old = statSync(file, { throwIfNoEntry: false });
      // A pipe or a device, such as standard output, can't be replaced.
      if (old && !old.isFile()) {
        writeFileSync(file, text);
        continue;
      }
      const target = old ? realpathSync(file) : file;
      const partial = path.join(path.dirname(target), `.keelson-${randomBytes(6).toString("hex")}.tmp`);
      mkdirSync(path.dirname(target), { recursive: true });
      staged.push([partial, target]);
      writeFileSync(partial, text, { mode: mode ?? old?.mode });
      if (old && mode === undefined) chmodSync(partial, old.mode);
    } catch (error) {
      for (const [partial] of staged) rmSync(partial, { force: true });
      const cause = (error as Error).message.replace(/^\w+: |, \w+( '.*')?$/g, "");
      throw new FileError(`${file} can't be written: ${cause}. No file has been changed.`, { cause: error });
    }
  }
  for (const [partial, target] of staged) renameSync(partial, target);
}

/** Whether an absolute path is a folder's own, or leads into it. Links are not followed. */
export const isInside = (file: string, folder: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);
