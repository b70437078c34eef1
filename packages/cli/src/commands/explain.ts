import type { Cluster } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import type * as Schema from "@keelson/schema";
import type { Command } from "commander";
import type { Terminal } from "../terminal";
import { addClusterFlags, crdsPath, wantsCluster, withCluster, type ClusterFlags } from "./catalogue/cluster";
import { readCrds, withSchema } from "./catalogue/load";
import { renderExplanation } from "./catalogue/render-explanation";

interface Flags extends ClusterFlags {
  kubeVersion?: string;
  recursive?: boolean;
  crd?: string[];
  json?: boolean;
}

/** What a cluster knows about a kind: its CRD, or else the release and the descriptions of the built-in one. */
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
    version: schema.nearestRelease(await cluster.discovery.version()),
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
    schema.explain(query, { ...source, version: flags.kubeVersion ?? source.version, recursive: flags.recursive });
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

/** Adds `keelson explain`. */
export function registerExplain(program: Command, terminal: Terminal): void {
  const command = program
    .command("explain")
    .description("describe a kind or one of its fields, with an example")
    .argument("<kind>", "such as deploy or apps/v1/Deployment, or a field: deploy.spec.strategy")
    .option("--kube-version <release>", "the release to describe, such as 1.30 (default: the newest)")
    .option("--recursive", "list the whole tree of fields")
    .option("--crd <location>", "read CRDs from a file, folder or URL; repeatable", (next, all: string[] = []) => [
      ...all,
      next,
    ]);
  addClusterFlags(command, "ask the cluster even for a built-in kind; other kinds are always looked up there")
    .option("--json", "print one JSON document")
    .addHelpText("after", "\nExample:\n  keelson explain deploy.spec.strategy --kube-version 1.30")
    .action(async (query: string, flags: Flags) => {
      const explanation = await withSchema((schema) => lookUp(schema, query, flags, terminal));
      if (flags.json) terminal.out(JSON.stringify(explanation, bigintsAsText, 2));
      else terminal.out(renderExplanation(explanation, flags.recursive === true, terminal));
    });
}
