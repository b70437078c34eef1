import type { FieldSet, KubeObject } from "@keelson/cluster";
import { getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { isAutoscaled } from "../../../features/autoscalers";
import { refuseLostValues, regeneratedPaths, regenerationNote } from "../../../features/chart-values";
import { planWithGrowth } from "../../../features/volume-growth/plan";
import { creationPatch, diffObjects } from "../../../manifests/diff";
import { ownedFields, ownedValues } from "../../../manifests/field-sets";
import { secretsToMask } from "../../../manifests/masking";
import { updatedEntry } from "../../../model/entry";
import { DiagnosticError, option } from "../../../model/errors";
import type { Step } from "../../../model/events";
import { describeOwner, owningStack } from "../../../model/owner";
import { makeStep } from "../../../model/steps";
import { answered } from "../../../refusals/answers";
import { isMadeForState } from "../../../state/locked";
import type { ObjectEntry } from "../entry";
import { isScaledByHand } from "../fields/additions";
import { withAssignedUnknown } from "../fields/assigned";
import { REPLICAS } from "../fields/handover";
import { changedImmutableFields } from "../fields/immutable";
import { withLiveDefaults } from "../fields/local-merge";
import { withUnknowns } from "../fields/unknowns";
import { completionRecord } from "../jobs";
import { withoutFilledIn } from "../requests/conflicts";
import { servedAddress } from "../requests/managed-object";
import { checkAgainstSchema, notServed } from "../requests/refusals";
import { type UpdateRequest, prepareUpdate } from "../requests/update-request";
import type { ObjectAction, Ownership } from "../types";
import { additionsTo, withAdditions } from "./additions";
import { type PlannedObject, definitionChanges, driftFrom, toPlannedObject, withDesired } from "./desired";
import { isCrowded, isInconclusive, isPreview, isProvisional } from "./dry-run";
import { findUnchanged, readLastApplied } from "./last-applied";
import { type Cause, planReplacement } from "./replacement";
import { asksForReplacement, explainRefusedUpdate, immutableCause, replacementCauseIn } from "./replacement-causes";
import { checkServiceAddresses } from "./service-addresses";
import { findStaleDefaults } from "./stale-defaults";
import { type DryRunResult, dryRunUpdate, estimate } from "./update-dry-run";

/** How often an object that keeps changing is read again: when the server insists, and for an exact difference. */
const LOOKS = { refused: 20, inexact: 4 };

interface Decision {
  step: Step;
  /** The object as it will be. */
  after: KubeObject;
  /** Whether the object is applied. Even an unchanged one may be, so that the server learns whose its fields are. */
  write: boolean;
  /** What is recorded of one that is not. */
  record?: Partial<ObjectEntry>;
}

/** Whether the digests show that neither the declaration nor our part of the live object has changed. */
export async function isSettled(managed: PlannedObject, live: KubeObject): Promise<boolean> {
  const { previous, planning, manager, digest } = managed;
  if (!previous || digest === undefined || previous.declared !== digest || planning.session.options.verify)
    return false;
  const { uid, resourceVersion } = live.metadata;
  const isUntouched =
    resourceVersion && previous.version === resourceVersion && previous.uid === uid && previous.manager === manager;
  if (
    !previous.live ||
    (!isUntouched && previous.live !== planning.inventory.digestFor(previous.key)(ownedValues(live, manager)))
  )
    return false;
  return !previous.yielded || isAutoscaled(managed);
}

async function updateAction(
  managed: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
  { step, after, write, record }: Decision,
): Promise<ObjectAction> {
  const { node, desired, manager } = managed;
  return {
    type: "update",
    node,
    desired,
    steps: [step],
    entry: updatedEntry(managed.entry, { ...record, ...completionRecord(desired, live) }),
    live,
    ownership,
    after,
    write,
    inputs: managed.inputs.value,
    basis:
      step.op === "update"
        ? [ownedValues(live, manager), step.changes?.map(({ path, before }) => [path, before])]
        : undefined,
    provisional: !step.verified && (await isProvisional(managed)),
    needsRoom: !step.verified && isCrowded(managed),
  };
}

function updateNote(
  { previous, isPatch, planning }: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
): string | undefined {
  if (ownership === "adopt") return planning.session.report.clean(`adopted from ${describeOwner(live)}`);
  if (ownership === "borrow") return "it exists already, and will be kept at deletion";
  if (isPatch) return "patch";
  return !previous?.uid && planning.session.owner.hasLeft(live) ? "taken back: the stack had left it" : undefined;
}

/** Says that a changed `replicas` will have no effect. */
function mentionAutoscaler(
  { node, manifest, previous, digest, session }: PlannedObject,
  live: KubeObject,
  { yielded }: UpdateRequest,
): void {
  const [declared, actual] = [getPath(manifest, REPLICAS), getPath(live, REPLICAS)];
  if (previous?.declared !== digest && yielded && typeof declared === "number" && declared !== actual)
    session.report.say(
      "info",
      `spec.replicas stays at ${String(actual)}, not ${declared}: an autoscaler has it.`,
      node,
    );
}

/** The server keeps `clusterIP: None` when an update drops it, where it refuses any other change to that field. */
function staysHeadless({ manager, isPatch }: PlannedObject, live: KubeObject, after: KubeObject): boolean {
  const isDeclared = (object: KubeObject): boolean =>
    ownedFields(object, manager)?.["f:spec"]?.["f:clusterIP"] !== undefined;
  const isHeadless = toGroupKind(live) === "/Service" && getPath(after, ["spec", "clusterIP"]) === "None";
  return isHeadless && !isPatch && isDeclared(live) && !isDeclared(after);
}

/** Stands in for a dry run, as for a user who may only read. */
function estimateWithoutServer(
  { previous, digest, manager }: PlannedObject,
  update: UpdateRequest,
  live: KubeObject,
): KubeObject {
  const body = withoutFilledIn(update.body, update.applyTarget);
  const wasApplied = digest !== undefined && previous?.declared === digest;
  return estimate({ ...update, body: wasApplied ? withLiveDefaults(body, live, manager) : body }, live);
}

/** Turns the server's answer or, without one, an estimate into a step. */
function decide(
  managed: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
  update: UpdateRequest,
  dryRun?: DryRunResult,
): Decision {
  const { node, previous, manager, manifest, digest } = managed;
  const { session, inventory } = managed.planning;
  const after = dryRun
    ? withAssignedUnknown(withUnknowns(dryRun.result, update.body), manifest, live)
    : estimateWithoutServer(managed, update, live);
  const difference = diffObjects(live, after, secretsToMask(managed), session.report, {
    drift: ownership === "adopt" || ownership === "borrow" ? undefined : driftFrom(managed),
    regenerated: regeneratedPaths(managed, after),
  });
  const verified = Boolean(dryRun?.verified) && digest !== undefined;
  const changed = difference.patch.length > 0;
  const note = changed
    ? (updateNote(managed, live, ownership) ?? regenerationNote(node, difference.changes))
    : undefined;
  // The state namespace is made with the lock, a moment before the plan that would have created it.
  const step =
    !previous && !owningStack(live) && isMadeForState(live)
      ? makeStep("create", node, { verified, patch: creationPatch(manifest, managed.secrets, session.report) })
      : makeStep(changed ? "update" : "same", node, { ...difference, verified, note });

  // The digests miss drift in a field that the server doesn't know to be ours.
  const { giveUpReplicas, from, edits } = update.handover;
  const owned =
    dryRun &&
    !giveUpReplicas &&
    !from &&
    !edits &&
    sameData(ownedFields(dryRun.result, manager), ownedFields(live, manager));
  const write = changed || !owned;
  if (write) return { step, after, write };
  const fingerprint = inventory.digestFor(node.key)(ownedValues(live, manager));
  const record = {
    uid: live.metadata.uid,
    manager,
    declared: digest,
    live: fingerprint,
    version: live.metadata.resourceVersion,
    yielded: update.yielded || undefined,
  };
  return { step, after, write, record };
}

async function readAgain({ connection, identity }: PlannedObject, seen: KubeObject): Promise<KubeObject> {
  const current = await connection.read(identity);
  if (current && current.metadata.uid === seen.metadata.uid && owningStack(current) === owningStack(seen))
    return current;
  throw new DiagnosticError(
    "changed-since-plan",
    "It was deleted or taken over while the plan was being made.",
    "Run again.",
  );
}

async function planByDryRun(
  managed: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
  look = 1,
): Promise<ObjectAction> {
  const { connection, identity, manifest, planning } = managed;
  const served = await servedAddress(managed);
  if (!served && !(await definitionChanges(managed))) throw await notServed(managed);
  const update = await prepareUpdate(
    managed,
    served ?? (await connection.findAddress(identity))!,
    manifest,
    live,
    ownership,
  );
  const lookAgain = async (): Promise<ObjectAction> =>
    planByDryRun(managed, await readAgain(managed, live), ownership, look + 1);

  const replaceFor = async (cause: Cause): Promise<ObjectAction> => {
    const keptFields = "immutable" in cause ? await findUnchanged(managed, live, cause.immutable) : undefined;
    return keptFields
      ? planByDryRun(withDesired(managed, { keptFields }), live, ownership, look)
      : planReplacement(managed, live, cause);
  };

  let dryRun: DryRunResult | undefined;
  let staleDefaults: FieldSet | undefined;
  try {
    dryRun = served && (await planning.session.limit(() => dryRunUpdate(managed, update, live)));
    if (dryRun) await checkServiceAddresses(managed, { live, isPreview: isPreview(managed) });
    const result = dryRun?.verified && !managed.staleDefaults && ["own", "adopt"].includes(ownership) && dryRun.result;
    if (result)
      staleDefaults = await planning.session.limit(() => findStaleDefaults(managed, update.applyTarget, result));
  } catch (error) {
    if (answered(error, 409) && look < LOOKS.refused) return lookAgain();
    const cause = await replacementCauseIn(error, managed, live, update);
    if (cause) return replaceFor(cause);
    // The server was sent placeholders for what is unknown, and may object to just those.
    const incomplete = managed.digest === undefined && answered(error, 422, 500);
    if (!incomplete && !(await isInconclusive(managed, error)))
      throw await explainRefusedUpdate(managed, live, update, error);
  }
  // If the object changed between our reading and the dry run, the difference would not be ours alone.
  const moved = dryRun && dryRun.result.metadata.resourceVersion !== live.metadata.resourceVersion;
  if (moved && look < LOOKS.inexact) return lookAgain();
  if (staleDefaults) return planByDryRun(withDesired(managed, { staleDefaults }), live, ownership, look);
  const immutable = dryRun?.verified || managed.isPatch ? [] : changedImmutableFields(live, update.body);
  if (immutable.length > 0) return replaceFor(immutableCause(immutable, managed, live, update));
  if (!dryRun) await checkAgainstSchema(managed);

  if (dryRun && staysHeadless(managed, live, dryRun.result))
    return planReplacement(managed, live, { immutable: ["spec.clusterIP"], named: false });
  const decision = decide(managed, live, ownership, update, dryRun);
  if (asksForReplacement(managed, decision.step.patch))
    return planReplacement(managed, live, { asked: "replaceOnChanges" });
  refuseLostValues(managed, decision.step.changes);
  if (dryRun) mentionAutoscaler(managed, live, update);
  return updateAction(managed, live, ownership, decision);
}

/**
 * Plans an object that exists, by the server's own verdict where it can give one.
 * @param settled what `isSettled` has said, if the caller has asked. A large CRD's digest is costly.
 */
export async function planUpdate(
  object: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
  settled?: boolean,
): Promise<ObjectAction> {
  const { node, previous, planning, inputs } = object;
  let managed =
    node.configs?.length && !previous?.rollout ? await toPlannedObject(node, planning, inputs, live) : object;
  const { options, report } = planning.session;
  const forced = planning.isReplaced(node);
  const { additions, fields } = additionsTo(
    managed,
    live,
    ownership,
    isScaledByHand(live) && !(await isAutoscaled(managed)),
  );
  const removes = options.removeAdditions && additions.length > 0;
  const listed = (action: ObjectAction): ObjectAction =>
    additions.length > 0 ? withAdditions(action, additions, { removes }) : action;
  if (!forced && !removes && ownership !== "reclaim" && (settled ?? (await isSettled(managed, live))))
    return listed(
      await updateAction(managed, live, ownership, { step: makeStep("same", node), after: live, write: false }),
    );

  // A server's message may quote a secret that is on its way out.
  report.redactor.addSecrets({ value: live, secrets: secretsToMask(managed) });
  managed = withDesired(managed, {
    removedAdditions: removes ? fields : undefined,
    lastApplied: () => readLastApplied(object),
  });
  if (ownership === "borrow" || ownership === "adopt")
    managed = {
      ...managed,
      entry: { ...managed.entry, borrowed: ownership === "borrow" || undefined, uid: undefined },
    };
  if (forced) return listed(await planReplacement(managed, live, { asked: option("replace") }));
  const planned = (other: PlannedObject): Promise<ObjectAction> => planByDryRun(other, live, ownership);
  return listed(await planWithGrowth(managed, live, planned));
}
