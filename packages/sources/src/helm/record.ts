import { gunzipSync, gzipSync } from "node:zlib";
import {
  type ClusterFacts,
  type HelmRecord,
  KeelsonError,
  type LiveObject,
  getPath,
  parseJson,
  stringifyJson,
} from "@keelson/core";
import { limits } from "../reader/limits";
import { secretValues } from "./notes";
import { parseOutput } from "./output";

/** Decodes a release record. Helm's own encoding lies under the one that the API gives every Secret. */
export function decodeRecord({ kind, metadata, data }: LiveObject): HelmRecord {
  try {
    const stored = String(getPath(data, ["release"]));
    const packed = Buffer.from(kind === "Secret" ? Buffer.from(stored, "base64").toString() : stored, "base64");
    const record = parseJson(gunzipSync(packed, { maxOutputLength: 2 * limits.bytes }).toString()) as HelmRecord;
    if (typeof record.chart.metadata.name === "string" && Number.isInteger(record.version)) return record;
  } catch {
    // The cause would quote the record, which holds the release's secrets.
  }
  throw new KeelsonError(
    `The ${kind} ${metadata.namespace}/${metadata.name} is labelled as Helm's record of a release, but can't be decoded. ` +
      "Restore it, or delete it.",
  );
}

/** A record as the object that Helm keeps it in. */
export function recordObject(record: HelmRecord, kind = "Secret"): LiveObject {
  const { name, namespace, version, info } = record;
  const labels = { owner: "helm", name, version: String(version), status: info.status ?? "" };
  const release = gzipSync(stringifyJson(record)).toString("base64");
  return {
    apiVersion: "v1",
    kind,
    metadata: { name: `sh.helm.release.v1.${name}.v${version}`, namespace, labels },
    ...(kind === "Secret" ? { type: "helm.sh/release.v1", data: { release: btoa(release) } } : { data: { release } }),
  };
}

/** The latest revision of each release that Helm has in a namespace, or of the one with this name. */
export async function findHelmReleases(
  cluster: Pick<ClusterFacts, "read">,
  namespace: string,
  name?: string,
): Promise<HelmRecord[]> {
  const labelSelector = `owner=helm${name === undefined ? "" : `,name=${name}`}`;
  const lists = await Promise.all(
    ["Secret", "ConfigMap"].map((kind) => cluster.read({ apiVersion: "v1", kind, namespace, labelSelector })),
  );
  const revision = ({ metadata }: LiveObject): number => Number(metadata.labels?.version);
  const oldestFirst = lists
    .flat()
    .filter(({ metadata }) => metadata.name.startsWith("sh.helm.release.v1."))
    .sort((a, b) => revision(a) - revision(b));
  return [...new Map(oldestFirst.map((one) => [one.metadata.labels?.name, one])).values()]
    .map(decodeRecord)
    .filter(({ info }) => info.status !== "uninstalled");
}

/** A record's objects and hooks, as `helm template` would print them. */
export function recordText({ manifest = "", hooks }: HelmRecord): string {
  return [manifest, ...(hooks ?? []).map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}\n`)].join("");
}

/** The values in the Secrets that a release has deployed. */
export function storedSecrets(record: HelmRecord): string[] {
  return parseOutput(recordText(record), `Helm's record of ${record.name}`)
    .filter(({ object }) => object.kind === "Secret")
    .flatMap(({ object }) => secretValues(object));
}
