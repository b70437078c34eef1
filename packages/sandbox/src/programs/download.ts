import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, open, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { get } from "@keelson/http";
import { SandboxError } from "../types";
import type { Setting } from "./cache";

const ETCD = "v3.5.21";
const ARCHITECTURES: Record<string, string> = { x64: "amd64", arm64: "arm64", ppc64: "ppc64le", s390x: "s390x" };
const STALL_TIMEOUT = 30_000;

/** Fetches the projects' own builds into `<prefix>/bin`, checking each against its published SHA-256. */
export async function downloadPrograms(
  version: string,
  servers: readonly string[],
  prefix: string,
  setting: Setting,
): Promise<void> {
  const architecture = ARCHITECTURES[process.arch];
  if (process.platform !== "linux" || !architecture) {
    throw new SandboxError(`Kubernetes publishes no servers for ${process.platform} on ${process.arch}.`);
  }
  const kubernetes = setting.env.KEELSON_KUBERNETES_MIRROR || "https://dl.k8s.io/release";
  const etcd = setting.env.KEELSON_ETCD_MIRROR || "https://github.com/etcd-io/etcd/releases/download";
  const bin = join(prefix, "bin");
  await mkdir(bin, { recursive: true });
  for (const name of servers) {
    const url = `${kubernetes}/v${version}/bin/linux/${architecture}/${name}`;
    await download(url, `${url}.sha256`, join(bin, name), setting);
  }
  const folder = `etcd-${ETCD}-linux-${architecture}`;
  const archive = join(prefix, `${folder}.tar.gz`);
  await download(`${etcd}/${ETCD}/${basename(archive)}`, `${etcd}/${ETCD}/SHA256SUMS`, archive, setting);
  await promisify(execFile)("tar", ["-xzf", archive, "-C", bin, "--strip-components=1", `${folder}/etcd`]);
  await rm(archive);
}

async function download(url: string, sumsUrl: string, path: string, { onProgress }: Setting): Promise<void> {
  const name = basename(path);
  let sums = "";
  await receive(sumsUrl, async (chunk) => void (sums += Buffer.from(chunk).toString()));
  const lines = sums.split("\n").map((line) => line.trim().split(/\s+\*?/));
  const expected = lines.find(([sum, file = name]) => sum && file === name)?.[0];

  const hash = createHash("sha256");
  const file = await open(path, "w", 0o755);
  let [received, reported] = [0, -1];
  await receive(url, async (chunk, total) => {
    hash.update(chunk);
    await file.writeFile(chunk);
    received += chunk.length;
    const step = Math.floor(total ? (received / total) * 5 : received / 2e7);
    if (step > reported) {
      onProgress(`Downloading ${name}: ${total ? `${step * 20}% of ${megabytes(total)}` : megabytes(received)}`);
    }
    reported = step;
  }).finally(() => file.close());
  if (hash.digest("hex") !== expected) throw new SandboxError(`${url} does not match its published checksum.`);
}

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6)} MB`;

async function receive(url: string, consume: (chunk: Uint8Array, total: number) => Promise<void>): Promise<void> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(new Error("the download stalled")), STALL_TIMEOUT);
  try {
    const response = await get(url, stalled.signal);
    if (response.status >= 300) throw new Error(`the server answered ${response.status}`);
    for await (const chunk of response.body) {
      timer.refresh();
      await consume(chunk as Uint8Array, response.length);
    }
  } catch (error) {
    const { cause, message } = error as Error & { cause?: Error };
    throw new SandboxError(`Can't download ${url}: ${cause?.message || message}.`);
  } finally {
    clearTimeout(timer);
    stalled.abort();
  }
}
