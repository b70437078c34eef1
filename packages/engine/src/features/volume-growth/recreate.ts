import type { KubeObject, WriteOptions } from "@keelson/cluster";
import { owningStack } from "../../model/owner";
import { answered } from "../../refusals/answers";
import { type ClusterConnection, KNOWN } from "../../session/connection";

/** With everybody's fields and the record of whose they are, so that its pods see no difference. */
export function copyOf({ apiVersion, kind, metadata, spec }: KubeObject): KubeObject {
  const { name, namespace, labels, annotations, finalizers, ownerReferences, managedFields } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations, finalizers, ownerReferences, managedFields },
    spec,
  };
}

/** The server gives all the fields of a new object to whoever creates it. */
const CREATOR = "keelson-recreate";

/** Whether a StatefulSet has been created from its copy, and its fields have yet to go back to their managers. */
export const isUnfinishedCopy = ({ metadata }: KubeObject): boolean =>
  metadata.managedFields?.some(({ manager }) => manager === CREATOR) ?? false;

/**
 * Creates a StatefulSet from its copy, and gives its fields back to their managers. If one of the same owner is there,
 * an earlier attempt has got that far.
 */
export async function createAgain(
  connection: ClusterConnection,
  copy: KubeObject,
  request: WriteOptions,
): Promise<KubeObject> {
  const { name, namespace, managedFields } = copy.metadata;
  const address = { resource: KNOWN.statefulSets, name, namespace };
  const options = { ...request, fieldManager: CREATOR };
  const created = await connection.cluster.create(address, copy, options).catch(async (error: unknown) => {
    const live = answered(error, 409) ? await connection.cluster.get(address, { signal: request.signal }) : undefined;
    if (live && owningStack(live) === owningStack(copy)) return live;
    throw error;
  });
  if (request.dryRun || !isUnfinishedCopy(created)) return created;
  return connection.cluster.patch(address, { metadata: { uid: created.metadata.uid, managedFields } }, options);
}
