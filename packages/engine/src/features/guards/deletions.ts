import type { DeletionTarget } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { type Issue, type Subject, option } from "../../model/errors";
import type { ResolvedNode } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { CheckContext } from "../../pipeline/check/context";

/** Looks at a whole plan before its first write. */
export type Check = (plan: Plan, context: CheckContext) => Issue[] | Promise<Issue[]>;

/** A step that deletes an object, whether to prune it, to replace it or because it is declared absent. */
export interface Deletion {
  about: ResolvedNode | Entry;
  target: DeletionTarget;
  verb: "Deleting" | "Replacing";
  /** Whether the object's dependents are left in place. */
  orphans: boolean;
}

export function listDeletions({ actions, removals }: Plan): Deletion[] {
  const deleting = [...actions, ...removals].filter(({ deletes, alsoDeletes }) => deletes ?? alsoDeletes);
  return deleting.flatMap((item) => {
    const { deletes, alsoDeletes = [], steps } = item;
    const [about, { propagationPolicy }] =
      "node" in item ? [item.node, item.node.options.deletion] : [item.entry, item.entry.deletion];
    const verb = steps[0]?.op === "replace" ? "Replacing" : "Deleting";
    return [...(deletes ? [deletes] : []), ...alsoDeletes].map((target): Deletion => ({
      about,
      target,
      verb,
      orphans: propagationPolicy === "Orphan",
    }));
  });
}

/** @param loss ends in a line break if it ends in a list */
export function dataLoss(about: Subject | undefined, loss: string): Issue {
  const hint = `${loss.endsWith("\n") ? "\n" : ""}If that data may go, pass ${option("allowDataLoss")}.`;
  return { severity: "error", code: "data-loss", about, message: loss.trimEnd(), hint };
}

export const uncheckedWarning = (message: string): Issue => ({ severity: "warning", code: "unchecked", message });
