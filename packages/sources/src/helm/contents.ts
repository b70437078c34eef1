import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { KeelsonError, getField } from "@keelson/core";
import { parseDocuments } from "../reader/documents";
import { tinyglobby } from "../reader/library";
import { limits } from "../reader/limits";

/** What can be told from a chart's files without rendering it. */
export interface Contents {
  name: string;
  version: string;
  appVersion: string;
  /** Changes when any file does, and not when the same files are packed again. */
  digest: string;
  /** Whether any file has this in it. */
  mentions(pattern: RegExp): boolean;
}

type Entry = [name: string, content: Buffer];

/** The files of a `.tgz`. They are only hashed and searched, never written, so a long name may be cut short. */
function unpack(archive: Buffer): Entry[] {
  const tar = gunzipSync(archive, { maxOutputLength: 2 * limits.bytes });
  const entries: Entry[] = [];
  for (let at = 0; at + 512 <= tar.length && tar[at] !== 0;) {
    const field = (start: number, length: number): string =>
      tar.toString("utf8", at + start, at + start + length).split("\0")[0] ?? "";
    const size = Math.max(0, parseInt(field(124, 12), 8) || 0);
    const name = path.posix.join(field(345, 155), field(0, 100)).replace(/^[^/]*\//, "");
    if (["", "0"].includes(field(156, 1))) entries.push([name, tar.subarray(at + 512, at + 512 + size)]);
    at += 512 + Math.ceil(size / 512) * 512;
  }
  return entries;
}

async function readFolder(folder: string): Promise<Entry[]> {
  const rules = await readFile(path.join(folder, ".helmignore"), "utf8").catch(() => "");
  const ignore = rules
    .split("\n")
    .map((rule) => rule.trim().replace(/\/$/, ""))
    .filter((rule) => /^[^#!]/.test(rule))
    .map((rule) => (rule.includes("/") ? rule.replace(/^\//, "") : `**/${rule}`));
  const entries: Entry[] = [];
  for (const name of await tinyglobby().glob("**", { cwd: folder, ignore }))
    entries.push([name, await readFile(path.join(folder, name))]);
  return entries;
}

function withSubcharts(entries: Entry[]): Entry[] {
  return entries.flatMap(([name, content]): Entry[] =>
    /(^|\/)charts\/[^/]+\.tgz$/.test(name)
      ? withSubcharts(unpack(content)).map(([inner, bytes]) => [`${name}/${inner}`, bytes])
      : [[name, content]],
  );
}

export async function readContents(location: string, label: string): Promise<Contents> {
  const notAChart = (why: string): Error => new KeelsonError(`${label} is not a chart: ${why}.`);
  const isFolder = (await stat(location)).isDirectory();
  if (isFolder && !(await stat(path.join(location, "Chart.yaml")).catch(() => undefined)))
    throw notAChart("it has no Chart.yaml");
  let entries: Entry[];
  try {
    entries = withSubcharts(isFolder ? await readFolder(location) : unpack(await readFile(location)));
  } catch (error) {
    throw notAChart(`it can't be unpacked (${(error as Error).message})`);
  }
  const description = entries.find(([name]) => name === "Chart.yaml");
  if (!description) throw notAChart("it has no Chart.yaml");
  const metadata = parseDocuments(description[1], `${label}/Chart.yaml`)[0]?.value;
  const field = (name: string): string => String(getField(metadata, name) ?? "");

  const hash = createHash("sha256");
  for (const [name, content] of entries.sort(([a], [b]) => (a < b ? -1 : 1))) {
    // A lock file holds the time at which it was written.
    if (!name.endsWith("Chart.lock")) hash.update(`${name}\0${content.length}\0`).update(content);
  }
  return {
    name: field("name"),
    version: field("version"),
    appVersion: field("appVersion"),
    digest: hash.digest("hex"),
    mentions: (pattern) =>
      entries.some(([name, content]) => !name.endsWith(".md") && pattern.test(content.toString("latin1"))),
  };
}
