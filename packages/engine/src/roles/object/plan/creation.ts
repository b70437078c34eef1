import type { Address, KubeObject, WriteOptions } from "@keelson/cluster";
import { creationPatch } from "../../../manifests/diff";
import { withValue } from "../../../manifests/edits";
import { removesItself } from "../../../manifests/jobs";
import { makeEntry, updatedEntry } from "../../../model/entry";
import { HOME, isBuiltIn } from "../../../model/identity";
import { makeStep } from "../../../model/steps";
import { awaitsChanges } from "../../../pipeline/plan/context";
import { answered } from "../../../refusals/answers";
import { isMissingNamespace, isRefusedFor, isSchemaError } from "../../../refusals/reasons";
import type { ObjectEntry } from "../entry";
import { withAssignedUnknown } from "../fields/assigned";
import { compactAnswer } from "../fields/compact";
import { completedJob, hasRun } from "../jobs";
import { type ManagedObject, applyNew, servedAddress } from "../requests/managed-object";
import { checkAgainstSchema, explainRefusal, isUnchecked, notServed } from "../requests/refusals";
import type { ObjectAction } from "../types";
import { type PlannedObject, definitionChanges, hasNewDefinition, namespaceIsNew } from "./desired";
import { dryRunOptions, explainInPlan, isCrowded, isInconclusive, isPreview, isProvisional } from "./dry-run";
import { checkServiceAddresses } from "./service-addresses";

async function dryRunNew(
  managed: PlannedObject,
  address: Address,
  manifest: KubeObject,
  options: WriteOptions,
): Promise<KubeObject> {
  const result = await applyNew(managed, address, manifest, options);
  await checkServiceAddresses(managed, { isPreview: isPreview(managed), namespace: address.namespace });
  return result;
}

/**
 * The namespace isn't there yet, but the server validates an object the same in any. Only that verdict is taken,
 * since another namespace's admission rules are not this one's.
 */
async function tryElsewhere(managed: PlannedObject, address: Address): Promise<void> {
  const { manifest, planning } = managed;
  const placeholder = withValue(manifest, ["metadata", "namespace"], "default");
  const options = { ...dryRunOptions(managed), onWarning: undefined };
  await planning.session
    .limit(() => dryRunNew(managed, { ...address, namespace: "default" }, placeholder, options))
    .catch(async (error: unknown) => {
      planning.session.signal.throwIfAborted();
      const invalid =
        answered(error, 422) &&
        !isRefusedFor(error, "denied") &&
        !(manifest.kind === "Pod" && isRefusedFor(error, "container-resources"));
      if (invalid || isSchemaError(error)) throw await explainRefusal(managed, manifest, error);
      if (!answered(error, 409)) await checkAgainstSchema(managed);
    });
}

export function isStateNamespace({ identity, session }: ManagedObject): boolean {
  return identity.cluster === HOME && identity.namespace === session.owner.stateNamespace;
}

/** The server's result for the creation; `exists`; or undefined if the server can't say yet. */
async function dryRunCreation(
  managed: PlannedObject,
  absent: boolean,
  terminating: boolean,
): Promise<KubeObject | "exists" | undefined> {
  const { connection, identity, manifest, node, planning } = managed;
  const { limit, options } = planning.session;
  const address = await servedAddress(managed);
  const [newNamespace, newDefinition] = [await namespaceIsNew(managed), await definitionChanges(managed)];
  if (
    !address &&
    !newDefinition &&
    !isUnchecked(managed) &&
    (isBuiltIn(identity) || !(await awaitsChanges(planning, node, { beyondNamespace: true })))
  ) {
    throw await notServed(managed);
  }
  if (options.skipPreview) return undefined;

  const askable = address && managed.digest !== undefined && !terminating;
  if (askable && newNamespace && !newDefinition && !isUnchecked(managed))
    return tryElsewhere(managed, address).then(() => undefined);
  if (askable && !newNamespace) {
    try {
      const dryRun = (): Promise<KubeObject> => dryRunNew(managed, address, manifest, dryRunOptions(managed));
      return compactAnswer(await limit(dryRun), manifest);
    } catch (error) {
      if (answered(error, 409)) return "exists";
      // An `up` makes the state namespace with its lock, before it plans.
      if (isMissingNamespace(error) && isStateNamespace(managed))
        return tryElsewhere(managed, address).then(() => undefined);
      if (!(await isInconclusive(managed, error))) throw await explainInPlan(managed, error);
    }
  }
  if (!absent && !newNamespace && (await connection.read(identity))) return "exists";
  await checkAgainstSchema(managed);
  return undefined;
}

/** The entry for an object that is about to be created, and so may or may not exist. */
export function entryForNewObject({ entry, manager }: PlannedObject): ObjectEntry {
  return makeEntry<ObjectEntry>(entry, {
    manager,
    uid: undefined,
    declared: undefined,
    live: undefined,
    version: undefined,
    completed: undefined,
    borrowed: undefined,
  });
}

function creationNote(
  { previous, manifest, digest }: PlannedObject,
  terminating: KubeObject | undefined,
): string | undefined {
  if (terminating) return "once the old object has finished terminating";
  if (!previous?.uid) return undefined;
  if (!removesItself(manifest)) return "drift: it was deleted";
  return previous.completed || previous.declared !== digest
    ? "it runs again"
    : "it ended without being seen to succeed";
}

/**
 * Plans an object that doesn't exist, or is `terminating`. Resolves to undefined if the server says that the object
 * does exist. `absent` is set if the caller has looked already.
 */
export async function planCreation(
  managed: PlannedObject,
  { absent, terminating }: { absent: boolean; terminating?: KubeObject },
): Promise<ObjectAction | undefined> {
  const { node, manifest, secrets, previous, planning, desired } = managed;
  const mayHaveRun = !planning.isReplaced(node);
  if (mayHaveRun && hasRun(desired, terminating)) {
    const steps = [makeStep("same", node, { note: "completed, and removed since" })];
    return {
      type: "keep-completed",
      node,
      desired,
      steps,
      entry: { ...managed.entry, ...completedJob(desired).entry },
      properties: completedJob(desired).properties,
    };
  }

  const result = await dryRunCreation(managed, absent, terminating !== undefined);
  if (result === "exists") return undefined;
  const patch = creationPatch(manifest, secrets, planning.session.report);
  return {
    type: "create",
    node,
    desired,
    steps: [
      makeStep("create", node, { verified: result !== undefined, patch, note: creationNote(managed, terminating) }),
    ],
    // Should the run fail before this step, a Job's success must still be on record.
    entry: updatedEntry(
      entryForNewObject(managed),
      previous?.completed && mayHaveRun ? { completed: true, declared: previous.declared } : {},
    ),
    live: terminating,
    inputs: managed.inputs.value,
    after: result && withAssignedUnknown(result, manifest, undefined),
    newDefinition: await hasNewDefinition(managed),
    mayHaveRun,
    provisional: !result && (await isProvisional(managed)),
    needsRoom: isCrowded(managed),
  };
}
