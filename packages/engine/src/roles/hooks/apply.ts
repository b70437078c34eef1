import type { KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind } from "@keelson/core";
import { type Verdict, judgeReadiness } from "@keelson/readiness";
import { ownedFields } from "../../manifests/field-sets";
import { buildManifest } from "../../manifests/manifest";
import { propertiesAt } from "../../manifests/properties";
import { CRD, JOB } from "../../model/identity";
import { NO_PROPERTIES, type Properties } from "../../model/nodes";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import { answered } from "../../refusals/answers";
import { createObject } from "../object/apply/create";
import { awaitAddress, finalize } from "../object/apply/outcome";
import { type ManagedObject, destinationOf, onlyIfAbsent } from "../object/requests/managed-object";
import { explainRefusal } from "../object/requests/refusals";
import { applyManifest } from "../object/requests/repeated-keys";
import { awaitTurn, isInInitContainer } from "./early-start";
import { rethrowAbout } from "./embedded-manifests";
import type { HooksEntry } from "./entry";
import { isKept, isNeverDeleted, isVolume, makesRoom } from "./hook-objects";
import type { HookPhaseAction, PlannedHook } from "./types";

/** An ordinary Pod is ready while it runs. A hook is there to finish. */
function hookPodVerdict(pod: KubeObject): Verdict {
  const verdict = judgeReadiness(pod, {});
  const running = verdict.state === "ready" && getPath(pod, ["status", "phase"]) !== "Succeeded";
  return running ? { state: "waiting", message: "running" } : verdict;
}

/** Applies a manifest, which then belongs to nobody, and waits until it is ready. */
export async function applyUnowned(
  managed: ManagedObject,
  work: ApplyContext,
  { createOnly }: { createOnly: boolean },
): Promise<KubeObject> {
  const { connection, node, inputs } = managed;
  const fieldManager = work.session.owner.unownedManager;
  const manifest = buildManifest(node, inputs.value);
  const address = await awaitAddress(managed, work);
  const body = createOnly ? onlyIfAbsent(manifest) : manifest;
  const written = await work
    .write((request) =>
      applyManifest(destinationOf(managed, address), body, { ...request, fieldManager, force: !createOnly }),
    )
    .catch(async (error: unknown) => {
      const live = answered(error, 409) ? await connection.read(managed.identity) : undefined;
      // The answer to an earlier attempt was lost.
      if (live?.metadata.managedFields?.some(({ manager }) => manager === fieldManager)) return live;
      throw await explainRefusal(managed, manifest, error);
    });
  if (!work.session.options.skipAwait) await work.waiter.ready(work, connection, written);
  if (toGroupKind(manifest) === CRD) await work.waiter.served(work, connection, written);
  return written;
}

async function deleteHook(work: ApplyContext, { desired: { node } }: PlannedHook, live: KubeObject): Promise<void> {
  await deleteObject(work, { connectionKey: node.connectionKey, identity: node.identity, live }, {}, () => true, {
    mustWait: true,
  });
}

/** One run of a list of hooks. */
interface HookRun {
  /** The list that the hooks were planned from, now with the values that were unknown then. */
  declared: Properties;
  timeout?: number | undefined;
  /** No later run will clear up after these, so all go once they have succeeded. */
  last?: boolean;
  /** The hooks start before what they need is ready. One that fails then gets its usual turn too. */
  isEarly?: boolean;
}

/** @param onCreated told of the object's UID, before it is awaited */
async function runHook(
  work: ApplyContext,
  hook: PlannedHook,
  timeout: number | undefined,
  onCreated: (uid: string | undefined) => void,
): Promise<void> {
  const { owner } = work.session;
  const managed = await finalize(hook.desired, work);
  const { connection, identity } = managed;
  const live = await connection.read(identity);
  if (isNeverDeleted(identity)) {
    if (!live || ownedFields(live, owner.unownedManager)) await applyUnowned(managed, work, { createOnly: false });
    return;
  }
  if (live) {
    // The checks have seen only the volume that the plan saw.
    const unchecked = isVolume(identity) && live.metadata.uid !== hook.predecessor?.live.metadata.uid;
    if (!makesRoom(hook, live, owner) || unchecked) return;
    await deleteHook(work, hook, live);
  }

  const { object } = await createObject(managed, work, hook);
  onCreated(object.metadata.uid);
  const isPod = toGroupKind(identity) === "/Pod";
  // What follows a hook counts on its having run, even under skipAwait. Any other kind may need a later hook to become ready.
  if (isPod || toGroupKind(identity) === JOB)
    await work.waiter.ready(work, connection, object, { timeout, judge: isPod ? hookPodVerdict : undefined });
}

/**
 * Runs hooks one after another, and applies their delete policies as Helm does: `hook-succeeded` only once the phase
 * is over, since a later hook may need an earlier one's object.
 */
export async function runHooks(
  work: ApplyContext,
  hooks: readonly PlannedHook[],
  { declared, timeout, last = false, isEarly = false }: HookRun,
): Promise<void> {
  const { report, signal, connections, owner } = work.session;
  const created = new Map<PlannedHook, string | undefined>();
  const clear = async (isWanted: (hook: PlannedHook) => boolean): Promise<void> => {
    for (const [hook, uid] of [...created].reverse()) {
      const { connectionKey, identity } = hook.desired.node;
      const live = isWanted(hook) && !hook.reserved ? await connections.get(connectionKey).read(identity) : undefined;
      if (live && live.metadata.uid === uid && owner.labels(live)) await deleteHook(work, hook, live);
    }
  };
  const goesOnSuccess = ({ policies }: PlannedHook): boolean => policies.includes("hook-succeeded");
  for (const [index, hook] of hooks.entries()) {
    try {
      const inputs = async (): Promise<Properties> => propertiesAt(declared, [index, "manifest"]);
      const run = (): Promise<void> => runHook({ ...work, inputs }, hook, timeout, (uid) => created.set(hook, uid));
      const runAgain = (error: unknown): Promise<void> => work.needs().then(run, () => Promise.reject(error));
      await (isEarly ? work.waiter.patiently(run).catch(runAgain) : run());
    } catch (error) {
      signal.throwIfAborted();
      await clear((one) => (one === hook ? hook.policies.includes("hook-failed") : goesOnSuccess(one))).catch(
        (cause: unknown) => report.warn("hook", work.subject, `Its hooks were not deleted: ${report.explain(cause)}`),
      );
      rethrowAbout(hook.title, report)(error);
    }
    work.endStep();
  }
  await clear((hook) => goesOnSuccess(hook) || (last && !isKept(hook.desired.manifest)));
}

/** What a revision keeps of a phase. */
function phaseRecord(trigger: string, inputs: Properties): Properties {
  const { rollback, when, namespace } = inputs.value;
  if (!rollback) return { value: { ran: trigger }, secrets: [] };
  const secrets = propertiesAt(inputs, ["rollback"]).secrets.map((path) => ["rollback", ...path]);
  return { value: { ran: trigger, when, namespace, rollback }, secrets };
}

/** A phase that runs nothing leaves the chart at this trigger all the same, so it is unchanged from then on. */
export async function executeHookPhase(action: HookPhaseAction, work: ApplyContext<HooksEntry>): Promise<Outcome> {
  const { node, hooks, occasion, trigger, entry } = action;
  const inputs = await work.inputs();
  if (hooks.length > 0) {
    const timeout = node.options.timeouts?.[occasion === "install" ? "create" : "update"];
    const stall = action.awaitsOwnNeeds ? await awaitTurn(action, work) : undefined;
    await runHooks(work, hooks, { declared: propertiesAt(inputs, [occasion]), timeout, isEarly: stall !== undefined });
    const data = stall && isInInitContainer(stall) ? { ...entry.data, isAwaitedByPods: true } : entry.data;
    // A crash later in the run must not make a migration run twice.
    await work.checkpoint({ declared: trigger, data });
    if (stall) await work.needs();
  }
  return { properties: NO_PROPERTIES, entry: { declared: trigger }, record: phaseRecord(trigger, inputs) };
}
