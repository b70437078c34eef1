import type { Cluster } from "@keelson/cluster";
import { apiGroup } from "@keelson/core";
import * as schema from "@keelson/schema";
import { HttpError } from "./access";
import type { Catalogue, ClusterKinds, FieldMatch, KindName, KindView } from "./api";

/** The options of a request that gives up soon, so that a page which needs no cluster doesn't wait for one. */
const briefly = (): { signal: AbortSignal; retryUntil: number } => ({
  signal: AbortSignal.timeout(5_000),
  retryUntil: 0,
});

/** Reads from the catalogue. A kind or a version that doesn't exist is the address's fault. */
function lookUp<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof schema.SchemaError ? new HttpError(404, error.message) : error;
  }
}

const toKindName = (one: Parameters<typeof schema.aliasesOf>[0]): KindName => ({
  apiVersion: one.apiVersion,
  kind: one.kind,
  aliases: schema.aliasesOf(one),
});

/** The built-in kinds of a Kubernetes version, by default the newest. */
export function catalogue(asked: string | undefined): Catalogue {
  const versions = schema.knownVersions();
  const minor = lookUp(() => schema.knownMinor(asked ?? versions[0]!));
  const served = schema.builtInKinds().filter((kind) => schema.isServed(kind, minor));
  return { versions, version: `1.${minor}`, kinds: served.map(toKindName) };
}

/** The cluster's Kubernetes version, and the kinds of its CRDs. */
export async function clusterKinds(cluster: Cluster): Promise<ClusterKinds> {
  const { discovery } = cluster;
  const [version, { resources }] = await Promise.all([discovery.version(), discovery.all()]);
  // The next request must find the CRDs that have been added since.
  discovery.invalidate();
  const resource = resources.find(({ kind }) => kind === "CustomResourceDefinition")!;
  const names = new Set(
    (await cluster.list({ resource }, { metadataOnly: true })).map(({ metadata }) => metadata.name),
  );
  const custom = resources.filter(({ plural, group }) => names.has(`${plural}.${group}`));
  return {
    version: schema.nearestVersion(version),
    kinds: custom.map(toKindName),
  };
}

/** The cluster's own descriptions of fields, if it has this Kubernetes version. Otherwise the build's are used. */
async function descriptionsOf(
  cluster: Cluster,
  apiVersion: string,
  version: string | undefined,
): Promise<schema.ExplainOptions["descriptions"]> {
  const { gitVersion } = await cluster.request<{ gitVersion: string }>({
    method: "GET",
    path: "/version",
    ...briefly(),
  });
  if (schema.nearestVersion(gitVersion) !== version) return undefined;
  const path = `/openapi/v3/${apiGroup(apiVersion) ? "apis" : "api"}/${apiVersion}`;
  return schema.descriptionsIn(await cluster.request({ method: "GET", path, ...briefly() }));
}

/** @param id `apps/v1/Deployment` */
export async function describeKind(
  id: string,
  version: string | undefined,
  connect: () => Promise<Cluster>,
): Promise<KindView> {
  const [, apiVersion = "", kind = ""] = /^([a-z0-9][a-z0-9.-]*(?:\/[a-z0-9-]+)?)\/([\w-]+)$/.exec(id) ?? [];
  const explain = (options: schema.ExplainOptions): KindView => {
    const {
      example: _example,
      path: _path,
      ...view
    } = lookUp(() => schema.explain(id, { ...options, recursive: true }));
    return view;
  };
  if (schema.kindFacts(apiVersion, kind)) {
    const descriptions = await connect()
      .then((cluster) => descriptionsOf(cluster, apiVersion, version))
      .catch(() => undefined);
    return { ...explain({ version, descriptions }), history: schema.history(id) };
  }
  const cluster = kind ? await connect() : undefined;
  const resource = await cluster?.discovery.find(apiVersion, kind);
  if (!cluster || !resource) throw new HttpError(404, schema.noSuchKind(id, schema.builtInKinds()));
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${resource.plural}.${resource.group}`;
  return explain({ crds: [await cluster.request<object>({ method: "GET", path })] });
}

/** How long a cluster's CRDs are searched before they are read again, in milliseconds. */
const CRDS_LIFETIME = 60_000;
let definitions: { read: number; crds: Promise<object[]> } | undefined;

/** Finds fields by name, in the built-in kinds of a version and, if the cluster answers, in its CRDs. */
export async function searchFields(
  words: string,
  version: string | undefined,
  connect: () => Promise<Cluster>,
): Promise<FieldMatch[]> {
  const list = async (): Promise<object[]> => {
    const path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    return (await (await connect()).request<{ items: object[] }>({ method: "GET", path, ...briefly() })).items;
  };
  if (!definitions || Date.now() - definitions.read > CRDS_LIFETIME)
    definitions = { read: Date.now(), crds: list().catch(() => []) };
  const crds = await definitions.crds;
  return lookUp(() => schema.findFields(words, { version, crds }));
}
