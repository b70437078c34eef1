import type { Plan } from "../plan/plan";
import type { Node } from "../resolve/node";
import type { Doomed } from "../roles/role";
import type { Entry } from "../state/entry";

export interface Objection {
  about: Node | Entry;
  reason: string;
}

/** A step that deletes an object, whether to prune it, to replace it or because it is declared absent. */
export interface Deletion {
  about: Node | Entry;
  doomed: Doomed;
  verb: "Deleting" | "Replacing";
  /** Its dependents are left in place. */
  orphans: boolean;
}

/** Looks at a whole plan before its first write. A new guard is a new file, and a row in `guards/index.ts`. */
export type Guard = (deletions: readonly Deletion[], plan: Plan) => Objection[] | Promise<Objection[]>;

export const VOLUME = "/PersistentVolume";

export const ALLOW_DATA_LOSS = "If that data may go, pass --allow-data-loss.";
