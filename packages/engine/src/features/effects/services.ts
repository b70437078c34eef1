import type { KubeObject } from "@keelson/cluster";
import { getPath, isRecord, sameData } from "@keelson/core";
import { selectorMatches } from "@keelson/readiness";
import type { Effect } from "../../model/events";
import { type Found, type ObjectChange, inWords, isKind } from "./changes";
import { belongsTo, endsAllPods, hasEnded, podTemplate, wantedPods } from "./workloads";

type Labels = Record<string, string>;

function selectorOf(service: KubeObject | undefined): Labels | undefined {
  const selector = getPath(service, ["spec", "selector"]);
  const isPlain = isRecord(selector) && Object.values(selector).every((value) => typeof value === "string");
  return isPlain && Object.keys(selector).length > 0 ? (selector as Labels) : undefined;
}

const templateLabels = (workload: KubeObject | undefined): Labels | undefined =>
  podTemplate(workload)?.metadata?.labels;

/** Whether a change can take a Service's backends away. Only then are a namespace's pods worth asking for. */
export function mayStrandService(change: ObjectChange): boolean {
  const { op, before, after } = change;
  if (isKind(change, "/Service"))
    return before !== undefined && after !== undefined && !sameData(selectorOf(before), selectorOf(after));
  if (!podTemplate(before) || isKind(change, "batch/Job", "batch/CronJob")) return false;
  return op === "delete" || wantedPods(change) === 0 || !sameData(templateLabels(before), templateLabels(after));
}

/** The Services of one namespace that have backends now, and will have none. */
export function backendEffects(
  changes: readonly ObjectChange[],
  services: readonly KubeObject[],
  pods: readonly KubeObject[],
): Found[] {
  const running = pods.filter((pod) => !hasEnded(pod));
  const workloads = changes.filter(({ before, after }) => podTemplate(before ?? after));
  const ender = (pod: KubeObject): ObjectChange | undefined =>
    workloads.find((one) => one.before && belongsTo(pod, one.before) && endsAllPods(one));
  const later = [
    ...running.filter((pod) => !ender(pod)).map(({ metadata }) => metadata.labels),
    ...workloads
      .filter((one) => wantedPods(one) > 0 && !isKind(one, "batch/CronJob"))
      .map(({ after }) => templateLabels(after)),
  ];
  return services.flatMap((service): Found[] => {
    const { name } = service.metadata;
    const own = changes.find((one) => isKind(one, "/Service") && one.identity.name === name);
    const selector = selectorOf(own ? own.after : service);
    const backends = running.filter(({ metadata }) => selectorMatches(selectorOf(service), metadata.labels));
    if (!selector || backends.length === 0 || later.some((labels) => selectorMatches(selector, labels ?? {})))
      return [];
    const effect = { type: "no-backends", severity: "warning" } as const;
    if (own && mayStrandService(own))
      return [{ ...effect, id: own.id, message: "it loses its last backend: no pod matches the new selector" }];
    const causes = new Set(backends.flatMap((pod) => ender(pod)?.id ?? []));
    return [...causes].map((id) => ({ ...effect, id, message: `Service ${name} loses its last backend` }));
  });
}

/** The addresses that a Service gives up. */
export function addressEffects(change: ObjectChange): Effect[] {
  const { op, before, after } = change;
  if (!before || !isKind(change, "/Service")) return [];
  const spec = (service: KubeObject | undefined, field: string): unknown => getPath(service, ["spec", field]);
  const isKept = (field: string, types: string[]): boolean =>
    after !== undefined &&
    types.includes(String(spec(after, "type") ?? "ClusterIP")) &&
    (op === "update" || spec(after, field) !== undefined);
  const ingress = (getPath(before, ["status", "loadBalancer", "ingress"]) ?? []) as {
    ip?: string;
    hostname?: string;
  }[];
  const nodePorts = (service: KubeObject | undefined): unknown[] =>
    [spec(service, "ports") ?? []].flat().flatMap((port) => getPath(port, ["nodePort"]) ?? []);
  const staying = isKept("ports", ["NodePort", "LoadBalancer"]) ? nodePorts(after) : [];
  const ip = spec(before, "clusterIP");
  const keepsIp =
    isKept("clusterIP", ["ClusterIP", "NodePort", "LoadBalancer"]) &&
    (op === "update" || spec(after, "clusterIP") === ip);
  const lost = [
    ...(isKept("loadBalancerIP", ["LoadBalancer"]) ? [] : ingress.map((one) => one.ip ?? one.hostname ?? "")),
    // Who deletes a Service knows that its inner address goes.
    ...(ip && ip !== "None" && op !== "delete" && !keepsIp ? [String(ip)] : []),
    ...(spec(before, "type") === "NodePort" ? nodePorts(before) : [])
      .filter((port) => !staying.includes(port))
      .map((port) => `node port ${String(port)}`),
  ];
  return lost.length > 0
    ? [{ type: "address", severity: "warning", message: `it loses its address: ${inWords(lost)}` }]
    : [];
}
