import { type KubeObject, resourcePath } from "@keelson/cluster";
import {
  LAST_APPLIED,
  SECRET_MARK,
  type SecretPath,
  alwaysSecretFields,
  getPath,
  mapFields,
  mapLeaves,
} from "@keelson/core";
import { findProblems } from "@keelson/readiness";
import { unless } from "../refusals/answers";
import { without } from "../manifests/manifest";
import { masked } from "../manifests/masking";
import { NOTHING, inspectable } from "../pipeline/live/diagnosis";
import { KNOWN } from "../session/connection";
import type { Report } from "../session/report";
import type { Session } from "../session/session";
import { maskKeys } from "../session/shown-steps";
import type { Container, ObjectEvent, ObjectSummary } from "./types";

const [LOG_LINES, LOG_CHARACTERS] = [200, 200_000];

/** A live object, fit to show. `secrets` says where its secrets are. */
export function shownManifest(live: KubeObject, secrets: readonly SecretPath[], report: Report): unknown {
  const { apiVersion, kind, status, ...rest } = live;
  const { annotations, ...metadata } = without(live.metadata, ["managedFields"]);
  const paths = [...alwaysSecretFields(apiVersion, kind), ...secrets];
  const isPod = apiVersion === "v1" && kind === "Pod";
  const strictly = (leaf: unknown): unknown => {
    if (typeof leaf === "string") return report.clean(leaf);
    return typeof leaf === "number" && report.clean(String(leaf)) !== String(leaf) ? SECRET_MARK : leaf;
  };
  // Someone may have pasted a secret into any field.
  const leniently = (leaf: unknown): unknown => (typeof leaf === "string" ? report.redactor.scrubMessage(leaf) : leaf);
  // kubectl's annotation repeats the whole object, secrets included, and so do other tools'.
  const notes =
    annotations && mapLeaves(without(annotations, [LAST_APPLIED]), paths.length > 0 || isPod ? strictly : leniently);
  const object = { apiVersion, kind, ...rest, metadata: { ...metadata, annotations: notes }, status };
  const shown = mapFields(masked(object, paths, report, { byLeaf: true }) as KubeObject, (value, field) =>
    mapLeaves(value, field === "status" || (isPod && field === "spec") ? strictly : leniently),
  );
  // Cleaning a key makes the stack's secrets in it known. A key that is an ordinary word stays readable.
  return maskKeys(shown, (key) => (report.clean(key) === key ? key : report.redactor.scrubMessage(key)));
}

/** Reads an object's events, newest first. Resolves to undefined if this user may not list them. */
export async function readEvents(
  live: KubeObject,
  { connections, signal, report }: Session,
): Promise<ObjectEvent[] | undefined> {
  // Events about a cluster-scoped object are filed under `default`.
  const { namespace = "default", uid } = live.metadata;
  const selection = { resource: KNOWN.events, namespace, fieldSelector: `involvedObject.uid=${uid}` };
  const events = await connections.home.cluster.list(selection, { signal }).catch(unless(403));
  return events
    ?.map((event) => ({
      type: String(event.type ?? "Normal"),
      reason: report.clean(String(event.reason ?? "")),
      message: report.clean(String(event.message ?? "")),
      count: Number(getPath(event, ["series", "count"]) ?? event.count ?? 1),
      time: String(
        getPath(event, ["series", "lastObservedTime"]) ?? event.lastTimestamp ?? event.metadata.creationTimestamp,
      ),
    }))
    .sort((a, b) => b.time.localeCompare(a.time))
    .slice(0, 50);
}

function containersOf({ summary, live }: { summary: ObjectSummary; live: KubeObject }): Container[] {
  const lists = ["containers", "initContainers"].map((list) => getPath(live, ["spec", list]) ?? []);
  const names = (lists.flat() as { name: string }[]).map(({ name }) => name);
  const telling = findProblems(live, { ...NOTHING, pods: [live] }).find(({ log }) => log)?.log;
  const first = telling?.container ?? live.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  return names
    .sort((a, b) => Number(b === first) - Number(a === first))
    .map((name) => ({
      ...{ pod: summary.id, podName: summary.name, name },
      previous: name === telling?.container && telling.previous,
    }));
}

/** The containers of some pods, with the one first whose log tells most: that of the newest failure. */
export function listContainers(pods: readonly { summary: ObjectSummary; live: KubeObject }[]): Container[] {
  const rank = ({ summary, live }: (typeof pods)[number]): number =>
    live.metadata.deletionTimestamp ? 3 : ["failed", "waiting", "ready"].indexOf(summary.health.state);
  const created = ({ live }: (typeof pods)[number]): string => live.metadata.creationTimestamp ?? "";
  return pods.toSorted((a, b) => rank(a) - rank(b) || created(b).localeCompare(created(a))).flatMap(containersOf);
}

/** The end of a container's log. */
export async function tailLog(
  pod: KubeObject,
  query: { container: string; previous: boolean },
  session: Session,
): Promise<string> {
  const { cluster, cleanerFor } = inspectable(pod, session.connections.home, session);
  const { namespace, name } = pod.metadata;
  const path = resourcePath({ resource: KNOWN.pods, namespace, name }, "log");
  let log = "";
  const signal = AbortSignal.any([session.signal, AbortSignal.timeout(15_000)]);
  // The server's own limit on bytes would cut the newest lines.
  await cluster.stream(
    { path, query: { ...query, tailLines: LOG_LINES }, signal },
    (text) => void (log = (log + text).slice(-2 * LOG_CHARACTERS)),
  );
  // A secret that is cut in two would not be recognised, so the text is cleaned with the part before it.
  const cleaned = (await cleanerFor(pod))(log);
  if (log.length <= LOG_CHARACTERS) return cleaned;
  return `…${cleaned.slice(Math.floor(cleaned.length * (1 - LOG_CHARACTERS / log.length)))}`;
}
