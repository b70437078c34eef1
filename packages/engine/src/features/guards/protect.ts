import type { Issue } from "../../model/errors";
import type { Check } from "./deletions";

/** `protect` is stored with the entry, so it holds after the code is gone. */
export const checkProtected: Check = ({ removals }) =>
  removals
    .filter((removal) => removal.entry.deletion.protect && !removal.isHarmless)
    .map(({ entry }): Issue => ({
      severity: "error",
      code: "protected",
      about: entry,
      message: "It is protected, so it can't be deleted.",
      hint: "Declare it with protect: false and run up first, or drop it from the stack with the command forget.",
    }));
