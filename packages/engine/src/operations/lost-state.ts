import type { ApiResource, KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { ownedFields } from "../manifests/field-sets";
import { groupBy } from "../model/collections";
import { DiagnosticError, option } from "../model/errors";
import { formatTitle, listSome } from "../model/identity";
import { unless } from "../refusals/answers";
import type { ClusterConnection } from "../session/connection";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import { REVISION, type StoredNode } from "../state/revisions";
import { findNamesakes } from "./preparation";

/** The objects that revisions list and that are still the stack's. A `destroy` that was killed leaves revisions too, but no object. */
async function objectsOfRevisions(
  { connections, owner, signal, limit }: Session,
  { store }: Inventory,
): Promise<string[]> {
  const heads = await store.secrets.list({ signal }, "revision");
  const revisions = await Promise.all(heads.map(({ name }) => store.read(name, REVISION, { signal })));
  const nodes = new Map(revisions.flatMap((found) => found?.document.nodes ?? []).map((node) => [node.key, node]));
  const remains = async ({ identity, body, urn, policy }: StoredNode): Promise<string[]> => {
    const connection = connections.forCluster(identity.cluster);
    if (body.role !== "object" && body.role !== "patch") return [];
    if (!connection) return [`${formatTitle(identity)} (perhaps: no provider leads to its cluster)`];
    const live = await limit(() => connection.read(identity));
    const patched = live && ownedFields(live, policy.fieldManager ?? owner.patchManager(urn));
    return live && (body.role === "patch" ? patched : owner.labels(live)) ? [formatTitle(identity)] : [];
  };
  return (await Promise.all([...nodes.values()].map(remains))).flat();
}

/** The objects that the stack has written, as far as the user may list them. Controllers copy labels, but not managers. */
async function labelledObjects({ owner, signal }: Session, connection: ClusterConnection): Promise<string[]> {
  const { resources } = await connection.cluster.discovery.all();
  const kinds = [...groupBy(resources, toGroupKind).values()].flatMap((versions) => versions.slice(0, 1));
  const list = (resource: ApiResource, namespace?: string): Promise<KubeObject[] | undefined> =>
    connection.cluster
      .list({ resource, namespace, labelSelector: owner.selector }, { signal, metadataOnly: true })
      .catch(unless(403, 404, 405));
  const lists = kinds
    .filter(({ verbs }) => verbs.includes("list") && verbs.includes("delete"))
    .map(
      async (kind) =>
        (await list(kind)) ?? (kind.namespaced ? await list(kind, connection.namespace) : undefined) ?? [],
    );
  return (await Promise.all(lists))
    .flat()
    .filter(
      (object) => owner.labels(object) && ownedFields(object, owner.manager) && !object.metadata.deletionTimestamp,
    )
    .map(({ kind, metadata }) => formatTitle({ kind, ...metadata }));
}

/** Without an inventory, `destroy` has nothing to go by. It may report success only if no trace of the stack is left. */
export async function checkNothingIsDeployed(session: Session, inventory: Inventory): Promise<void> {
  const { owner, connections, report } = session;
  const namesakes = await findNamesakes(session);
  if (namesakes.length > 0) throw new DiagnosticError("no-state", `${namesakes.join("\n")}\nNothing was deleted.`);

  const found = await Promise.all([
    objectsOfRevisions(session, inventory),
    ...connections.all().map((connection) => labelledObjects(session, connection)),
  ]);
  const objects = [...new Set(found.flat())];
  if (objects.length > 0) {
    throw new DiagnosticError(
      "no-state",
      `The stack has no inventory in the namespace ${owner.stateNamespace}, so nothing was deleted. These objects are still its own:${listSome(objects)}`,
      `\nIf its state is in another cluster, choose that one with ${option("context")}. Otherwise restore the Secret ` +
        `${owner.stateName} from a backup, or run up with the deployed program, which finds them again. Then run destroy.`,
    );
  }
  report.warn(
    "no-state",
    undefined,
    `The stack has no state in the namespace ${owner.stateNamespace}, so there is nothing to destroy. ` +
      "If you expected one, look for it with `keelson stacks`.",
  );
}
