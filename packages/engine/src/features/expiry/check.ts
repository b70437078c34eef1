import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { type Issue, option } from "../../model/errors";
import { NAMESPACE, formatTitle, isInEveryNamespace, listSome } from "../../model/identity";
import { ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { ObjectEntry } from "../../roles/object/entry";
import { isUpdate } from "../../roles/object/types";
import type { Inventory } from "../../state/inventory";

/** Whether an object would be deleted with its stack. A namespace has the guard on its contents. */
function goesWithStack(entry: ObjectEntry | undefined, live: KubeObject | undefined): entry is ObjectEntry {
  if (!entry || !ownsObject(entry) || !live || live.metadata.deletionTimestamp) return false;
  const stays = entry.shared || entry.borrowed || entry.deletion.retainOnDelete;
  return !stays && toGroupKind(entry) !== NAMESPACE && !isInEveryNamespace(entry);
}

/**
 * An expired stack is destroyed with its data, and nobody is asked. So it may hold only objects that it has made itself.
 * A stack that has lost its inventory seems new, and its objects are not disposable either.
 */
export function checkDisposable(
  { command, actions, removals }: Plan,
  { entries, created, existed }: Pick<Inventory, "entries" | "created" | "existed">,
): Issue[] {
  const isOlder = (live: KubeObject | undefined): boolean =>
    created !== undefined && (live?.metadata.creationTimestamp ?? created) < created;
  const taken = actions.flatMap((action) => {
    const { entry, live } = action;
    if (!goesWithStack(entry, live)) return [];
    const isAdopted = !entries.has(entry.key) || (isUpdate(action) && action.ownership === "adopt");
    return isAdopted || isOlder(live) ? [formatTitle(entry)] : [];
  });
  const deleted = removals.flatMap(({ entry, deletes }) =>
    command === "destroy" && goesWithStack(entry, deletes?.live) && isOlder(deletes?.live) ? [formatTitle(entry)] : [],
  );
  const refuse = (cause: string, hint: string): Issue[] => [
    { severity: "error", code: "expiry", message: `${cause}:${listSome([...taken, ...deleted])}`, hint: `\n${hint}` },
  ];
  if (deleted.length > 0)
    return refuse(
      "These objects are older than the stack, so its expiry doesn't cover them",
      `Drop them with the command forget, or destroy the stack without ${option("expired")}.`,
    );
  if (taken.length === 0) return [];
  return existed
    ? refuse(
        "The stack expires, and would then delete these objects, which it has not made",
        `Give them retainOnDelete, or remove the expiry with ${option("ttl")} none.`,
      )
    : refuse(
        "Only a new stack can be given an expiry, and these objects exist already",
        `Leave ${option("ttl")} out, or delete them first.`,
      );
}
