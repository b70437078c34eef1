import { keyOf } from "../identity";
import { deleteObject, isPermanent } from "../objects/deletion";
import { stepOf } from "../plan/steps";
import { stackOf } from "../run/owner";
import { Refusal } from "../run/report";
import { NO_STATE } from "./inert";
import { unseen } from "./read";
import type { Role } from "./role";

/** An object that must not exist, whoever made it. */
export const absentRole: Role = {
  key: (node) => keyOf(node.identity!),
  foresee: unseen,

  async plan(node, { session, inventory }) {
    const [site, identity] = [node.site!, node.identity!];
    const live = await site.read(identity);
    const mayDelete = (object = live!): boolean => [undefined, session.owner.id].includes(stackOf(object));
    if (live && !mayDelete())
      throw new Refusal(`It belongs to the stack ${stackOf(live)}. Remove it from that stack's program instead.`);
    if (live && isPermanent(identity, session.owner))
      throw new Refusal("This namespace is never deleted: the cluster or this stack's state needs it.");
    if (live && inventory.entries.get(node.key!)?.deletion.protect) {
      throw new Refusal("It is protected. Declare it with protect: false and run up, before declaring it absent.");
    }

    const doomed = live && { site, identity, live };
    return {
      steps: [stepOf(live ? "delete" : "same", node, { note: "declared absent" })],
      doomed,
      basis: live?.metadata.uid,
      state: () => unseen(node),
      health: async () =>
        live ? { state: "failed", message: "It is declared absent, but exists." } : { state: "ready" },
      async perform(work) {
        if (doomed) await deleteObject(work, doomed, node.policy.deletion, mayDelete);
        inventory.entries.delete(node.key!);
        return { state: () => NO_STATE };
      },
    };
  },
};
