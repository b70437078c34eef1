import type { OnDelete } from "@keelson/core";
import { propertiesAt, without } from "../../manifests/manifest";
import type { ActionOfType, RemovalOfType } from "../../model/actions";
import { identityKey } from "../../model/identity";
import { NO_PROPERTIES } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import type { ClusterConnection } from "../../session/connection";
import { applyUnowned, clearLeftovers, runHooks } from "../hooks/apply";
import { rethrowAbout } from "../hooks/embedded-manifests";
import { type HookData, hookData, hookObjects, uniqueIdentities } from "../hooks/hook-objects";
import { manage } from "../object/requests/managed-object";
import { awaitConditions } from "../wait/apply";

/** It is stored only now, so that an action which the stack never got to is never carried out. */
export async function storeOnDelete(
  { entry, owner }: ActionOfType<"store-on-delete">,
  work: ApplyContext,
): Promise<Outcome> {
  const { value, secrets } = await work.inputs();
  const action = { value: without(value, ["owner"]), secrets };
  const update = {
    data: { ...hookData(entry), action, owner } satisfies HookData,
    declared: work.digest(action.value),
  };
  if (!hookData(entry).action) await work.checkpoint(update);
  return { state: NO_PROPERTIES, entry: update, record: { value: { ...value, owner }, secrets } };
}

export async function runOnDelete(
  { entry, stored, manifests, hooks, leftovers }: RemovalOfType<"run-on-delete">,
  connection: ClusterConnection,
  work: ApplyContext,
): Promise<void> {
  const { begun = [], left = [] } = hookData(entry);
  const fresh = manifests.filter(({ isNew }) => isNew).map(({ desired }) => identityKey(desired.node.identity));
  const data: HookData = {
    ...hookData(entry),
    begun: [...new Set([...begun, ...fresh])],
    left: uniqueIdentities([...left, ...hookObjects(hooks)]),
  };
  if (manifests.length + hooks.length > 0) await work.checkpoint({ data });

  for (const { desired, createOnly } of manifests) {
    const written = await applyUnowned(manage(desired, work), work, { createOnly }).catch(
      rethrowAbout(desired.node.title, work.session.report),
    );
    // So that its namespace may still be deleted, if that is what comes next.
    work.checks.made.add(written.metadata.uid);
    work.endStep();
  }
  await runHooks(work, hooks, {
    declared: propertiesAt(stored, ["hooks"]),
    timeout: entry.deletion.timeout,
    last: true,
  });
  await clearLeftovers(entry, leftovers, work);
  const { conditions = [], namespace } = stored.value as unknown as OnDelete;
  await awaitConditions(
    work,
    connection,
    conditions.map((one) => ({ namespace, ...one })),
  );
}
