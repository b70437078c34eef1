import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { memo } from "../../model/collections";
import { identityKey } from "../../model/identity";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import { STATE_OWNER_ANNOTATION } from "../../state/state-secrets";
import type { PlanContext } from "../plan/context";
import type { CheckContext, ClusterReader } from "./context";

function createReader(connection: ClusterConnection, signal: AbortSignal): ClusterReader {
  const listings = new Map<string, Promise<KubeObject[]>>();
  let resources: ReturnType<ClusterReader["resources"]> | undefined;
  return {
    id: connection.id,
    read: (object) => connection.read(object),
    list: (selection, { metadataOnly, patience } = {}) =>
      memo(listings, `${toGroupKind(selection.resource)}/${selection.namespace}/${metadataOnly}`, () =>
        connection.cluster.list(selection, {
          signal,
          metadataOnly,
          ...(patience && { retryUntil: Date.now() + patience }),
        }),
      ),
    resources: () => (resources ??= connection.cluster.discovery.all()),
  };
}

/** The live clusters, as they are from now on. */
export function liveCheckContext(
  { owner, options, connections, signal, upstream }: Session,
  { inventory, liveObjects }: Pick<PlanContext, "inventory" | "liveObjects">,
): CheckContext {
  const readers = new Map<string, ClusterReader>();
  const reader = (connectionKey: string): ClusterReader =>
    memo(readers, connectionKey, () => createReader(connections.get(connectionKey), signal));
  const [deleted, destroyed] = [new Set(upstream?.data.deleted), new Set(upstream?.data.destroyed)];
  return {
    owner,
    options,
    isDeletedFirst: ({ metadata: { uid = "", annotations } }) =>
      deleted.has(uid) || destroyed.has(annotations?.[STATE_OWNER_ANNOTATION] ?? ""),
    reader,
    async readOwn(identity) {
      const [connection, entry] = [
        connections.forCluster(identity.cluster),
        inventory.entries.get(identityKey(identity)),
      ];
      const live = connection && entry && (await liveObjects.read(connection, identity, entry));
      return connection && live && { live, reader: reader(connection.key) };
    },
  };
}
