import type { RequestOptions } from "@keelson/cluster";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { Transfer } from "../../model/footprint";
import type { Roles } from "../../pipeline/role";
import { flatMapInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { tellOtherClusters } from "../contracts/other-clusters";
import { documentsOf, entriesOf, giveAway, receive, respell } from "./entries";
import { copyHistory, leaveForwarding } from "./history";

/** The two stacks of a move or a rename. Both are locked. */
export interface Parties {
  session: Session;
  source: Inventory;
  target: Inventory;
  roles: Roles;
}

/** Puts the objects of entries down to the target, and reports each failure. Resolves to whether all have succeeded. */
export async function reassignAll(
  entries: readonly Entry[],
  { session, source, target, roles }: Parties,
  { dryRun = false } = {},
): Promise<boolean> {
  const { connections, report, signal, limit } = session;
  const failures = report.failures;
  await flatMapInBatches(entries, async (entry) => {
    try {
      const { reassign } = roles(entry);
      const connection = reassign && connections.forCluster(entry.cluster);
      if (reassign && !connection)
        throw new DiagnosticError(
          "no-provider",
          "It is in another cluster, which neither a provider nor the context that last led there reaches.",
          "Run the command where the program is, before its Provider is taken out.",
        );
      const [key, urn] = respell([entry.key, entry.urn] as const, source, target);
      const how = connection && { from: source.owner, to: target.owner, urn, connection, request: { signal, dryRun } };
      const fields = how && (await limit(() => reassign!(entry, how)));
      if (dryRun) return [];
      if (fields) target.fold(key, fields);
      report.progress(entry.key, { state: "done" });
    } catch (error) {
      signal.throwIfAborted();
      if (!dryRun) report.progress(entry.key, { state: "failed" });
      report.fail(error, entry);
    }
    return [];
  });
  return report.failures === failures;
}

/**
 * Carries a move or a rename out. Each step can be taken again, and both stacks refuse every other command from the
 * first to the last, so a kill at any point loses nothing. The target is marked first: a source that is not yet marked
 * is still whole.
 */
export async function carryOut(transfer: Transfer, parties: Parties, request: RequestOptions): Promise<boolean> {
  const { session, source, target, roles } = parties;
  const isRename = transfer.keys === undefined;
  const entries = entriesOf(source, transfer);
  const save = (inventory: Inventory, facts: Parameters<Inventory["setFacts"]>[0] = {}): Promise<void> => {
    session.signal.throwIfAborted();
    inventory.setFacts(facts);
    return inventory.save(request);
  };

  await save(target, { transfer, renamedTo: undefined });
  if (isRename ? !source.facts.renamedTo : entries.length > 0) {
    await save(source, { transfer });
    for (const name of documentsOf(entries, roles))
      await target.store.secrets.copy(source.store.secrets, name, request);
    if (isRename) await copyHistory(source, target, roles, request);
    receive(entries, source, target, { isRename });
    await save(target);
    if (!(await reassignAll(entries, parties))) return false;
    await save(target);
    if (isRename) {
      const { reads = [] } = source.facts.contract ?? {};
      await tellOtherClusters([], reads, { ...session, owner: target.owner }, source.facts, request);
      await tellOtherClusters(reads, [], session, source.facts, request);
      leaveForwarding(source, transfer.to);
    } else giveAway(entries, source, transfer.to);
  }
  if (source.existed) {
    await save(source, { transfer: undefined });
    await source.sweep(request);
  }
  await save(target, { transfer: undefined });
  return true;
}
