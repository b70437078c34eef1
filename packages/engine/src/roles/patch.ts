import type { KubeObject } from "@keelson/cluster";
import { opened } from "@keelson/core";
import { keyOf } from "../identity";
import { fieldsOf } from "../objects/field-sets";
import { mergeLocally } from "../objects/local-merge";
import { manage } from "../objects/managed";
import { finish } from "../objects/outcome";
import { checkAgainstSchema } from "../objects/refusals";
import { planUpdate } from "../objects/update-plan";
import { update } from "../objects/update";
import { diffOf } from "../plan/diff";
import { stepOf } from "../plan/steps";
import { stateOf } from "../resolve/manifest";
import { answered, unless } from "../run/answers";
import { Refusal } from "../run/report";
import { addressIn } from "../run/site";
import { objectRole } from "./object";
import type { Role } from "./role";

const missing = (): Refusal =>
  new Refusal("There is no such object to patch. Check its name and namespace, or name what creates it in dependsOn.");

/** Some fields of someone else's object. The object is never created, and never deleted. */
export const patchRole: Role = {
  key: (node) => `patch:${keyOf(node.identity!)}:${node.urn}`,
  foresee: objectRole.foresee,

  async plan(node, planning) {
    const managed = await manage(node, planning);
    const { site, identity, manifest, secrets, entry } = managed;
    const live = await site.read(identity);
    if (live) return planUpdate(managed, live, "patch");
    if (!(await planning.awaitsChanges(node))) throw missing();

    await checkAgainstSchema(managed);
    const { apiVersion, kind, namespace, name } = identity;
    const difference = diffOf({ apiVersion, kind, metadata: { name, namespace } }, manifest, secrets, planning.session);
    return {
      steps: [stepOf("update", node, { ...difference, verified: false, note: "patch" })],
      entry,
      manifest,
      inputs: managed.inputs.value,
      state: () => ({ value: opened(stateOf(manifest, secrets).value), secrets }),
      async perform(work) {
        const address = await managed.address(work);
        const timeout = planning.session.limits.patience;
        const target = await work.waiter.exists(work, site, address, timeout).catch(() => undefined);
        work.session.signal.throwIfAborted();
        if (!target) throw missing();
        const final = await managed.finalize(work);
        return finish(managed, work, final, await update(managed, work, final, target, "patch"), "update");
      },
    };
  },

  async planRemoval(entry, site, { session, inventory, program }) {
    const live = await site.read(entry);
    const manager = entry.manager!;
    // A renamed patch carries on under the manager that it had.
    const inherited = program.nodes.some(
      (node) =>
        node.body.role === "patch" &&
        node.aliases.includes(entry.urn) &&
        keyOf(node.identity!) === keyOf(entry) &&
        !inventory.entries.has(node.key!),
    );
    const owned = live && fieldsOf(live, manager);
    if (!live || !owned || inherited) return { steps: [] };
    if (entry.deletion.retainOnDelete)
      return { steps: [stepOf("delete", entry, { retained: true, note: "patch: its fields are kept" })] };

    const address = addressIn((await site.resourceOf(entry))!, entry);
    const { name, namespace, uid } = live.metadata;
    const empty = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name, namespace, uid } };
    const result = await site.cluster
      .apply(address, empty, { fieldManager: manager, dryRun: true, signal: session.signal })
      .catch((error: unknown): undefined => {
        if (!answered(error, 422)) return unless(403)(error);
        throw new Refusal(
          `The object isn't valid without the patch's fields: ${session.report.clean(error.message)}. Keep them with retainOnDelete, or with the command forget.`,
        );
      });
    const after: KubeObject = result ?? mergeLocally(live, empty, (candidate) => candidate === manager);
    return {
      steps: [
        stepOf("update", entry, {
          ...diffOf(live, after, entry.secrets ?? [], session),
          verified: result !== undefined,
          note: "patch removed",
        }),
      ],
      basis: uid,
      async perform(work) {
        // With the UID, an apply can't bring back an object that has gone since, or touch its successor.
        await work
          .write((request) => site.cluster.apply(address, empty, { ...request, fieldManager: manager }))
          .catch(async (error: unknown) => {
            if ((await site.read(entry))?.metadata.uid === uid) throw error;
          });
      },
    };
  },
};
