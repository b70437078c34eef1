import type { KubeObject, ManagedFieldsEntry } from "@keelson/cluster";
import { OWNER_ANNOTATION, type Owner, STACK_LABEL, owningStack, shortHash } from "../../model/owner";

/** The manifest of a `shared` object carries it, which tells other stacks that they may come to own the object. */
const SHARED_ANNOTATION = "keelson/shared";
/** One annotation for each stack that needs an object which another one owns. Its value is that stack's id. */
const NEEDED_BY = "keelson/needed-by.";

/** A merge patch of an object's labels and annotations. */
export interface MetadataPatch {
  labels?: Record<string, string | null>;
  annotations: Record<string, string | null>;
  managedFields?: ManagedFieldsEntry[] | undefined;
}

const neededByAnnotation = (id: string): string => NEEDED_BY + shortHash(id);

/** The stacks that need an object, beside its owner. */
export function dependentStacks({ metadata }: KubeObject): string[] {
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, id]) => (key.startsWith(NEEDED_BY) ? [id] : []));
}

/** Whether another stack has made the object for whoever needs it. */
export function isSharedByOther(live: KubeObject, owner: Owner): boolean {
  return (
    owningStack(live) !== undefined && !owner.labels(live) && SHARED_ANNOTATION in (live.metadata.annotations ?? {})
  );
}

function ownedBy(id: string): MetadataPatch {
  return {
    labels: { [STACK_LABEL]: shortHash(id) },
    annotations: { [OWNER_ANNOTATION]: id, [SHARED_ANNOTATION]: "true", [neededByAnnotation(id)]: null },
  };
}

/** Puts the stack down as needing an object or, with `takeOver`, as the owner of one that has none. */
export function joinPatch(live: KubeObject, owner: Owner, takeOver: boolean): MetadataPatch | undefined {
  if (!owningStack(live)) return takeOver ? ownedBy(owner.id) : undefined;
  if (!isSharedByOther(live, owner) || dependentStacks(live).includes(owner.id)) return undefined;
  return { annotations: { [neededByAnnotation(owner.id)]: owner.id } };
}

/** Takes the stack off an object. If it is the owner, the next stack that needs the object becomes that. */
export function leavePatch(live: KubeObject, owner: Owner): MetadataPatch | undefined {
  const dependents = dependentStacks(live);
  if (!owner.labels(live))
    return dependents.includes(owner.id) ? { annotations: { [neededByAnnotation(owner.id)]: null } } : undefined;
  const nextOwner = dependents.find((id) => id !== owner.id);
  return nextOwner
    ? ownedBy(nextOwner)
    : { labels: { [STACK_LABEL]: null }, annotations: { [OWNER_ANNOTATION]: null } };
}

/** Lets one stack need an object in place of another. An owner needs no annotation. */
export function successionPatch(live: KubeObject, from: Owner, to: Owner): MetadataPatch | undefined {
  const [dependents, isOwner] = [dependentStacks(live), to.labels(live)];
  if (!dependents.includes(from.id) && !(isOwner && dependents.includes(to.id))) return undefined;
  return { annotations: { [neededByAnnotation(from.id)]: null, [neededByAnnotation(to.id)]: isOwner ? null : to.id } };
}
