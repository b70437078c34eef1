import type { KubeObject } from "@keelson/cluster";
import { unseenProperties } from "../../manifests/properties";
import type { Action } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { identityKey, isPermanent } from "../../model/identity";
import { type KeyedNode, NO_PROPERTIES, type ObjectNode } from "../../model/nodes";
import { owningStack } from "../../model/owner";
import { makeStep } from "../../model/steps";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import type { PlanContext } from "../../pipeline/plan/context";
import type { Role } from "../../pipeline/role";
import { namingArguments, resolveManifest } from "../object/naming";
import { settleOwner } from "../object/twins";

async function planAbsent(node: KeyedNode, { session, inventory }: PlanContext): Promise<Action> {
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
    properties: unseenProperties(node),
  };
}

async function executeAbsent({ node, deletes }: Action, work: ApplyContext): Promise<Outcome> {
  const mayDelete = (current: KubeObject): boolean => [undefined, work.session.owner.id].includes(owningStack(current));
  if (deletes) await deleteObject(work, deletes, node.options.deletion, mayDelete);
  return { properties: NO_PROPERTIES, entry: "remove" };
}

/** An object that must not exist, whoever made it. It has the key that the object would have, and no entry. */
export const absentRole: Role = {
  isStandalone: true,
  decidingValues: namingArguments,
  resolve: resolveManifest,
  key: (_draft, identity) => identityKey(identity),
  settleTwins: settleOwner,
  declaredProperties: (resource: ObjectNode) => unseenProperties(resource),
  plan: planAbsent,
  health: ({ deletes }) =>
    deletes ? { state: "failed", message: "It is declared absent, but exists." } : { state: "ready" },
  apply: executeAbsent,
};
