import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { KeelsonError } from "@keelson/core";
import { download, isUrl, withoutCredentials } from "./download";
import { allOrErrors, errorAt } from "./errors";
import { tinyglobby } from "./library";
import { limits, tooLarge } from "./limits";

export interface SourceFile {
  /** The name to show: a path as the user gave it, or a URL without its credentials. */
  file: string;
  content: Buffer;
}

const causes = new Map([
  ["ENOENT", "there is no such file."],
  ["EISDIR", "it is a folder, and a file is needed."],
  ["EACCES", "there is no permission to read it."],
]);

/** Reads one path or URL, and stops as soon as it passes the size limit. */
export async function readLocation(location: string, signal?: AbortSignal): Promise<SourceFile> {
  const file = withoutCredentials(location);
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    const stream = isUrl(location)
      ? await download(location, signal)
      : createReadStream(localPath(location), { highWaterMark: 1 << 20 });
    for await (const chunk of stream as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > limits.bytes) throw errorAt(file, undefined, tooLarge);
      chunks.push(chunk);
    }
  } catch (error) {
    if (KeelsonError.isInstance(error) || signal?.aborted) throw error;
    const { code, message, cause } = error as NodeJS.ErrnoException;
    const hint = code === "ENOENT" && !path.isAbsolute(location) ? ` Paths are relative to ${process.cwd()}.` : "";
    const reason = causes.get(code ?? "") ?? `it can't be read: ${(cause as Error | undefined)?.message || message}.`;
    throw errorAt(file, undefined, reason + hint);
  }
  return { file, content: Buffer.concat(chunks) };
}

const localPath = (location: string): string => (location.startsWith("file://") ? fileURLToPath(location) : location);

/** The files that a path, folder or glob stands for, in a stable order. A folder is read as `kubectl -f` reads it. */
async function expandLocation(location: string): Promise<string[]> {
  if (isUrl(location)) return [location];
  const local = localPath(location);
  const found = await stat(local).catch(() => undefined);
  if (found?.isDirectory()) {
    const files: string[] = [];
    for (const name of (await readdir(local)).sort()) {
      const file = path.join(local, name);
      if (/\.(ya?ml|json)$/i.test(name) && !(await stat(file).catch(() => undefined))?.isDirectory()) files.push(file);
    }
    if (files.length > 0) return files;
    throw errorAt(
      location,
      undefined,
      "the folder holds no .yaml, .yml or .json file. For its subfolders, use a glob with **.",
    );
  }
  if (found || !/[*?[{]/.test(local)) return [local];

  const files = await tinyglobby().glob(local.split(path.sep).join("/"), {
    absolute: path.isAbsolute(local),
    expandDirectories: false,
  });
  if (files.length > 0) return files.sort();
  throw errorAt(location, undefined, `the pattern matches no file, looking from ${process.cwd()}.`);
}

/** Reads paths, folders, globs and URLs. A file that several of them name is read once. */
export async function readLocations(
  locations: readonly string[],
  read: (location: string) => Promise<SourceFile> = readLocation,
): Promise<SourceFile[]> {
  const expanded = (await allOrErrors(locations.map((location) => expandLocation(location)))).flat();
  const unique = [...new Map(expanded.map((file) => [isUrl(file) ? file : path.resolve(file), file])).values()];
  const files: SourceFile[] = [];
  // Files are read in batches, because a glob can match more files than a process may have open.
  for (let start = 0; start < unique.length; start += 64) {
    files.push(...(await allOrErrors(unique.slice(start, start + 64).map((file) => read(file)))));
  }
  return files;
}
