import { hash } from "node:crypto";
import { statSync } from "node:fs";
import path from "node:path";
import { type ParseCache, parseJson, stringifyJson } from "@keelson/core";
import { privateCache, readCacheFile, writeCacheFile } from "@keelson/program";

function fileFor(content: Uint8Array): string | undefined {
  const folder = privateCache("parsed");
  // Another build of Keelson may read the same text differently.
  const build = hash("sha256", `${__filename} ${statSync(__filename).mtimeMs}`).slice(0, 12);
  return folder && path.join(folder, `${hash("sha256", content)}-${build}.json`);
}

/** What has been parsed from a text, by that text's digest. */
export const parseCache: ParseCache = {
  get(content) {
    const file = fileFor(content);
    const stored = file && readCacheFile(file);
    return stored ? parseJson(String(stored)) : undefined;
  },
  set(content, parsed) {
    const file = fileFor(content);
    if (file) writeCacheFile(file, Buffer.from(stringifyJson(parsed)));
  },
};
