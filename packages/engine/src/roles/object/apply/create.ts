import type { KubeObject } from "@keelson/cluster";
import { errorMessage, groupKind as toGroupKind } from "@keelson/core";
import pRetry from "p-retry";
import { checkValuesUnchanged } from "../../../features/generated-values/secret-values";
import { isSharedByOther } from "../../../features/shared-objects/annotations";
import { joinShared } from "../../../features/shared-objects/apply";
import { objectProperties } from "../../../manifests/properties";
import { DiagnosticError, DiagnosticErrors } from "../../../model/errors";
import { CRD, JOB, isInEveryNamespace } from "../../../model/identity";
import { owningStack } from "../../../model/owner";
import type { ApplyContext, Outcome } from "../../../pipeline/apply/context";
import { deleteObject } from "../../../pipeline/apply/delete";
import { answered } from "../../../refusals/answers";
import { isRefusedFor, isSchemaError } from "../../../refusals/reasons";
import type { ObjectEntry } from "../entry";
import { completedJob, hasRun } from "../jobs";
import { notOurs } from "../plan/ownership";
import { probeReplacement } from "../plan/replacement";
import { type ManagedObject, applyNew } from "../requests/managed-object";
import { checkAgainstSchema, explainRefusal } from "../requests/refusals";
import type { CreateAction, DesiredObject, ReplaceAction } from "../types";
import { type Written, awaitAddress, finalize, objectOutcome, whileProvisional } from "./outcome";
import { updateObject } from "./update";

/** How long a refusal that usually passes by itself is tried again. */
const SETTLING = 15_000;

/** Another writer has created the object since the plan. */
class NameTaken extends DiagnosticErrors {
  constructor(readonly live: KubeObject) {
    super([notOurs(live).issue]);
  }
}

/** Creates the object. If it turns out to exist and to be ours, the answer to an earlier attempt was lost. */
export async function createObject(
  managed: ManagedObject,
  work: ApplyContext<ObjectEntry>,
  { newDefinition, replacing = false }: { newDefinition: boolean; replacing?: boolean },
): Promise<Written> {
  const { connection, identity, node, manifest } = managed;
  const { owner, signal, limits } = work.session;
  const address = await awaitAddress(managed, work);
  // A Job that removes itself when it ends may be gone before a watch started afterwards sees it.
  if (toGroupKind(identity) === JOB) await work.waiter.watchAhead(connection, address);
  const passes = (error: unknown): boolean =>
    (answered(error, 403) &&
      (isRefusedFor(
        error,
        "quota-unknown",
        "no-default-account",
        "no-named-account",
        "no-priority-class",
        "no-runtime-class",
      ) ||
        (replacing && isRefusedFor(error, "quota-exceeded")))) ||
    (newDefinition && (answered(error, 404, 405) || isSchemaError(error))) ||
    (replacing && answered(error, 422) && isRefusedFor(error, "allocated"));

  const send = (): Promise<KubeObject> =>
    work.write((request) => applyNew(managed, address, manifest, request), node.options.timeouts?.create);
  // Once the old object is gone, giving up early would leave none.
  const maxRetryTime = replacing ? Math.max(SETTLING, limits.patience) : SETTLING;
  const retry = { retries: Infinity, minTimeout: 100, maxTimeout: 1_000, maxRetryTime, signal };
  try {
    const object = await send().catch((error: unknown) => {
      if (!passes(error)) throw error;
      work.waiting("retrying", undefined, errorMessage(error));
      return pRetry(send, { ...retry, shouldRetry: ({ error }) => passes(error) });
    });
    return { object };
  } catch (error) {
    if (!answered(error, 409)) throw await explainRefusal(managed, manifest, error);
    const live = await connection.read(identity);
    if (!live) throw error;
    // A controller gives every namespace a few objects, and may be quicker than the step that follows the namespace's.
    const isDefault = isInEveryNamespace(identity) && !owningStack(live);
    if (!isDefault && !owner.labels(live)) throw new NameTaken(live);
    return updateObject(managed, work, live, "own");
  }
}

/** For `catch`: an object that turned out to be someone else's must not stay in the inventory. */
function dropIfTaken(work: ApplyContext<ObjectEntry>): (error: unknown) => Promise<never> {
  return async (error) => {
    if (error instanceof NameTaken) await work.checkpoint("remove");
    throw error;
  };
}

export function completedOutcome(desired: DesiredObject): Outcome<ObjectEntry> {
  return { ...completedJob(desired), record: { value: desired.manifest, secrets: desired.secrets } };
}

/** Another release has been quicker to install an object of its `crds/`. */
async function leftToOthers(
  { connection, secrets }: ManagedObject,
  work: ApplyContext<ObjectEntry>,
  live: KubeObject,
): Promise<Outcome<ObjectEntry>> {
  if (toGroupKind(live) === CRD) await work.waiter.served(work, connection, live);
  return { properties: objectProperties(live, secrets), entry: "remove" };
}

export async function executeCreate(
  action: CreateAction,
  work: ApplyContext<ObjectEntry>,
): Promise<Outcome<ObjectEntry>> {
  const { live, desired, newDefinition } = action;
  const { node } = desired;
  const managed = await finalize(desired, work);
  // The plan couldn't tell, if one of its values was unknown.
  if (action.mayHaveRun && hasRun(managed, live)) return completedOutcome(managed);
  if (live)
    await work.waiter.gone(
      work,
      managed.connection,
      await awaitAddress(managed, work),
      live,
      node.options.deletion.timeout,
    );
  const replacing = Boolean(node.options.deleteBeforeReplace && action.provisional);
  try {
    const written = await whileProvisional(action, work, () =>
      createObject(managed, work, { newDefinition, replacing }),
    );
    return objectOutcome(managed, work, written, "create");
  } catch (error) {
    // Another stack that needs a shared object may have been quicker to create it.
    const isShared = node.body.role === "object" && node.body.shared;
    if (error instanceof NameTaken && isShared && isSharedByOther(error.live, work.session.owner))
      return joinShared(node, work, false);
    if (error instanceof NameTaken && node.body.role === "object" && node.body.crdsOf)
      return leftToOthers(managed, work, error.live);
    return dropIfTaken(work)(error);
  }
}

/** Nothing is deleted unless the server has said that the new object is valid. */
export async function executeReplace(
  action: ReplaceAction,
  work: ApplyContext<ObjectEntry>,
): Promise<Outcome<ObjectEntry>> {
  const { desired, deletes, newDefinition } = action;
  const { node } = desired;
  const managed = await finalize(desired, work);
  // The cluster has changed since the plan, if only by this run's own steps.
  await checkAgainstSchema(managed);
  await work
    .write((request) => probeReplacement(managed, deletes.live, request))
    .catch(async (error: unknown) => Promise.reject(await explainRefusal(managed, managed.manifest, error)));
  const mayDelete = (current: KubeObject): boolean => {
    checkValuesUnchanged(node, current);
    return owningStack(current) === owningStack(deletes.live);
  };
  if (!(await deleteObject(work, deletes, node.options.deletion, mayDelete, { mustWait: true })))
    throw new DiagnosticError(
      "changed-since-plan",
      "It was taken over after the plan was made, so it was not replaced.",
    );
  const written = await createObject(managed, work, { newDefinition, replacing: true }).catch(dropIfTaken(work));
  return objectOutcome(managed, work, written, "create");
}
