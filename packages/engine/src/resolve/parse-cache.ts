import { hash } from "node:crypto";
import { readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseJson, stringifyJson } from "@keelson/cluster";
import type { ParseCache } from "@keelson/core";
import { privateCache } from "@keelson/program";

function fileFor(content: Uint8Array): string | undefined {
  const folder = privateCache("parsed");
  // Another build of Keelson may read the same text differently.
  const build = hash("sha256", `${__filename} ${statSync(__filename).mtimeMs}`).slice(0, 12);
  return folder && path.join(folder, `${hash("sha256", content)}-${build}.json`);
}

/** What has been parsed from a text, by that text's digest. It only saves time, so its failures are nobody's concern. */
export const parseCache: ParseCache = {
  get(content) {
    try {
      return parseJson(readFileSync(fileFor(content)!, "utf8"));
    } catch {
      return undefined;
    }
  },
  set(content, parsed) {
    try {
      const file = fileFor(content);
      if (!file) return;
      writeFileSync(`${file}.${process.pid}`, stringifyJson(parsed));
      renameSync(`${file}.${process.pid}`, file);
    } catch {
      // It is parsed again the next time.
    }
  },
};
