import type { Cluster } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import type * as Schema from "@keelson/schema";
import type { Terminal } from "../terminal";
import { crdsPath, wantsCluster, withCluster, type ClusterFlags } from "./catalogue/cluster";
import { readCrds, withSchema } from "./catalogue/load";
import { renderExplanation } from "./catalogue/render-explanation";

interface Flags extends ClusterFlags {
  kubeVersion?: string;
  recursive?: boolean;
  crd?: string[];
  json?: boolean;
}

/** What a cluster knows about a kind: its CRD, or else the Kubernetes version and the descriptions of the built-in kind. */
async function askCluster(schema: typeof Schema, cluster: Cluster, query: string): Promise<Schema.ExplainOptions> {
  const { resources, unreachable } = await cluster.discovery.all();
  const isBuiltIn = ({ apiVersion, kind }: (typeof resources)[number]): boolean => !!schema.kindFacts(apiVersion, kind);
  const served = schema.matchKinds(query, resources).map(({ kind }) => kind);
  const resource = served.find(isBuiltIn) ?? served[0];
  if (!resource) {
    const caveat = unreachable.length > 0 ? `, except in ${unreachable.join(", ")}, which did not answer` : "";
    throw new KeelsonError(
      `${schema.noSuchKind(query, resources)} Looked in context "${cluster.target.context}"${caveat}.`,
    );
  }
  const get = (path: string): Promise<object> => cluster.request<object>({ method: "GET", path });
  if (!isBuiltIn(resource)) return { crds: [await get(`${crdsPath}/${resource.plural}.${resource.group}`)] };

  const document = await get(`/openapi/v3/${resource.group ? "apis" : "api"}/${resource.apiVersion}`);
  return {
    version: schema.nearestVersion(await cluster.discovery.version()),
    descriptions: schema.descriptionsIn(document),
  };
}

async function lookUp(
  schema: typeof Schema,
  query: string,
  flags: Flags,
  terminal: Terminal,
): Promise<Schema.Explanation> {
  const explain = (source: Schema.ExplainOptions): Schema.Explanation =>
    schema.explain(query, {
      ...source,
      // A cluster's descriptions hold for its own version.
      ...(flags.kubeVersion && { version: flags.kubeVersion, descriptions: undefined }),
      recursive: flags.recursive,
    });
  const fromCluster = (): Promise<Schema.ExplainOptions> =>
    withCluster(flags, terminal, (cluster) => askCluster(schema, cluster, query));

  if (flags.crd && wantsCluster(flags)) throw new KeelsonError("Give either --crd or a cluster, not both.");
  if (flags.crd) return explain({ crds: await readCrds(flags.crd) });
  if (wantsCluster(flags)) return explain(await fromCluster());
  if (schema.matchKinds(query, schema.builtInKinds()).length > 0) return explain({});

  const source = await fromCluster().catch((error: unknown) => {
    // Without a cluster to ask, a slip of the hand is likelier than a custom kind.
    if (!KeelsonError.isInstance(error) || !error.cause) throw error;
    const reason = `If it is a custom kind, give its CRD with --crd. The cluster could not be asked: ${error.message}`;
    throw new KeelsonError(`${schema.noSuchKind(query, schema.builtInKinds())}\n${reason}`);
  });
  return explain(source);
}

const bigintsAsText = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value);

export async function explain(query: string, flags: Flags, terminal: Terminal): Promise<void> {
  const explanation = await withSchema((schema) => lookUp(schema, query, flags, terminal));
  if (flags.json) terminal.out(JSON.stringify(explanation, bigintsAsText, 2));
  else terminal.out(renderExplanation(explanation, flags.recursive === true, terminal));
}
