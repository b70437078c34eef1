import type { Address, KubeObject, WriteOptions } from "@keelson/cluster";
import { withValue } from "../../../manifests/edits";
import type { Identity } from "../../../model/identity";
import { mayRepeat } from "../../../model/nodes";
import type { LiveObjects } from "../../../pipeline/live/live-objects";
import { type ClusterConnection, addressIn } from "../../../session/connection";
import type { Session } from "../../../session/session";
import { withBlanksDecoded } from "../fields/blank-values";
import { withoutRefusedNulls } from "../fields/empty-values";
import type { DesiredObject } from "../types";
import { type Destination, applyManifest } from "./repeated-keys";

/** A desired object, with what is needed to ask its cluster about it. The plan and the apply both do. */
export interface ManagedObject extends DesiredObject {
  readonly desired: DesiredObject;
  readonly identity: Identity;
  readonly isPatch: boolean;
  readonly connection: ClusterConnection;
  readonly session: Session;
  readonly liveObjects: LiveObjects;
}

export function manage(
  desired: DesiredObject,
  { session, liveObjects }: Pick<ManagedObject, "session" | "liveObjects">,
): ManagedObject {
  const { identity, body, connectionKey } = desired.node;
  const connection = session.connections.get(connectionKey);
  return Object.assign(
    { desired, identity, isPatch: body.role === "patch", connection, session, liveObjects },
    desired,
  );
}

/** The object's address. Resolves to undefined if the server doesn't serve its API version. */
export async function servedAddress({ connection, identity }: ManagedObject): Promise<Address | undefined> {
  const resource = await connection.cluster.discovery.find(identity.apiVersion, identity.kind);
  return resource && addressIn(resource, identity);
}

export function destinationOf({ connection, node }: ManagedObject, address: Address): Destination {
  return { cluster: connection.cluster, address, mayRepeat: mayRepeat(node) };
}

/** An apply at this version creates the object if it is absent, and gets 409 otherwise: it can't adopt by accident. */
export const onlyIfAbsent = (manifest: KubeObject): KubeObject =>
  withValue(manifest, ["metadata", "resourceVersion"], "1");

export async function applyNew(
  managed: ManagedObject,
  address: Address,
  manifest: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  try {
    const body = onlyIfAbsent(managed.isPatch ? manifest : withBlanksDecoded(manifest));
    return await applyManifest(destinationOf(managed, address), body, {
      ...options,
      fieldManager: managed.manager,
    });
  } catch (error) {
    const accepted = withoutRefusedNulls(error, manifest);
    if (!accepted) throw error;
    return applyNew(managed, address, accepted, options);
  }
}
