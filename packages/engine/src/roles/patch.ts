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
import type { Entry } from "../state/entry";
import { objectRole } from "./object";
import type { Planning, Role } from "./role";

const missing = (): Refusal =>
  new Refusal("There is no such object to patch. Check its name and namespace, or name what creates it in dependsOn.");

/** Whether a patch of the program, renamed from this one or not, now has its manager and so its fields. */
async function isCarriedOn(entry: Entry, planning: Planning): Promise<boolean> {
  for (const node of planning.program.nodes) {
    if (node.body.role !== "patch" || !node.key || keyOf(node.identity!) !== keyOf(entry)) continue;
    const successor = (await planning.planOf(node)).entry ?? planning.inventory.entries.get(node.key);
    if (successor?.manager === entry.manager) return true;
  }
  return false;
}

/** Whether the patched object is the stack's own, and this run deletes it. */
function isDeletedToo(entry: Entry, { inventory, declared, session }: Planning): boolean {
  const owner = inventory.entries.get(keyOf(entry));
  return (
    !!owner && !owner.deletion.retainOnDelete && !owner.borrowed && !declared.object(entry) && !session.options.targets
  );
}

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

  async planRemoval(entry, site, planning) {
    const { session } = planning;
    const live = await site.read(entry);
    const manager = entry.manager!;
    if (!live || !fieldsOf(live, manager) || (await isCarriedOn(entry, planning))) return { steps: [] };
    if (entry.deletion.retainOnDelete)
      return { steps: [stepOf("delete", entry, { retained: true, note: "patch: its fields are kept" })] };

    const address = addressIn((await site.resourceOf(entry))!, entry);
    const { name, namespace, uid } = live.metadata;
    const empty = { apiVersion: live.apiVersion, kind: live.kind, metadata: { name, namespace, uid } };
    const result = await site.cluster
      .apply(address, empty, { fieldManager: manager, dryRun: true, signal: session.signal })
      .catch((error: unknown): "moot" | undefined => {
        if (!answered(error, 422)) return unless(403)(error);
        if (isDeletedToo(entry, planning)) return "moot";
        throw new Refusal(
          `The object isn't valid without the patch's fields: ${session.report.clean(error.message)}. Keep them with retainOnDelete, or with the command forget.`,
        );
      });
    if (result === "moot") return { steps: [] };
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
