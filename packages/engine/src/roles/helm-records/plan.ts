import type { KubeObject } from "@keelson/cluster";
import { unless } from "../../refusals/answers";
import type { Action } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { KeyedNode } from "../../model/nodes";
import type { ReleaseName } from "../release/entry";
import { makeStep, withStepIds } from "../../model/steps";
import { type ClusterConnection, KNOWN } from "../../session/connection";
import { type PlanContext, entryFor, noAction } from "../../pipeline/plan/context";

export const recordVersion = ({ metadata }: KubeObject): number => Number(metadata.labels?.version);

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
export async function planHelmRecords(node: KeyedNode, planning: PlanContext): Promise<Action> {
  const { connections, signal } = planning.session;
  const entry = entryFor(planning, node);
  const name = node.inputs.value as unknown as ReleaseName & { adopt?: boolean };
  if (entry.declared && !name.adopt) return { ...noAction(node), entry };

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
