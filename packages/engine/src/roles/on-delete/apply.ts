import type { OnDelete } from "@keelson/core";
import { without } from "../../manifests/manifest";
import { propertiesAt } from "../../manifests/properties";
import { identityKey } from "../../model/identity";
import { NO_PROPERTIES, argumentsAs } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { ClusterConnection } from "../../session/connection";
import { applyUnowned, runHooks } from "../hooks/apply";
import { rethrowAbout } from "../hooks/embedded-manifests";
import { hookObjects, uniqueIdentities } from "../hooks/hook-objects";
import { clearLeftovers } from "../hooks/leftovers";
import { manage } from "../object/requests/managed-object";
import { awaitConditions } from "../wait/await-conditions";
import type { OnDeleteEntry } from "./entry";
import type { RunOnDelete, StoreOnDelete } from "./types";

/** Stores the action at its turn in the run, so that an action which the stack never got to is never carried out. */
export async function storeOnDelete(
  { entry, owner }: StoreOnDelete,
  work: ApplyContext<OnDeleteEntry>,
): Promise<Outcome<OnDeleteEntry>> {
  const { value, secrets } = await work.inputs();
  const action = { value: without(value, ["owner"]), secrets };
  const update = {
    data: { ...entry.data, action, owner },
    declared: work.digest(action.value),
  };
  if (!entry.data?.action) await work.checkpoint(update);
  return { properties: NO_PROPERTIES, entry: update, record: { value: { ...value, owner }, secrets } };
}

export async function runOnDelete(
  { entry, stored, manifests, hooks, leftovers }: RunOnDelete,
  connection: ClusterConnection,
  work: ApplyContext<OnDeleteEntry>,
): Promise<void> {
  const { begun = [], left = [] } = entry.data ?? {};
  const fresh = manifests.filter(({ isNew }) => isNew).map(({ desired }) => identityKey(desired.node.identity));
  const data = {
    ...entry.data,
    begun: [...new Set([...begun, ...fresh])],
    left: uniqueIdentities([...left, ...hookObjects(hooks)]),
  };
  if (manifests.length + hooks.length > 0) await work.checkpoint({ data });

  for (const { desired, createOnly } of manifests) {
    const written = await applyUnowned(manage(desired, work), work, { createOnly }).catch(
      rethrowAbout(desired.node.title, work.session.report),
    );
    // The guards must know that the run made this object, or they would refuse to delete its namespace next.
    work.checks.made.add(written.metadata.uid);
    work.endStep();
  }
  await runHooks(work, hooks, {
    declared: propertiesAt(stored, ["hooks"]),
    timeout: entry.deletion.timeout,
    last: true,
  });
  await clearLeftovers(entry, leftovers, work);
  const { conditions = [], namespace } = argumentsAs<OnDelete>(stored);
  await awaitConditions(
    work,
    connection,
    conditions.map((one) => ({ namespace, ...one })),
  );
}
