import { rm } from "node:fs/promises";
import type { KubeObject } from "@keelson/cluster";
import { podTemplatePath } from "@keelson/schema";
import { managedFieldsAfter } from "../fields/handover";
import { isKept, isKeptByHand } from "../../hooks/hook-objects";
import { staleAccountFields } from "../fields/service-account";
import { type MetadataPatch, dependentStacks } from "../../../features/shared-objects/annotations";
import type { Removal, RemovalOfType } from "../../../model/actions";
import { DiagnosticError } from "../../../model/errors";
import { owningStack } from "../../../model/owner";
import { restoredNode } from "../../node-state/plan";
import { patchMetadata } from "../requests/metadata-patch";
import { warnLeftAlone } from "../plan/removal";
import type { ClusterConnection } from "../../../session/connection";
import type { ApplyContext } from "../../../pipeline/apply/context";
import { deleteObject } from "../../../pipeline/apply/delete";
import { clearLeftovers } from "../../hooks/apply";
import { changeNode } from "../../node-state/apply";
import { runOnDelete } from "../../on-delete/apply";
import { disown } from "./disown";

async function deleteOwnObject(
  { entry, deletes }: RemovalOfType<"delete">,
  connection: ClusterConnection,
  work: ApplyContext,
): Promise<void> {
  const { owner, report } = work.session;
  const mayDelete = (current: KubeObject): boolean => {
    if (entry.shared) return owner.labels(current) && dependentStacks(current).length === 0;
    if (!owner.labels(current)) warnLeftAlone(entry, current, report);
    else if (isKeptByHand(entry, current))
      report.warn(
        "kept",
        entry,
        "It is not deleted, since it has been given helm.sh/resource-policy: keep since the plan.",
      );
    return owner.labels(current) && !isKeptByHand(entry, current);
  };
  // Another stack may have come to need a shared object since the plan.
  if (!(await deleteObject(work, deletes, entry.deletion, mayDelete)))
    await work.write((request) => disown(entry, connection, owner, request));
}

/** With the UID, an apply can't bring back an object that has gone since, or touch its successor. */
async function removePatch(
  { entry, empty, manager }: RemovalOfType<"remove-patch">,
  connection: ClusterConnection,
  work: ApplyContext,
): Promise<void> {
  const address = await connection.findAddress(entry);
  if (!address) return;
  const withAccount = (live: KubeObject): MetadataPatch | undefined => {
    const edits = staleAccountFields(live, empty, (other) => other === manager, { ownsObject: false });
    const managedFields = edits && managedFieldsAfter(live, manager, { edits });
    return managedFields && { annotations: {}, managedFields };
  };
  if (podTemplatePath(entry))
    await work.write((request) =>
      patchMetadata({ connection, object: entry, fieldManager: manager }, withAccount, request),
    );
  await work
    .write((request) => connection.cluster.apply(address, empty, { ...request, fieldManager: manager }))
    .catch(async (error: unknown) => {
      if ((await connection.read(entry))?.metadata.uid === empty.metadata.uid) throw error;
    });
}

/** Carries a removal out. Once it resolves, the entry may be dropped. */
export async function executeRemoval(removal: Removal, work: ApplyContext): Promise<void> {
  const { entry } = removal;
  const { connections, owner, report } = work.session;
  const connection = connections.forCluster(entry.cluster);
  if (!connection) throw new DiagnosticError("no-provider", "No provider leads to its cluster.");
  switch (removal.type) {
    case "drop-entry":
      return;
    case "delete":
      return deleteOwnObject(removal, connection, work);
    case "delete-claim":
      return void (await deleteObject(
        work,
        removal.deletes,
        {},
        (current) => !owningStack(current) && !isKept(current),
      ));
    case "release":
      return work.write((request) => disown(entry, connection, owner, request));
    case "remove-patch":
      return removePatch(removal, connection, work);
    case "restore-node-state":
      return void (await changeNode(work, connection, entry.name, (live) => restoredNode(entry, live, report)));
    case "remove-file":
      return work.session.rehearsal ? undefined : rm(removal.path, { force: true });
    case "clear-hooks":
      return clearLeftovers(entry, removal.leftovers, work);
    case "run-on-delete":
      return runOnDelete(removal, connection, work);
  }
}
