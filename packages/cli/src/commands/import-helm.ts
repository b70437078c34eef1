import { createInterface } from "node:readline/promises";
import type { Cluster } from "@keelson/cluster";
import {
  type HelmRecord,
  KeelsonError,
  type LiveObject,
  type ObjectQuery,
  configVariable,
  formatPath,
} from "@keelson/core";
import type { ImportedRelease, NeededSetting } from "@keelson/schema";
import { warningLine } from "../render/messages";
import { type Terminal, colorsFor } from "../terminal";
import { type ClusterFlags, withCluster } from "./catalogue/cluster";
import { withSchema } from "./catalogue/load";

interface HelmFlags extends ClusterFlags {
  namespace?: string;
  source?: string[];
  name?: string;
  json?: boolean;
}

async function readReleases(cluster: Cluster, namespace: string, name: string | undefined): Promise<HelmRecord[]> {
  const { findHelmReleases } = await (await import("@keelson/sources")).helmFormats();
  const read = async ({ apiVersion, kind, labelSelector }: ObjectQuery): Promise<LiveObject[]> => {
    const resource = await cluster.discovery.find(apiVersion, kind);
    const objects = resource ? await cluster.list({ resource, namespace, labelSelector }) : [];
    return objects.map((object) => ({ ...object, kind }));
  };
  const all = (await findHelmReleases({ read }, namespace)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const wanted = all.filter((record) => name === undefined || record.name === name);
  if (wanted.length > 0) return wanted;
  throw new KeelsonError(
    `Helm has no release ${name === undefined ? "" : `${name} `}in the namespace ${namespace} on context "${cluster.target.context}". ` +
      (all.length > 0
        ? `It has: ${all.map((record) => record.name).join(", ")}.`
        : "Look for it with `helm list --all-namespaces`."),
  );
}

/** The values of `--source` by release name. The key "" holds the source for all releases. */
function parseSources(given: readonly string[], records: readonly HelmRecord[]): Map<string, string> {
  return new Map(
    given.map((text) => {
      const [, release = "", source = ""] = /^(?:([a-z0-9.-]+)=)?(.*)$/s.exec(text) ?? [];
      if (release && !records.some(({ name }) => name === release))
        throw new KeelsonError(`--source names the release ${release}, which is not among those that are imported.`);
      return [release, source];
    }),
  );
}

/** Asks where a release's chart comes from. Resolves to "" if there is no terminal, or no answer. */
async function askForSource({ name, chart: { metadata } }: HelmRecord, { clean }: Terminal): Promise<string> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return "";
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const question = `Where does the chart of ${name}, ${metadata.name} ${metadata.version}, come from?`;
  try {
    const answer = prompt.question(`${clean(question)}\nA repository's URL, oci://… or a path (empty: from Config): `);
    return (await Promise.race([answer.catch(() => ""), closed])).trim();
  } finally {
    prompt.close();
  }
}

function describeSetting({ key, release, path }: NeededSetting): string {
  const what = path
    ? `${formatPath(path)} in \`helm get values ${release}\``
    : `the chart of ${release}: oci://…, a path, or its name with the repository's URL in ${key.replace(/Chart(\d*)$/, "Repo$1")}`;
  return `\n  ${configVariable(key)}: ${what}`;
}

export async function importHelm(release: string | undefined, flags: HelmFlags, terminal: Terminal): Promise<void> {
  const records = await withCluster(flags, terminal, (cluster) =>
    readReleases(cluster, flags.namespace ?? cluster.target.namespace ?? "default", release),
  );
  const { storedSecrets } = await (await import("@keelson/sources")).helmFormats();
  const sources = parseSources(flags.source ?? [], records);
  const warnings: string[] = [];
  const releases: ImportedRelease[] = [];
  for (const record of records) {
    const { name, namespace, config, info, chart } = record;
    const given = sources.get(name) ?? sources.get("") ?? (flags.json ? "" : await askForSource(record, terminal));
    const source = given.replace(/(?<=^\w+:\/\/)[^/]*@/, "");
    if (source !== given)
      warnings.push(`The login in the source of ${name} is left out. Pass it in repositoryOpts, from Config.`);
    if (info.status !== "deployed")
      warnings.push(`${name} is ${info.status}, so its values may not be those that are deployed.`);
    const { name: chartName, version } = chart.metadata;
    releases.push({
      name,
      namespace,
      chart: chartName,
      version,
      values: config ?? {},
      secrets: storedSecrets(record),
      source,
    });
  }
  const stackName = flags.name ?? release ?? records[0]?.namespace ?? "imported";
  const { text, settings } = await withSchema((schema) => schema.programForReleases(releases, stackName));
  if (settings.length > 0)
    warnings.push(
      `The program reads these from Config. Set them before you run it:${settings.map(describeSetting).join("")}`,
    );
  terminal.out(
    flags.json ? JSON.stringify({ ok: true, program: text, config: settings, warnings }, undefined, 2) : text,
  );
  for (const warning of warnings) terminal.err(warningLine(terminal.clean(warning), colorsFor(process.stderr)));
  terminal.err("Check it with `keelson preview --adopt`, which should change nothing but ownership.");
}
