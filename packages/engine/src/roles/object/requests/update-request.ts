import type { Address, KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { isAutoscaled } from "../../../features/autoscalers";
import { checkValuesUnchanged } from "../../../features/generated-values/secret-values";
import { deletesClaims } from "../../../manifests/claims";
import { withValue } from "../../../manifests/edits";
import { holds, ownedFields, union } from "../../../manifests/field-sets";
import { ignoresPartOf, withLiveIgnored } from "../../../manifests/ignored";
import { isBuiltIn } from "../../../model/identity";
import { isGitOps, isHandTool, isPredecessor, isRestore } from "../../../model/managers";
import type { Conflict } from "../../../refusals/details";
import { leftoversIn } from "../../../refusals/immutability";
import type { Session } from "../../../session/session";
import { withBlanksDecoded } from "../fields/blank-values";
import { collidingDefaults, collidingHandEdits } from "../fields/collisions";
import { emptyingPatch, withEmptyStructsKept, withoutDroppedLists } from "../fields/empty-values";
import { type Handover, REPLICAS, handedOver } from "../fields/handover";
import { staleAccountFields } from "../fields/service-account";
import type { Ownership } from "../types";
import type { ApplyTarget } from "./conflicts";
import { type ManagedObject, destinationOf } from "./managed-object";

/** How an update of one live object is to be sent. The plan and the apply work it out the same way. */
export interface UpdateRequest {
  body: KubeObject;
  handover: Handover;
  applyTarget: ApplyTarget;
  /** An autoscaler has its `replicas`. */
  yielded: boolean;
  /** What else must be handed over, if the server refuses the update with this error. */
  remedyFor(error: unknown): Pick<Handover, "takeOver" | "edits"> | undefined;
}

const GRANTS = /^rbac\.authorization\.k8s\.io\/|NetworkPolicy$/;
const OWNERSHIP_FIELDS = /^\.metadata\.(labels\.keelson\/stack|annotations\.keelson\/owner)$/;

/** Pulumi creates an object under one of these, whichever manager it has on record for later changes. */
const PULUMI_CREATORS = ["pulumi-kubernetes", "pulumi-resource-kubernetes"];

const isInheritedPatch = (manager: string, { inherited = [] }: Session): boolean =>
  inherited.some(({ object }) => object?.patch && object.manager === manager);

export async function prepareUpdate(
  managed: ManagedObject,
  address: Address,
  manifest: KubeObject,
  live: KubeObject,
  ownership: Ownership,
): Promise<UpdateRequest> {
  const { node, manager, previous, session } = managed;
  const { ignoreChanges, forceConflicts } = node.options;
  const ownsReplicas = holds(ownedFields(live, manager), live, REPLICAS) === "itself";
  const yielded = (ownsReplicas || getPath(manifest, REPLICAS) !== undefined) && (await isAutoscaled(managed));
  checkValuesUnchanged(node, live);
  const { uid, resourceVersion } = live.metadata;

  // An inherited object or patch gets the fields of its own manager, and not those of other patches or of hand edits.
  const inheritedManager = previous?.declared
    ? undefined
    : node.inherited?.find(({ object }) => object?.uid === uid)?.object?.manager;
  const earlierManager = inheritedManager ?? (previous?.manager !== manager ? previous?.manager : undefined);
  const isFormerTool = (other: string): boolean =>
    inheritedManager ? PULUMI_CREATORS.includes(other) : isPredecessor(other) && !isInheritedPatch(other, session);
  const takesOver = ownership === "adopt" || ownership === "reclaim";
  const from = (other: string): boolean =>
    other === earlierManager || (ownership === "adopt" && isFormerTool(other)) || (takesOver && isGitOps(other));
  // The fields that are handed over are ours by the time of the apply, which would remove those that it leaves out.
  const taken = (): KubeObject => handedOver(live, manager, { from, restored: takesOver ? manifest : undefined });
  let body = ignoreChanges
    ? withLiveIgnored(manifest, takesOver || earlierManager ? taken() : live, manager, ignoreChanges)
    : manifest;
  if (!managed.isPatch) body = withBlanksDecoded(body);
  if (!isBuiltIn(live) && previous?.declared === managed.digest) body = withoutDroppedLists(body, live) as KubeObject;
  for (const path of managed.keptFields ?? []) body = withValue(body, path, getPath(live, path));
  if (yielded) body = withValue(body, REPLICAS, undefined);
  // Values copied from the live object, a decision to adopt and the check of a scale-down hold only for the state that was seen.
  const pinned =
    ignoreChanges !== undefined ||
    node.generated !== undefined ||
    ownership === "adopt" ||
    ownership === "borrow" ||
    [live, manifest].some((set) => deletesClaims(set, "whenScaled"));
  body = { ...body, metadata: { ...body.metadata, uid, ...(pinned && { resourceVersion }) } };
  const account = staleAccountFields(live, body, (other) => other === manager || from(other), {
    ownsObject: ownership !== "patch" && ownership !== "borrow" && !ignoreChanges,
  });
  const removed = [account, managed.removedAdditions, managed.staleDefaults].filter(Boolean);
  const leaving = removed.length > 0 ? union(removed) : undefined;
  body = withEmptyStructsKept(body, ownedFields(takesOver || earlierManager ? taken() : live, manager));

  // A patch that is new, or has changed, must ask before it takes a field from anybody.
  const repairs = ownership !== "patch" || (previous !== undefined && previous.declared === managed.digest);
  const forced = Boolean(forceConflicts || session.options.forceConflicts);
  const wins = ({ manager: other, subresource, field, path }: Conflict, isPlaceholder: boolean): boolean => {
    // Our own name is on record for what the server has filled in after an emptying patch.
    if ((other === manager && !subresource) || from(other) || (takesOver && isRestore(other))) return true;
    // No force takes an object back from a stack that has adopted it since the plan.
    if (OWNERSHIP_FIELDS.test(field) && (ownership === "adopt" || other.startsWith("keelson/")))
      return ownership === "adopt";
    // The part that is theirs has its live value, and the field can be written only as a whole.
    if (path && repairs && ignoresPartOf(ignoreChanges ?? [], path)) return true;
    const leftByAutoscaler = subresource === "scale" && other === "kube-controller-manager";
    const isDrift = isHandTool(other) || leftByAutoscaler || (session.takesBackDrift === true && !isPlaceholder);
    return forced || (repairs && isDrift) || (ownership === "borrow" && isPredecessor(other));
  };
  // An addition to a role, a binding or a network policy grants access, so it is never passed over.
  const keepsEdits = ownership === "own" && !forced && !GRANTS.test(toGroupKind(live));
  const lastApplied = keepsEdits ? managed.lastApplied : undefined;
  // A stack of the same name with its state elsewhere has the same manager, so what it held looks like ours.
  const adoptsReplicas = ownership === "adopt" && getPath(manifest, REPLICAS) === undefined;
  return {
    body,
    handover: {
      from: takesOver || earlierManager ? from : undefined,
      restored: takesOver ? body : undefined,
      edits: leaving,
      giveUpReplicas: (yielded || adoptsReplicas) && ownsReplicas,
    },
    applyTarget: { ...destinationOf(managed, address), manager, live, wins, lastApplied },
    yielded,
    remedyFor(error) {
      const leftovers = leftoversIn(error, live, body);
      const byHand = ownership === "own" || ownership === "reclaim" ? collidingHandEdits(error, live, body) : undefined;
      const edits =
        byHand ?? (ownership === "patch" || ownership === "borrow" ? undefined : collidingDefaults(error, live, body));
      return leftovers.length > 0 || edits
        ? { takeOver: leftovers, edits: leaving ? union([edits, leaving]) : edits }
        : undefined;
    },
  };
}

/** The JSON patch that must come before the apply, to empty what that can't. */
export function emptyingBefore({ body, handover, applyTarget }: UpdateRequest, live: KubeObject): object[] {
  return emptyingPatch(handedOver(live, applyTarget.manager, handover), body, applyTarget.manager);
}
