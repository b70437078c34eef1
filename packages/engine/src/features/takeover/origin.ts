import type { Entry } from "../../model/entry";
import type { NodeOptions } from "../../model/nodes";
import type { Draft } from "../../pipeline/resolve/draft";
import type { Inheritance } from "./inheritance";

/** What a resource has been before this run. */
export interface Origin {
  /** Its entry. */
  earlier: Entry | undefined;
  parent: Draft | undefined;
  inheritance: Inheritance | undefined;
  entries: ReadonlyMap<string, Entry> | undefined;
}

/** A value that has been renamed keeps its key, which another may then ask for. */
function newValueKey({ urn }: Draft, entries: Origin["entries"]): string {
  let key = `value:${urn}`;
  while (entries?.has(key)) key += "'";
  return key;
}

/** Completes a resource's policy from its provider, and from what the stack takes over or has taken over. */
export function settleOrigin(
  draft: Draft,
  policy: NodeOptions,
  { earlier, parent, inheritance, entries }: Origin,
): void {
  const { declaration, placement, identity, body } = draft;
  const { options } = declaration;
  if (placement.forceConflicts) policy.forceConflicts = options.forceConflicts ?? true;
  if (placement.adopt) policy.adopt = options.adopt ?? true;
  const inherited =
    body.role === "value" ? [draft.inherited ?? []].flat() : identity && inheritance?.matching(draft, identity);
  if (inherited?.length) draft.amend({ inherited });
  if (inherited?.length && body.role === "object") policy.adopt = true;
  if (body.role === "value") draft.amend({ key: earlier?.key ?? newValueKey(draft, entries) });
  const release = parent?.inherited;
  const wasProtected = earlier
    ? earlier.deletion.protectInherited
    : inherited?.some(({ protect }) => protect) || (release?.release && release.protect);
  if (wasProtected && options.protect === undefined)
    policy.deletion = { ...policy.deletion, protect: true, protectInherited: true };
}
