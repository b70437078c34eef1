import type { Removal } from "../../model/actions";
import type { Issue } from "../../model/errors";
import type { Check } from "../../pipeline/check/context";

/** Whether `protect` has a say in a removal. One that finds nothing left to do may go ahead. */
export function isGuarded(removal: Removal): boolean {
  if (removal.type === "clear-hooks") return removal.leftovers.length > 0;
  return removal.type !== "drop-entry" || removal.guarded === true;
}

/** `protect` is stored with the entry, so it holds after the code is gone. */
export const checkProtected: Check = ({ removals }) =>
  removals
    .filter((removal) => removal.entry.deletion.protect && isGuarded(removal))
    .map(({ entry }): Issue => ({
      severity: "error",
      code: "protected",
      about: entry,
      message: "It is protected, so it can't be deleted.",
      hint: "Declare it with protect: false and run up first, or drop it from the stack with the command forget.",
    }));
