import type { KubeObject } from "@keelson/cluster";
import { declaredProperties } from "../../manifests/properties";
import { namespaceIdentity } from "../../model/identity";
import { NotYet } from "../../model/nodes";
import { owningStack } from "../../model/owner";
import { makeStep, withStepIds } from "../../model/steps";
import type { ApplyContext } from "../../pipeline/apply/context";
import type { ObjectEntry } from "../../roles/object/entry";
import type { PlannedObject } from "../../roles/object/plan/desired";
import type { ObjectRemoval, RecreateAction } from "../../roles/object/types";
import { type ClusterConnection, KNOWN, addressIn } from "../../session/connection";
import { untilObserved } from "../stuck-pods/revision";
import { createAgain, isUnfinishedCopy } from "./recreate";

// A run that dies during a recreation may leave pods without their StatefulSet. The entry then holds a copy of it.

/** Returns the copy if the StatefulSet is gone, is going, or has been created again but not yet been given its managers. */
export async function copyToRecreate(
  { recreating, cluster, namespace = "" }: ObjectEntry,
  live: KubeObject | undefined,
  connection: ClusterConnection,
): Promise<KubeObject | undefined> {
  if (!recreating) return undefined;
  if (live && owningStack(live) !== owningStack(recreating)) return undefined;
  if (live && !live.metadata.deletionTimestamp) return isUnfinishedCopy(live) ? recreating : undefined;
  const isNamespaceThere = await connection.read(namespaceIdentity(cluster, namespace)).then(
    (found) => found !== undefined && !found.metadata.deletionTimestamp,
    () => true,
  );
  return isNamespaceThere ? recreating : undefined;
}

/** Plans to finish an interrupted recreation. Resolves to undefined if there is none. */
export async function planRecreation(
  { node, previous, entry, connection, manifest, secrets }: PlannedObject,
  live: KubeObject | undefined,
): Promise<RecreateAction | undefined> {
  const recreating = previous?.recreating && (await copyToRecreate(previous, live, connection));
  if (!recreating) return undefined;
  const note = "a run was cut short while it was being created again; its pods run on";
  const step = makeStep(live && !live.metadata.deletionTimestamp ? "update" : "create", node, {
    note,
    verified: false,
  });
  return {
    type: "recreate",
    node,
    steps: withStepIds(node.key, [step]),
    entry: { ...entry, recreating },
    properties: declaredProperties(manifest, secrets),
  };
}

async function recreate(
  entry: ObjectEntry,
  connection: ClusterConnection,
  work: ApplyContext<ObjectEntry>,
): Promise<KubeObject> {
  const live = await connection.read(entry);
  if (live?.metadata.deletionTimestamp)
    await work.waiter.gone(work, connection, addressIn(KNOWN.statefulSets, entry), live);
  const created = await work.write((request) => createAgain(connection, entry.recreating!, request));
  await work.checkpoint({ recreating: undefined, uid: created.metadata.uid });
  return created;
}

export async function executeRecreation(
  { node, entry }: RecreateAction,
  work: ApplyContext<ObjectEntry>,
): Promise<never> {
  await recreate(entry, work.session.connections.get(node.connectionKey), work);
  work.endStep();
  // Only now can the server say what the program's own manifest would change.
  throw new NotYet([]);
}

/** Gives the pods their StatefulSet back before a removal that was planned for its copy, so that they share its fate. */
export async function recreateForRemoval(
  { entry, deletes, live = deletes?.live }: ObjectRemoval,
  connection: ClusterConnection,
  work: ApplyContext<ObjectEntry>,
): Promise<KubeObject | undefined> {
  if (!entry.recreating || live !== entry.recreating) return undefined;
  return untilObserved(work, connection, await recreate(entry, connection, work), entry.deletion.timeout);
}
