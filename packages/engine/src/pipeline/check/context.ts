import type { ApiResource, KubeObject, Selection } from "@keelson/cluster";
import type { DeletionTarget } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { type Issue, type Subject, option } from "../../model/errors";
import type { Identity, ObjectName } from "../../model/identity";
import type { ResolvedNode } from "../../model/nodes";
import type { Owner } from "../../model/owner";
import type { Plan } from "../../model/plan";
import type { RunOptions } from "../../model/settings";

/** What a check may ask of one cluster. Each question is put to the server once. */
export interface ClusterReader {
  readonly id: string;
  read(object: ObjectName): Promise<KubeObject | undefined>;
  /** @param patience how long a failing server is tried again, in milliseconds */
  list(selection: Selection, options?: { metadataOnly?: boolean; patience?: number }): Promise<KubeObject[]>;
  /** The kinds that it serves, and the API versions that don't answer. */
  resources(): Promise<{ resources: ApiResource[]; unreachable: string[] }>;
}

/** All that a check knows beside the plan. */
export interface CheckContext {
  readonly owner: Pick<Owner, "id" | "labels">;
  readonly options: Pick<RunOptions, "allowDataLoss" | "maxDeletes">;
  reader(connectionKey: string): ClusterReader;
  /** One of the stack's own objects, with a reader of its cluster. Undefined if it is gone, or out of reach. */
  readOwn(identity: Identity): Promise<{ live: KubeObject; reader: ClusterReader } | undefined>;
}

/** Looks at a whole plan before its first write. A new check is a new file, and a row in `checks/index.ts`. */
export type Check = (plan: Plan, context: CheckContext) => Issue[] | Promise<Issue[]>;

/** A step that deletes an object, whether to prune it, to replace it or because it is declared absent. */
export interface Deletion {
  about: ResolvedNode | Entry;
  target: DeletionTarget;
  verb: "Deleting" | "Replacing";
  /** Its dependents are left in place. */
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
