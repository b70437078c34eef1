import path from "node:path";
import type { Cluster } from "@keelson/cluster";
import { KeelsonError, plural } from "@keelson/core";
import type { Terminal } from "../terminal";
import { wantsCluster, withCluster, type ClusterFlags } from "./catalogue/cluster";
import { readCrds, withSchema } from "./catalogue/load";

/** A cluster's CRDs: all of them, or those with one of these names or groups. */
async function clusterCrds(cluster: Cluster, wanted: string[]): Promise<object[]> {
  const resource = await cluster.discovery.find("apiextensions.k8s.io/v1", "CustomResourceDefinition");
  const crds = resource ? await cluster.list({ resource }) : [];
  const matches = (name: string, filter: string): boolean => [name, name.slice(name.indexOf(".") + 1)].includes(filter);
  const place = `Context "${cluster.target.context}"`;

  const missing = wanted.find((filter) => !crds.some(({ metadata }) => matches(metadata.name, filter)));
  if (missing !== undefined) throw new KeelsonError(`${place} has no CRD with the name or group ${missing}.`);
  if (crds.length === 0) throw new KeelsonError(`${place} has no CRDs.`);
  return crds.filter(({ metadata }) => wanted.length === 0 || wanted.some((filter) => matches(metadata.name, filter)));
}

interface CrdFlags extends ClusterFlags {
  out: string;
  json?: boolean;
}

export async function importCrds(sources: string[], flags: CrdFlags, terminal: Terminal): Promise<void> {
  if (!wantsCluster(flags) && sources.length === 0) {
    throw new KeelsonError("Name the files, folders or URLs that hold the CRDs, or use --from-cluster.");
  }
  const crds = wantsCluster(flags)
    ? await withCluster(flags, terminal, (cluster) => clusterCrds(cluster, sources))
    : await readCrds(sources);
  const written = await withSchema(({ writeCrdClasses }) => writeCrdClasses(crds, flags.out));
  if (flags.json) {
    const classes = written.map(({ group, version, kind }) => ({ group, version, kind }));
    return terminal.out(JSON.stringify({ ok: true, classes }, undefined, 2));
  }
  for (const { group, version, kind } of written)
    terminal.out(`${terminal.colors.green("+")} ${kind} (${group}/${version})`);
  const count = plural(written.length, "class", "classes");
  terminal.out(`\nWrote ${count}, exported by ${path.join(flags.out, "index.ts")}.`);
}
