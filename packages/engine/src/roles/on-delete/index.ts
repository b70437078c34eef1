import { type OnDelete, containsUnknown } from "@keelson/core";
import { titleOf } from "../../identity";
import { stepOf } from "../../plan/steps";
import { without } from "../../resolve/manifest";
import type { State } from "../../resolve/node";
import { actionOf, partOf } from "../action";
import { type Carrier, about, carry, validate } from "../carried";
import { checkpoint } from "../checkpoint";
import { disownLeftovers } from "../hooks/leftovers";
import { NO_STATE } from "../inert";
import type { Role } from "../role";
import { checkConditions } from "../wait/targets";
import { type Stored, planRemoval, storedIn } from "./removal";

/** Finds now what would otherwise be found only at deletion, when the code may be gone. */
async function check(carrier: Carrier, inputs: State): Promise<void> {
  const { planning, site } = carrier;
  const { manifests = [], hooks = [], conditions = [] } = inputs.value as unknown as OnDelete;
  const paths = [
    ...manifests.map((_, index) => ["manifests", index]),
    ...hooks.map((_, index) => ["hooks", index, "manifest"]),
  ];
  const checks = paths.map(async (path) => {
    const managed = await carry(carrier, partOf(inputs, path));
    await validate(managed, { early: true }).catch(about(titleOf(managed.identity), planning.session.report));
  });
  await Promise.all([...checks, checkConditions(planning, site, conditions)]);
}

/** What is to happen when a resource is deleted. Deploying it only stores it. */
export const onDeleteRole: Role = {
  ...actionOf("OnDelete"),

  async plan(node, planning) {
    const { inventory, program, goingBack } = planning;
    const inputs = await planning.inputsOf(node);
    // A revision has no parents, so its record names the owner.
    const { owner: recordedOwner, ...action } = inputs.value as unknown as OnDelete & Pick<Stored, "owner">;
    const entry = planning.entryOf(node);
    const changed = containsUnknown(action) || entry.declared !== inventory.digest(action);
    if (changed && !action.unchecked && !goingBack)
      await check({ source: node, site: node.site!, namespace: action.namespace, planning }, inputs);

    // Hooks are shown only when they run. Manifests are all that their resource consists of, so it would be missed.
    const count = action.manifests?.length ?? 0;
    const op = !changed ? "same" : entry.declared ? "update" : "create";
    const note = `${count} ${count === 1 ? "object is" : "objects are"} applied when it is deleted`;
    const parent = node.declaration?.parent;
    return {
      steps: count > 0 ? [stepOf(op, node, { note, verified: false })] : [],
      entry,
      state: () => NO_STATE,
      async perform(work) {
        const { value, secrets } = await work.inputs();
        const final = { value: without(value, ["owner"]), secrets };
        const before = storedIn(entry);
        const owner = parent ? program.nodeOf(parent).urn : recordedOwner;
        // It is stored only now, so that an action which the stack never got to is never carried out.
        entry.data = { ...before, action: final, owner } satisfies Stored;
        entry.declared = inventory.digest(final.value);
        if (!before.action) await checkpoint(work);
        return { state: () => NO_STATE, record: { value: { ...value, owner }, secrets } };
      },
    };
  },

  planRemoval,
  disown: disownLeftovers,
};
