import type { ActionOfType } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { NO_PROPERTIES } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { answered } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import { type HelmRecordsData, type ReleaseName, helmRecordsData } from "../release/entry";
import { HELM_RECORDS, RENDERING } from "./entry";
import { listHelmRecords } from "./plan";

export async function storeRelease(
  { rendering, data: planned }: ActionOfType<"store-release">,
  work: ApplyContext,
): Promise<Outcome> {
  const data = rendering ? { ...planned, secrets: await work.store(RENDERING, rendering) } : planned;
  const entry = { data, declared: data.digest };
  if (rendering) await work.checkpoint(entry);
  const { lastRevision: _, unfinished: __, ...stored } = data;
  return { state: NO_PROPERTIES, entry, record: { value: stored, secrets: [] } };
}

/** The latest record goes last, so that Helm never takes an earlier revision for the deployed one. */
export async function retireHelmRecords(
  { node, entry, records }: ActionOfType<"retire-helm-records">,
  work: ApplyContext,
): Promise<Outcome> {
  const { namespace, release } = node.inputs.value as unknown as ReleaseName;
  const connection = work.session.connections.get(node.connectionKey);
  const changed = (): DiagnosticError =>
    new DiagnosticError(
      "changed-since-plan",
      `Helm has worked on the release ${release} since the plan was made.`,
      "Run again.",
    );
  if (records.length > 0) {
    const current = await listHelmRecords(connection, { namespace, release }, work.session.signal);
    if (current.at(-1)?.metadata.resourceVersion !== records.at(-1)?.metadata.resourceVersion) throw changed();
    const names = await work.store(HELM_RECORDS, { records });
    const { copies = [], secrets = [] } = helmRecordsData(entry) ?? {};
    const data: HelmRecordsData = {
      namespace,
      release,
      copies: [...copies, ...names.slice(0, 1)],
      secrets: [...secrets, ...names],
    };
    await work.checkpoint({ data });
  }
  for (const { kind, metadata } of records) {
    const { name, uid, resourceVersion } = metadata;
    const address = { resource: kind === "Secret" ? KNOWN.secrets : KNOWN.configMaps, namespace, name };
    await work
      .write((request) => connection.cluster.delete(address, { ...request, preconditions: { uid, resourceVersion } }))
      .catch((error: unknown) => Promise.reject(answered(error, 409) ? changed() : error));
    work.endStep();
  }
  return { state: NO_PROPERTIES, entry: { declared: "retired" } };
}
