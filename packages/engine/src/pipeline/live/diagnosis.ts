import { type KubeObject, type Selection, resourcePath } from "@keelson/cluster";
import { type SecretPath, groupKind as toGroupKind } from "@keelson/core";
import { type Problem, type Surroundings, findProblems } from "@keelson/readiness";
import { findReferences, podTemplatePath } from "@keelson/schema";
import { notePodSecrets } from "../../manifests/pod-secrets";
import { PVC, SECRET } from "../../model/identity";
import { unless } from "../../refusals/answers";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { Inspectable, Session } from "../../session/session";

const LOG_LINES = 10;
const MAX_PROBLEMS = 3;

/** Where to look for the reasons why an object is not ready. */
function diagnosticSelections(object: KubeObject): Partial<Record<keyof Surroundings, Selection>> {
  // Events about a cluster-scoped object are filed under `default`.
  const { namespace = "default" } = object.metadata;
  const events = { resource: KNOWN.events, namespace };
  if (toGroupKind(object) === PVC || !podTemplatePath(object)) return { events };
  return {
    events,
    pods: { resource: KNOWN.pods, namespace },
    claims: { resource: KNOWN.claims, namespace },
    ...(object.kind === "Deployment" && { replicaSets: { resource: KNOWN.replicaSets, namespace } }),
    ...(object.kind === "CronJob" && { jobs: { resource: KNOWN.jobs, namespace } }),
  };
}

export const NOTHING: Surroundings = { pods: [], replicaSets: [], claims: [], events: [] };

/** What the shared watches show around an object now. What the user may not watch is missing from the picture. */
export function watchedSurroundings(connection: ClusterConnection, object: KubeObject): Surroundings {
  const seen = Object.entries(diagnosticSelections(object)).map(([name, selection]) => [
    name,
    [...connection.cluster.follow(selection).objects()],
  ]);
  return { ...NOTHING, ...Object.fromEntries(seen) };
}

export const watchedProblems = (connection: ClusterConnection, object: KubeObject): Problem[] =>
  findProblems(object, watchedSurroundings(connection, object));

async function readLog(
  connection: ClusterConnection,
  namespace: string | undefined,
  { pod, container, previous }: NonNullable<Problem["log"]>,
  signal: AbortSignal,
): Promise<string[]> {
  const path = resourcePath({ resource: KNOWN.pods, namespace, name: pod }, "log");
  // A crashing container may have been restarted, or its predecessor collected, since we looked.
  for (const earlier of [previous, !previous]) {
    const query = { container, previous: earlier, tailLines: LOG_LINES, limitBytes: 20_000 };
    const log = await connection.cluster
      .request({ method: "GET", path, query, signal, retryUntil: 0, stallTimeout: 3_000 })
      .catch(() => "");
    if (typeof log === "string" && log.trim() && !log.startsWith("unable to retrieve container logs"))
      return log.trimEnd().split("\n");
  }
  return [];
}

/** A container may log any Secret that it reads, also one that no stack declares. */
async function maskReferencedSecrets(
  object: KubeObject,
  connection: ClusterConnection,
  { report, signal }: Session,
): Promise<void> {
  const names = new Set(
    findReferences(object, object).flatMap(({ groupKind, name }) => (groupKind === SECRET ? [name] : [])),
  );
  for (const name of names) {
    const address = { resource: KNOWN.secrets, namespace: object.metadata.namespace, name };
    const value = await connection.cluster.get(address, { signal }).catch(unless(400, 403));
    report.redactor.addSecrets({ value, secrets: [] });
  }
}

/** @param secrets where the object has secrets, which its pods copy */
export function inspectable(
  object: KubeObject,
  connection: ClusterConnection,
  session: Session,
  secrets: readonly SecretPath[] = [],
): Inspectable {
  return {
    object,
    cluster: connection.cluster,
    async cleanerFor(pod) {
      if (pod !== object) notePodSecrets(pod, { workload: object, secrets }, session.report.redactor);
      await maskReferencedSecrets(pod, connection, session);
      return (text) => session.report.clean(text);
    },
  };
}

/** Whether an event only says again what the problem does. Each attempt to create a pod has another name for it. */
function repeats(event: string, message: string): boolean {
  return message.includes(event.replace(/^\w+: (.*is forbidden: )?/, ""));
}

/** Takes a fresh look at what is around an object. */
export async function readSurroundings(
  { signal }: Session,
  connection: ClusterConnection,
  object: KubeObject,
): Promise<Surroundings> {
  const lists = Object.entries(diagnosticSelections(object)).map(async ([name, selection]) => [
    name,
    await connection.cluster.list(selection, { signal, retryUntil: 0 }).catch(() => []),
  ]);
  return { ...NOTHING, ...Object.fromEntries(await Promise.all(lists)) };
}

/**
 * The headline, then each cause with its events and the last lines of its log.
 * @param known the problems and their surroundings, if the caller has looked already
 */
export async function diagnose(
  session: Session,
  connection: ClusterConnection,
  object: KubeObject,
  headline: string,
  known?: { surroundings: Surroundings; problems: Problem[] },
): Promise<string> {
  const { report, signal } = session;
  await maskReferencedSecrets(object, connection, session);
  const surroundings = known?.surroundings ?? (await readSurroundings(session, connection, object));
  const problems = known?.problems ?? findProblems(object, surroundings);
  const details = problems.slice(0, MAX_PROBLEMS).map(async ({ message, events, log }) => {
    const pod = surroundings.pods.find(({ metadata }) => metadata.name === log?.pod);
    if (pod) await inspectable(object, connection, session).cleanerFor(pod as KubeObject);
    const lines = log ? await readLog(connection, object.metadata.namespace, log, signal) : [];
    return [
      `  ${message}`,
      ...events.filter((event) => !repeats(event, message)).map((event) => `    event: ${event}`),
      ...(lines.length ? ["    last log lines:"] : []),
      ...lines.map((line) => `    | ${line}`),
    ];
  });
  const more = problems.length > MAX_PROBLEMS ? [`  and ${problems.length - MAX_PROBLEMS} more`] : [];
  return report.clean([headline, ...(await Promise.all(details)).flat(), ...more].join("\n"));
}
