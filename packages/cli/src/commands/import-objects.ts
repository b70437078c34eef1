import path from "node:path";
import { ApiError, type Cluster, type KubeObject } from "@keelson/cluster";
import { KeelsonError, plural } from "@keelson/core";
import { formatTitle, listSome } from "@keelson/engine";
import type { Terminal } from "../terminal";
import { type ClusterFlags, withCluster } from "./catalogue/cluster";
import { withSchema } from "./catalogue/load";

interface Flags extends ClusterFlags {
  name?: string;
  json?: boolean;
  namespace?: string;
  selector?: string;
}

interface Source {
  object: KubeObject;
  title: string;
  /** The object as it was in a cluster, if it comes from one. */
  live?: KubeObject | undefined;
}

const warner =
  (terminal: Terminal) =>
  (message: string): void =>
    terminal.err(`${terminal.colors.yellow("warning:")} ${terminal.clean(message)}`);

/** @param around other live objects, which may tell what a controller has made or sets */
async function printProgram(
  sources: Source[],
  around: KubeObject[],
  name: string,
  { json }: Flags,
  terminal: Terminal,
): Promise<void> {
  const warn = warner(terminal);
  const { kept, text, findings, settings } = await withSchema(({ asDeclared, isDerived, programFor }) => {
    const context = [...sources.flatMap(({ live }) => live ?? []), ...around].filter(({ kind }) =>
      /^(Service|StatefulSet|HorizontalPodAutoscaler)$/.test(kind),
    );
    const declared = sources
      .filter(({ live }) => !live || !isDerived(live, context))
      .map((source) => ({ ...source, object: source.live ? asDeclared(source.live, context) : source.object }));
    if (declared.length === 0)
      throw new KeelsonError("Controllers have made all of these objects. Import those that they were made from.");
    const live = declared.filter((source) => source.live).map(({ object }) => object);
    return {
      kept: declared,
      ...programFor(
        declared.map(({ object }) => object),
        name,
        live,
      ),
    };
  });
  terminal.out(json ? JSON.stringify({ ok: true, program: text, config: settings }, undefined, 2) : text);

  for (const { index, message } of findings)
    warn(`${kept[index]!.title}: ${message} It is kept as an untyped CustomResource.`);
  for (const {
    object: { apiVersion, kind, data, stringData },
    title,
    live,
  } of kept)
    if (!live && apiVersion === "v1" && kind === "Secret" && (data ?? stringData))
      warn(`${title}: its values are now in the program. Move them to Config before you commit it.`);
  if (kept.length < sources.length)
    terminal.err(
      `note: left out ${plural(sources.length - kept.length, "object")} that controllers or tools have made.`,
    );
  const lines = settings.map(
    ({ key, secret, field, isBase64 }) => `${key}: ${field} of the Secret ${secret}${isBase64 ? ", in base64" : ""}`,
  );
  if (lines.length > 0)
    terminal.err(
      terminal.clean(`Set each of these with \`keelson config set --secret KEY\`:${listSome(lines, Infinity)}`),
    );
}

function defaultStackName(location: string): string {
  return (
    path
      .parse(location)
      .name.toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "imported"
  );
}

export async function importYaml(locations: string[], flags: Flags, terminal: Terminal): Promise<void> {
  const { readManifests } = await import("@keelson/sources");
  // The reader drops what the server has written, by which a dump is known.
  const dumped = new Map<object, KubeObject>();
  const complete = (object: object): void => {
    const { metadata } = object as Partial<KubeObject>;
    if (metadata?.uid ?? metadata?.resourceVersion) dumped.set(object, structuredClone(object) as KubeObject);
  };
  const manifests = await readManifests(locations, { warn: warner(terminal), complete });
  const sources = manifests.map(({ object, file, line }) => ({
    object,
    live: dumped.get(object),
    title: `${object.kind} ${object.metadata.name} (${file}:${line})`,
  }));
  await printProgram(sources, [], flags.name ?? defaultStackName(locations[0]!), flags, terminal);
}

async function readNamespace(
  cluster: Cluster,
  { namespace = "", selector }: Flags,
  terminal: Terminal,
): Promise<{ chosen: KubeObject[]; around: KubeObject[] }> {
  const records = await withSchema(({ RECORD_KINDS }) => RECORD_KINDS);
  const { resources, unreachable } = await cluster.discovery.all();
  const unread = [...unreachable];
  const unlessForbidden =
    (name: string) =>
    (error: unknown): undefined => {
      if (!(error instanceof ApiError) || error.status !== 403) throw error;
      unread.push(name);
    };
  const own = await cluster
    .get({ resource: resources.find(({ kind }) => kind === "Namespace")!, name: namespace })
    .catch(unlessForbidden("namespaces"));
  const kinds = resources
    .filter(
      (one, index) => resources.findIndex(({ group, kind }) => group === one.group && kind === one.kind) === index,
    )
    .filter(
      ({ namespaced, verbs, kind }) =>
        namespaced && verbs.includes("list") && verbs.includes("create") && !records.includes(kind),
    );
  const list = async (wanted: typeof kinds, labelSelector?: string): Promise<KubeObject[]> =>
    (
      await Promise.all(
        wanted.map((resource) =>
          cluster.list({ resource, namespace, labelSelector }).catch(unlessForbidden(resource.plural)),
        ),
      )
    ).flatMap((items) => items ?? []);
  const objects = (await list(kinds, selector)).filter(({ metadata }) => !metadata.deletionTimestamp);
  const around = selector
    ? await list(kinds.filter(({ kind }) => /^(StatefulSet|HorizontalPodAutoscaler)$/.test(kind)))
    : [];
  if (unread.length > 0)
    warner(terminal)(`The program lacks what could not be read: ${[...new Set(unread)].sort().join(", ")}.`);
  if (objects.length === 0)
    throw new KeelsonError(
      `The context "${cluster.target.context}" has nothing in the namespace ${namespace}${selector ? ` with ${selector}` : ""}. Check the spelling.`,
    );
  return { chosen: own && !/^(default$|kube-)/.test(namespace) ? [own, ...objects] : objects, around };
}

export async function importCluster(flags: Flags & { namespace: string }, terminal: Terminal): Promise<void> {
  const { chosen, around } = await withCluster(flags, terminal, (cluster) => readNamespace(cluster, flags, terminal));
  const sources = chosen.map((object) => ({
    object,
    live: object,
    title: formatTitle({ ...object, ...object.metadata }),
  }));
  await printProgram(sources, around, flags.name ?? flags.namespace, flags, terminal);
}
