import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";

/**
 * Whether kustomize has failed on Helm 4. Before 5.8.1, it asks for helm's version with a flag that Helm 4 lacks, and
 * accepts only a 3.
 */
export function knowsOnlyHelm3(complaint: string): boolean {
  return /unknown shorthand flag: 'c' in -c|requires helm V3 but got/.test(complaint);
}

/**
 * Gives `work` a command that answers kustomize's question for the version as Helm 3 does, and leaves all else to the
 * real helm. Helm 4 takes the same `pull` and `template`, and a kubectl can't be given a newer kustomize.
 */
export async function withHelmAdapter<T>(helm: string, work: (command: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(tmpdir(), "keelson-kustomize-"));
  try {
    const command = path.join(folder, "helm");
    const quoted = `'${helm.replaceAll("'", `'\\''`)}'`;
    const script = `#!/bin/sh\nif [ "$1" = version ]; then echo v3.0.0; else exec ${quoted} "$@"; fi\n`;
    await writeFile(command, script, { mode: 0o700 });
    return await work(command);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
