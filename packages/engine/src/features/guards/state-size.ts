import { jsonSize } from "../../manifests/size";
import { makesChanges } from "../../model/actions";
import type { Issue } from "../../model/errors";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import { unless } from "../../refusals/answers";
import type { Session } from "../../session/session";
import { MOST_BYTES } from "../../state/encoding";
import type { Inventory } from "../../state/inventory";
import { keptRevisions } from "../../state/revisions";

const MB = 1_000_000;
/** etcd stops taking writes, from anyone, at its quota. That is 2 GB by default, and the objects themselves count too. */
const [WARNING, LIMIT] = [100 * MB, 500 * MB];

/** The sizes that the limit on a stack's state goes by, in bytes. */
export interface StateSize {
  stored: number;
  /** What only the revisions need that this run pushes out. */
  freed: number;
  /** The manifests that this run changes, before compression. */
  added: number;
}

const megabytes = (bytes: number): string => `${Math.round(bytes / MB)} MB`;

export function judgeStateSize({ stored, freed, added }: StateSize, mayRefuse: boolean): Issue[] {
  const after = added > 0 ? stored - freed + added : stored;
  if (after <= WARNING) return [];
  const isRefused = mayRefuse && added > 0 && after > LIMIT;
  const growth = added >= MB ? `, and up to ${megabytes(after)} after this run` : "";
  return [
    {
      severity: isRefused ? "error" : "warning",
      code: "state-size",
      message: `The stack's state takes ${megabytes(stored)} of etcd${growth}. ${isRefused ? "That is over" : "A run is refused at"} the limit of ${megabytes(LIMIT)}.`,
      hint: "Lower keepRevisions, split the stack, or keep large files out of its objects.",
    },
  ];
}

/**
 * Refuses a run that would make the state too large. A rollback and a destroy are the ways out of trouble, and are
 * never refused.
 */
async function checkStateSize(plan: Plan, inventory: Inventory, { settings, signal }: Session): Promise<Issue[]> {
  if (plan.command === "destroy") return [];
  const added = plan.actions.reduce(
    (sum, one) => sum + (one.desired && makesChanges(one) ? jsonSize(one.desired.manifest) : 0),
    0,
  );
  // Most stacks have too few Secrets to need a look.
  if (inventory.secretNames().size * MOST_BYTES + added <= WARNING) return [];
  const secrets = (await inventory.store.secrets.list({ signal }).catch(unless(403))) ?? [];
  const { revisions } = inventory.facts;
  // The last good one stays until this run has succeeded, and the new one shares its chunks.
  const kept = new Set(keptRevisions([...revisions, { ok: false }], settings.keepRevisions));
  const freed = new Set(revisions.flatMap((row) => (kept.has(row) ? [] : (row.secrets ?? []))));
  const total = (some: typeof secrets): number => some.reduce((sum, { bytes }) => sum + bytes, 0);
  return judgeStateSize(
    { stored: total(secrets), freed: total(secrets.filter(({ name }) => freed.has(name))), added },
    !plan.isRollback,
  );
}

export const stateSize = ({ session, inventory }: RunContext): Feature => ({
  check: (plan) => checkStateSize(plan, inventory, session),
});
