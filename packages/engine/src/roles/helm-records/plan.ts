import type { KubeObject } from "@keelson/cluster";
import { type Action, type NoAction, noAction } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { type KeyedNode, argumentsAs } from "../../model/nodes";
import { makeStep, withStepIds } from "../../model/steps";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { unless } from "../../refusals/answers";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import type { ReleaseName } from "../release/entry";
import type { HelmRecordsEntry } from "./entry";

export interface RetireRecords extends Action<HelmRecordsEntry> {
  readonly entry: HelmRecordsEntry;
  readonly records: readonly KubeObject[];
}

const recordVersion = ({ metadata }: KubeObject): number => Number(metadata.labels?.version);

/** The Secrets, or with Helm's other driver the ConfigMaps, that hold the revisions of a release. Oldest first. */
export async function listHelmRecords(
  { cluster }: ClusterConnection,
  { namespace, release }: ReleaseName,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const lists = [KNOWN.secrets, KNOWN.configMaps].map(async (resource) => {
    const list = cluster.list({ resource, namespace, labelSelector: `owner=helm,name=${release}` }, { signal });
    const records = await (resource === KNOWN.secrets ? list : list.catch(unless(403)));
    return (records ?? []).map((record) => ({ ...record, apiVersion: "v1", kind: resource.kind }));
  });
  return (await Promise.all(lists))
    .flat()
    .filter(({ metadata }) => metadata.name.startsWith("sh.helm.release.v1."))
    .sort((a, b) => recordVersion(a) - recordVersion(b));
}

function refuseBusy(latest: KubeObject | undefined, { namespace, release }: ReleaseName): void {
  const status = latest?.metadata.labels?.status ?? "";
  if (!/^(pending|uninstalling)/.test(status)) return;
  throw new DiagnosticError(
    "helm-release",
    `Helm's release ${namespace}/${release} is ${status}, so Helm may be at work on it.`,
    `Wait until it has finished. If it was interrupted, settle it with \`helm ${status === "pending-install" || status === "uninstalling" ? "uninstall" : "rollback"}\` first.`,
  );
}

/** Retires Helm's records of an adopted release. A run that stopped short of that is finished without being asked again. */
export async function planHelmRecords(
  node: KeyedNode,
  planning: PlanContext,
): Promise<RetireRecords | NoAction<HelmRecordsEntry>> {
  const { connections, signal } = planning.session;
  const entry = entryFor<HelmRecordsEntry>(planning, node);
  const name = argumentsAs<ReleaseName & { adopt?: boolean }>(node.inputs);
  if (entry.declared && !name.adopt) return { ...noAction<HelmRecordsEntry>(node), entry };

  const records = await listHelmRecords(connections.get(node.connectionKey), name, signal);
  refuseBusy(records.at(-1), name);
  const steps = records.map(({ apiVersion, kind, metadata }) =>
    makeStep("delete", node, {
      apiVersion,
      kind,
      name: metadata.name,
      archived: true,
      note: "Helm's record: a copy stays with the stack's state",
    }),
  );
  return {
    type: "retire-helm-records",
    node,
    entry: records.length > 0 ? { ...entry, declared: undefined } : entry,
    records,
    steps: withStepIds(node.key, steps),
    inputs: [name.namespace, name.release],
    basis: records.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]),
  };
}
