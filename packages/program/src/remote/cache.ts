import { hash, randomBytes } from "node:crypto";
import { readFile, rename, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Download, RemoteSource } from "@keelson/core";
import * as v from "valibot";
import { privateCache, readCacheFile, writeCacheFile } from "../cache-folder";

const sha256 = (content: Buffer | string): string => hash("sha256", content);

export const contentDigest = (content: Buffer): string => `sha256:${sha256(content)}`;

/** Reads a cached file. Any failure counts as a miss, and only means that the content is fetched again. */
async function read(name: string): Promise<Buffer | undefined> {
  const folder = privateCache("content");
  return folder ? readFile(path.join(folder, name)).catch(() => undefined) : undefined;
}

async function write(name: string, content: Buffer | string): Promise<void> {
  const folder = privateCache("content");
  if (!folder) return;
  const partial = path.join(folder, `${name}.${randomBytes(6).toString("hex")}`);
  await writeFile(partial, content, { mode: 0o600 })
    .then(() => rename(partial, path.join(folder, name)))
    .catch(() => {});
}

const contentName = (digest: string): string => digest.replace(":", "-");
const sourceName = ({ source, requested }: RemoteSource): string =>
  `source-${sha256(JSON.stringify([source, requested]))}`;

const PROVENANCE = v.pipe(v.string(), v.parseJson(), v.object({ name: v.string(), text: v.string() }));

/** The cache file for a chart's signature. No digest covers the signature, so it is stored with a checksum. */
function provenanceFile(digest: string): string | undefined {
  const folder = privateCache("content");
  return folder && path.join(folder, `${contentName(digest)}.provenance`);
}

/** The cached content with this digest. Returns undefined if it is missing or damaged. */
export async function readCached(digest: string): Promise<Download | undefined> {
  const content = await read(contentName(digest));
  if (!content || contentDigest(content) !== digest) return undefined;
  const file = provenanceFile(digest);
  const stored = file && readCacheFile(file);
  const provenance = v.safeParse(PROVENANCE, stored?.toString());
  return { content, provenance: provenance.success ? provenance.output : undefined };
}

/** What a source gave when it was last fetched. */
export async function readLastFetched(source: RemoteSource): Promise<Download | undefined> {
  const digest = String(await read(sourceName(source)));
  return /^sha256:[0-9a-f]{64}$/.test(digest) ? readCached(digest) : undefined;
}

export async function writeCached(source: RemoteSource, { content, provenance }: Download): Promise<void> {
  const digest = contentDigest(content);
  await Promise.all([write(contentName(digest), content), source.exact && write(sourceName(source), digest)]);
  const file = provenanceFile(digest);
  if (file && provenance) writeCacheFile(file, Buffer.from(JSON.stringify(provenance)));
}
