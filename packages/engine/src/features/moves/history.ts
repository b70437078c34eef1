import type { RequestOptions } from "@keelson/cluster";
import { NO_PROPERTIES } from "../../model/nodes";
import type { Roles } from "../../pipeline/role";
import type { Inventory } from "../../state/inventory";
import type { RevisionRow } from "../../state/inventory-format";
import { REVISION, type StoredNode, revisionName } from "../../state/revisions";
import { respell } from "./entries";

async function copyRevision(
  row: RevisionRow,
  source: Inventory,
  target: Inventory,
  roles: Roles,
  request: RequestOptions,
): Promise<RevisionRow> {
  const found = row.ok ? await source.store.read(revisionName(source.owner, row.number), REVISION, request) : undefined;
  if (!found) return { ...row, secrets: undefined };
  const documentsIn = (node: StoredNode): readonly string[] => roles(node).revision?.documents?.(node) ?? [];
  // A manifest is the user's, and stays as it was. Only the arguments that name state Secrets are Keelson's own.
  const respelt = ({ inputs, ...rest }: StoredNode): StoredNode => ({
    ...respell(rest, source, target),
    inputs: roles(rest).revision?.documents ? respell(inputs, source, target) : inputs,
  });
  const { nodes, outputs, ...rest } = found.document;
  const revision = { ...respell(rest, source, target), outputs, nodes: nodes.map(respelt) };
  for (const name of nodes.flatMap(documentsIn)) await target.store.secrets.copy(source.store.secrets, name, request);
  const name = revisionName(target.owner, row.number);
  const { parts } = await target.store.overwrite(name, REVISION, revision, request);
  return { ...row, secrets: [name, ...parts, ...revision.nodes.flatMap(documentsIn)] };
}

/** Gives a stack's new name all that the old one knows beside its entries: its revisions, its outputs and its other facts. */
export async function copyHistory(
  source: Inventory,
  target: Inventory,
  roles: Roles,
  request: RequestOptions,
): Promise<void> {
  const { outputs, revisions: rows, formerIds = [], ...facts } = source.facts;
  const revisions: RevisionRow[] = [];
  for (const row of rows) revisions.push(await copyRevision(row, source, target, roles, request));
  const { digestKey, hasSummary, transfer } = target.facts;
  target.setFacts({
    ...respell(facts, source, target),
    ...{ digestKey, hasSummary, transfer, outputs, revisions },
    formerIds: [...formerIds, source.owner.id].filter((id) => id !== target.owner.id),
  });
}

/** Empties a stack's old inventory, so that it only says where the stack has gone. */
export function leaveForwarding(source: Inventory, renamedTo: string): void {
  const { digestKey, defaultNamespace, hasSummary, updated } = source.facts;
  for (const key of [...source.entries.keys()]) source.fold(key, "remove");
  source.setFacts({
    ...Object.fromEntries(Object.keys(source.facts).map((name) => [name, undefined])),
    ...{ digestKey, defaultNamespace, hasSummary, updated, renamedTo },
    ...{ outputs: NO_PROPERTIES, installed: [], contexts: {}, revisions: [] },
  });
}
