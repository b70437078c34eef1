import { DiagnosticError } from "../../model/errors";
import { NO_PROPERTIES, argumentsAs } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { answered } from "../../refusals/answers";
import { KNOWN } from "../../session/connection";
import type { ReleaseName } from "../release/entry";
import { HELM_RECORDS, type HelmRecordsEntry, helmRecordsData } from "./entry";
import { type RetireRecords, listHelmRecords } from "./plan";

/** The latest record goes last, so that Helm never takes an earlier revision for the deployed one. */
export async function retireHelmRecords(
  { node, entry, records }: RetireRecords,
  work: ApplyContext<HelmRecordsEntry>,
): Promise<Outcome> {
  const { namespace, release } = argumentsAs<ReleaseName>(node.inputs);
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
    const data = {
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
  return { properties: NO_PROPERTIES, entry: { declared: "retired" } };
}
