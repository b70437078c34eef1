import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { JOB, groupKindOf } from "../identity";
import { stepOf } from "../plan/steps";
import { stateOf } from "../resolve/manifest";
import type { Performed, Planned } from "../roles/role";
import type { Intended, Managed } from "./managed";

// A Job with `ttlSecondsAfterFinished` removes itself. Its entry remembers that it succeeded, or each run would repeat it.

export function removesItself(object: KubeObject): boolean {
  return groupKindOf(object) === JOB && getPath(object, ["spec", "ttlSecondsAfterFinished"]) != null;
}

function hasSucceeded(job: KubeObject): boolean {
  const { conditions = [] } = (job.status ?? {}) as { conditions?: { type: string; status: string }[] };
  return conditions.some(
    ({ type, status }) => status === "True" && (type === "Complete" || type === "SuccessCriteriaMet"),
  );
}

/** Called whenever the stack's object is seen, since a Job may finish while no run is waiting for it. */
export function noteCompletion({ entry, isPatch }: Managed, object: KubeObject): void {
  if (!isPatch && groupKindOf(object) === JOB)
    entry.completed = (removesItself(object) && hasSucceeded(object)) || undefined;
}

/**
 * Whether this very declaration has run to its end, so that the Job's absence is no drift.
 * @param leaving the Job, if its TTL is removing it just now
 */
export function hasRun({ previous, planning, node }: Managed, { digest }: Intended, leaving?: KubeObject): boolean {
  if (digest === undefined || previous?.declared !== digest || planning.replacing.has(node)) return false;
  return leaving ? removesItself(leaving) && hasSucceeded(leaving) : previous.completed === true;
}

/** Keeps the record of a Job that has run and gone. */
export function keepCompleted({ entry, previous }: Managed, { manifest, secrets }: Intended): Performed {
  Object.assign(entry, { uid: previous!.uid, declared: previous!.declared, completed: true });
  return {
    state: () => stateOf({ ...manifest, status: { succeeded: 1 } }, secrets),
    record: { value: manifest, secrets },
  };
}

export function planCompleted(managed: Managed): Planned {
  const performed = keepCompleted(managed, managed);
  return {
    steps: [stepOf("same", managed.node, { note: "completed, and removed since" })],
    entry: managed.entry,
    state: performed.state,
    health: async () => ({ state: "ready", message: "completed" }),
    perform: async () => performed,
  };
}
