import type { KubeObject } from "@keelson/cluster";
import { DiagnosticError, option } from "../../../model/errors";
import { isRival } from "../../../model/managers";
import { describeOwner, owningStack } from "../../../model/owner";
import { isMadeForState } from "../../../state/locked";
import type { Ownership } from "../types";
import type { PlannedObject } from "./desired";
import { warnOfFormerOwners } from "./former-owners";

export function notOurs(live: KubeObject): DiagnosticError {
  const keeping = owningStack(live)
    ? " `keelson move` and `keelson rename` bring its generated values and its options along."
    : "";
  return new DiagnosticError(
    "not-owned",
    `It already exists, and belongs to ${describeOwner(live)}.`,
    `Take it over with ${option("adopt")} or the adopt option, or give this resource another name.${keeping}`,
  );
}

/**
 * The ownership labels name a stack, but not the cluster that holds its state. So an object that a provider leads to,
 * and that this inventory doesn't list, may be that of the same program as it was run from another context.
 */
export function mayBeOfAnotherInventory({ node, previous }: PlannedObject): boolean {
  return node.routed === true && !previous;
}

/** Decides whether the stack may write to an object that exists. */
export function decideOwnership(managed: PlannedObject, live: KubeObject): Ownership | "leave" {
  const { node, previous, planning } = managed;
  const { owner, options, connections } = planning.session;
  const adopts = Boolean(node.options.adopt || options.adopt);
  const ifExists = node.body.role === "object" ? node.body.ifExists : undefined;
  if (owner.labels(live) && mayBeOfAnotherInventory(managed) && !adopts) {
    throw new DiagnosticError(
      "not-owned",
      `It belongs to a stack of this name, but the state on context "${connections.home.cluster.target.context}" doesn't list it.`,
      `If the stack's state is in another cluster, choose that one with ${option("context")}. If its state was lost, pass ${option("adopt")}.`,
    );
  }
  if (owner.owns(live, previous?.uid)) return adopts && hasRivals(live) ? adopt(managed, live, "reclaim") : "own";
  if (live.metadata.name === owner.stateNamespace && isMadeForState(live) && !owningStack(live)) return "own";
  const isOther = node.inherited?.every(({ object }) => object?.uid && object.uid !== live.metadata.uid);
  if (node.inherited && (isOther || owningStack(live)) && !options.adopt)
    throw new DiagnosticError(
      "inherited",
      isOther
        ? "It has another UID than in the state that is taken over."
        : `It has been taken over by ${describeOwner(live)}.`,
      `Check the context and the stack. To take it all the same, pass ${option("adopt")}.`,
    );
  if (ifExists === "leave") return "leave";
  if (ifExists === "borrow" && !owningStack(live)) return "borrow";
  if (adopts) return adopt(managed, live, "adopt");
  if (owner.hasLeft(live) && !planning.inventory.facts.forgotten?.includes(node.key)) return "own";
  if (node.body.role === "object" && node.body.crdsOf) return "leave";
  throw notOurs(live);
}

/** Whether a GitOps controller or a restore has fields of an object. */
function hasRivals({ metadata }: KubeObject): boolean {
  return (metadata.managedFields ?? []).some(({ manager, subresource }) => !subresource && isRival(manager));
}

function adopt(managed: PlannedObject, live: KubeObject, ownership: Ownership): Ownership {
  warnOfFormerOwners(managed, live);
  return ownership;
}
