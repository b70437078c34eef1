import type { KubeObject } from "@keelson/cluster";
import { type WaitUntil, getPath } from "@keelson/core";
import { type Verdict, verdictOf } from "@keelson/readiness";
import { JOB, groupKindOf } from "../../identity";
import { create } from "../../objects/creation";
import { deleteObject } from "../../objects/deletion";
import { fieldsOf } from "../../objects/field-sets";
import type { State } from "../../resolve/node";
import { inSequence, partOf } from "../action";
import { about, applyUnowned, unownedManager } from "../carried";
import type { Work } from "../role";
import { isKept, isSpokenFor } from "./leftovers";
import { type PlannedHook, isLasting, isVolume, makesRoom } from "./plan";

/** An ordinary Pod is ready while it runs. A hook is there to finish. */
function hookPodVerdict(pod: KubeObject): Verdict {
  const verdict = verdictOf(pod, {});
  const running = verdict.state === "ready" && getPath(pod, ["status", "phase"]) !== "Succeeded";
  return running ? { state: "waiting", message: "running" } : verdict;
}

async function remove(work: Work, { managed }: PlannedHook, live: KubeObject): Promise<void> {
  const { site, identity } = managed;
  await deleteObject(work, { site, identity, live }, {}, () => true, { mustWait: true });
}

async function runHook(work: Work, hook: PlannedHook, timeout: number | undefined): Promise<void> {
  const { managed, predecessor } = hook;
  const { site, identity, node } = managed;
  const live = await site.read(identity);
  if (isLasting(identity)) {
    if (!live || fieldsOf(live, unownedManager(managed))) await applyUnowned(work, managed, { createOnly: false });
    return;
  }
  if (live) {
    // The guards have seen only the volume that the plan saw.
    const unguarded = isVolume(identity) && live.metadata.uid !== predecessor?.live.metadata.uid;
    if (!makesRoom(hook, live) || unguarded) return;
    await remove(work, hook, live);
  }

  const isPod = groupKindOf(identity) === "/Pod";
  // The engine takes a verdict from any test, though the option's public type promises only a boolean.
  const waitUntil = isPod ? [hookPodVerdict as unknown as WaitUntil] : undefined;
  node.policy = { deletion: {}, timeouts: { create: timeout }, waitUntil };
  // What follows a hook counts on its having run, so --skip-await doesn't reach a Job or a Pod.
  const { session } = work;
  const patient = { ...work, session: { ...session, options: { ...session.options, skipAwait: false } } };
  const runs = isPod || groupKindOf(identity) === JOB;
  await (await create(managed, runs ? patient : work, await managed.finalize(work))).ready?.();
}

/** Deletes the hooks that `wanted` picks, the last first. */
async function clear(work: Work, hooks: readonly PlannedHook[], wanted: (hook: PlannedHook) => boolean): Promise<void> {
  for (const hook of hooks.filter(wanted).reverse()) {
    const { site, identity, planning, entry } = hook.managed;
    if (isLasting(identity) || isSpokenFor(planning, identity)) continue;
    const live = await site.read(identity);
    // Only what this run has created.
    if (live && live.metadata.uid === entry.uid && work.session.owner.marks(live)) await remove(work, hook, live);
  }
}

/**
 * Runs hooks one after another, and applies their delete policies as Helm does: `hook-succeeded` only once the phase
 * is over, since a later hook may need an earlier one's object.
 * @param declared the list that the hooks were planned from, now with the values that were unknown then
 * @param last no later run will clear up after these, so all go once they have succeeded
 */
export async function runHooks(
  work: Work,
  hooks: readonly PlannedHook[],
  { declared, timeout, last = false }: { declared: State; timeout?: number | undefined; last?: boolean },
): Promise<void> {
  const { report, signal } = work.session;
  const goesOnSuccess = ({ policies }: PlannedHook): boolean => policies.includes("hook-succeeded");
  await inSequence(work, hooks, async (hook) => {
    try {
      const inputs = async (): Promise<State> => partOf(declared, [hooks.indexOf(hook), "manifest"]);
      await runHook({ ...work, inputs }, hook, timeout);
    } catch (error) {
      signal.throwIfAborted();
      await clear(work, hooks.slice(0, hooks.indexOf(hook) + 1), (one) =>
        one === hook ? hook.policies.includes("hook-failed") : goesOnSuccess(one),
      ).catch((cause: unknown) => report.warn(`Its hooks were not deleted: ${report.explain(cause)}`, work.subject));
      about(hook.title, report)(error);
    }
  });
  await clear(work, hooks, (hook) => goesOnSuccess(hook) || (last && !isKept(hook.managed.manifest)));
}
