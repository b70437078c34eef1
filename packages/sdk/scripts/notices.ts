import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8")) as Record<
    string,
    string
  >;
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} is bundled, but names no licence.`);
  const texts = files.map((file) => readFileSync(path.join(folder, file), "utf8").trim());
  return [`${name} ${version} (${license ?? "see below"})`, ...texts].join("\n\n");
}

/** Collects the licence of each package whose code is in the bundle. */
export function writeNotices(inputs: readonly string[], file: string): void {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const heading =
    "Keelson bundles the packages below. The descriptions of Kubernetes fields in its declarations and its catalogue\n" +
    "are by the Kubernetes Authors, under Apache-2.0, as shipped in @kubernetes/client-node.";
  writeFileSync(file, `${[heading, ...[...folders].sort().map(noticeOf)].join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
