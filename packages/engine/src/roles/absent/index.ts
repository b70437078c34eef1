import type { Action } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { isPermanent } from "../../model/identity";
import type { KeyedNode } from "../../model/nodes";
import { owningStack } from "../../model/owner";
import { makeStep } from "../../model/steps";
import type { PlanContext } from "../../pipeline/plan/context";

/** An object that must not exist, whoever made it. */
export async function planAbsent(node: KeyedNode, { session, inventory }: PlanContext): Promise<Action> {
  const { identity, connectionKey } = node;
  const live = await session.connections.get(connectionKey).read(identity);
  if (live && ![undefined, session.owner.id].includes(owningStack(live)))
    throw new DiagnosticError(
      "not-owned",
      `It belongs to the stack ${owningStack(live)}.`,
      "Remove it from that stack's program instead.",
    );
  if (live && isPermanent(identity, session.owner))
    throw new DiagnosticError(
      "protected",
      "This namespace is never deleted: the cluster or this stack's state needs it.",
    );
  if (live && inventory.entries.get(node.key)?.deletion.protect)
    throw new DiagnosticError(
      "protected",
      "It is protected.",
      "Declare it with protect: false and run up, before declaring it absent.",
    );
  return {
    type: "ensure-absent",
    node,
    steps: [makeStep(live ? "delete" : "same", node, { note: "declared absent" })],
    deletes: live && { connectionKey, identity, live },
    basis: live?.metadata.uid,
  };
}
