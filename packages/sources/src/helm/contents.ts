import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { KeelsonError, getField } from "@keelson/core";
import ignore from "ignore";
import { unpackTar } from "modern-tar";
import { parseDocuments } from "../reader/documents";
import { tinyglobby } from "../reader/library";
import { limits } from "../reader/limits";

/** What can be told from a chart's files without rendering it. */
export interface Contents {
  name: string;
  version: string;
  appVersion: string;
  /** A digest that changes when any file does, and not when the same files are packed again. */
  digest: string;
  /** A digest of the files whose names start with a dot, which templates seldom read. */
  dotfilesDigest: string;
  /** The chart's files and its subcharts', with each archive unpacked as a folder. */
  files: Entry[];
  /** Whether any file that may be rendered matches a pattern. */
  mentions(pattern: RegExp): boolean;
}

export type Entry = [name: string, content: Buffer];

/** The files of a `.tgz`, without the folder around them. */
export async function unpack(archive: Buffer): Promise<Entry[]> {
  const entries = await unpackTar(gunzipSync(archive, { maxOutputLength: 2 * limits.bytes }), { strict: true });
  return entries
    .filter(({ header }) => header.type === "file")
    .map(({ header, data = [] }) => [path.posix.normalize(header.name).replace(/^[^/]*\//, ""), Buffer.from(data)]);
}

async function readFolder(folder: string): Promise<Entry[]> {
  const rules = await readFile(path.join(folder, ".helmignore"), "utf8").catch(() => "");
  const names = await tinyglobby().glob("**", { cwd: folder, dot: true, ignore: ["**/.git/**"] });
  const kept = ignore({ ignorecase: false })
    .add(rules.split("\n").map((rule) => rule.trim()))
    .filter(names);
  // A chart has hundreds of small files, for which the thread pool costs more than the reading.
  return kept.map((name) => [name, readFileSync(path.join(folder, name))]);
}

async function withSubcharts(entries: Entry[]): Promise<Entry[]> {
  const open = async ([name, content]: Entry): Promise<Entry[]> =>
    /(^|\/)charts\/[^/]+\.tgz$/.test(name)
      ? (await withSubcharts(await unpack(content))).map(([inner, bytes]) => [`${name}/${inner}`, bytes])
      : [[name, content]];
  return (await Promise.all(entries.map(open))).flat();
}

function digestFiles(entries: readonly Entry[]): string {
  const hash = createHash("sha256");
  for (const [name, content] of entries) hash.update(`${name}\0${content.length}\0`).update(content);
  return hash.digest("hex");
}

export const isInCrdsFolder = (name: string): boolean => /^(charts\/[^/]+\/)*crds\//.test(name);

export async function readContents(location: string, label: string): Promise<Contents> {
  const notAChart = (why: string): Error => new KeelsonError(`${label} is not a chart: ${why}.`);
  const isFolder = (await stat(location)).isDirectory();
  if (isFolder && !(await stat(path.join(location, "Chart.yaml")).catch(() => undefined)))
    throw notAChart("it has no Chart.yaml");
  let entries: Entry[];
  try {
    entries = await withSubcharts(isFolder ? await readFolder(location) : await unpack(await readFile(location)));
  } catch (error) {
    throw notAChart(`it can't be unpacked (${(error as Error).message})`);
  }
  const description = entries.find(([name]) => name === "Chart.yaml");
  if (!description) throw notAChart("it has no Chart.yaml");
  const metadata = parseDocuments(description[1], `${label}/Chart.yaml`)[0]?.value;
  const field = (name: string): string => String(getField(metadata, name) ?? "");

  entries.sort(([a], [b]) => (a < b ? -1 : 1));
  const isDotfile = ([name]: Entry): boolean => isFolder && /(^|\/)\./.test(name.replace(/\.tgz\/.*/, ""));
  let texts: string[] | undefined;
  const readTexts = (): string[] =>
    entries.flatMap(([name, content]) =>
      name.endsWith(".md") || isInCrdsFolder(name) ? [] : content.toString("latin1"),
    );
  return {
    name: field("name"),
    version: field("version"),
    appVersion: field("appVersion"),
    // A lock file holds the time at which it was written.
    digest: digestFiles(entries.filter((entry) => !isDotfile(entry) && !entry[0].endsWith("Chart.lock"))),
    dotfilesDigest: digestFiles(entries.filter(isDotfile)),
    files: entries,
    mentions: (pattern) => (texts ??= readTexts()).some((text) => pattern.test(text)),
  };
}
