import type { KubeObject } from "@keelson/cluster";
import { UNKNOWN, getPath, opened, sameData } from "@keelson/core";
import type { Step } from "../events";
import { groupKindOf } from "../identity";
import { type Drift, creationPatch, diffOf } from "../plan/diff";
import { stepOf } from "../plan/steps";
import { stateOf } from "../resolve/manifest";
import type { State } from "../resolve/node";
import { podPathOf } from "../resolve/pod-references";
import type { Planned } from "../roles/role";
import { answered } from "../run/answers";
import { describeOwner, stackOf } from "../run/owner";
import { Refusal } from "../run/report";
import { isMadeForState } from "../state/locked";
import { withAssignedUnknown } from "./assigned";
import { isAutoscaled } from "./autoscalers";
import { isInconclusive } from "./dry-run";
import { fieldsOf, fingerprintOf, holds } from "./field-sets";
import { REPLICAS } from "./handover";
import { noteCompletion, removesItself } from "./jobs";
import type { Managed } from "./managed";
import { finish } from "./outcome";
import type { Claim } from "./ownership";
import { checkAgainstSchema, notServed } from "./refusals";
import { type Rehearsal, estimate, rehearseUpdate } from "./rehearsal";
import { planReplacement } from "./replacement";
import { asksForReplacement, explainRefusedUpdate, replacementCauseIn } from "./replacement-causes";
import { withUnknowns } from "./unknowns";
import { type Approach, approachOf, update } from "./update";

/** How often an object that keeps changing is read again: when the server insists, and for an exact difference. */
const LOOKS = { refused: 20, inexact: 4 };

interface Decision {
  step: Step;
  /** The object as it will be. */
  after: KubeObject;
  /** Whether it is to be applied, which even an unchanged one may be, so that the server learns whose its fields are. */
  write: boolean;
}

/** Whether the digests show that neither the declaration nor our part of the live object has changed. */
async function isSettled(managed: Managed, live: KubeObject): Promise<boolean> {
  const { previous, planning, manager, digest, site, identity } = managed;
  if (!previous || digest === undefined || previous.declared !== digest || planning.session.options.verify)
    return false;
  if (previous.live !== planning.inventory.digest(fingerprintOf(live, manager))) return false;
  return !previous.yielded || isAutoscaled(planning, site, identity);
}

function planned(managed: Managed, live: KubeObject, claim: Claim, { step, after, write }: Decision): Planned {
  const { node, entry, manifest, secrets, manager, site, planning } = managed;
  const state = async (): Promise<State> => {
    const settled = step.op === "same" && (await planning.survey.verdictOf(site, live, node.policy)).state === "ready";
    const result = stateOf(settled ? live : { ...after, status: UNKNOWN }, secrets);
    return step.verified ? result : { value: opened(result.value), secrets };
  };
  noteCompletion(managed, live);
  return {
    steps: [step],
    entry,
    manifest,
    live,
    inputs: managed.inputs.value,
    basis:
      step.op === "update"
        ? [fingerprintOf(live, manager), step.changes?.map(({ path, before }) => [path, before])]
        : undefined,
    state,
    health: () => planning.survey.healthOf(site, live, node.policy),
    async perform(work) {
      const intended = await managed.finalize(work);
      if (!write && intended.digest === managed.digest) return finish(managed, work, intended, live, "same");
      if (removesItself(intended.manifest)) await work.waiter.watchAhead(site, await managed.address(work));
      return finish(managed, work, intended, await update(managed, work, intended, live, claim), "update");
    },
  };
}

function noteOf(
  { node, previous, digest, isPatch, planning }: Managed,
  live: KubeObject,
  claim: Claim,
): string | undefined {
  if (claim === "adopt") return planning.session.report.clean(`adopted from ${describeOwner(live)}`);
  if (claim === "borrow") return "it exists already, and will be kept at deletion";
  if (node.body.role === "object" && previous?.declared !== digest) return node.body.changeNote;
  return isPatch ? "patch" : undefined;
}

/** Says where a changed declaration will not have the effect that it seems to ask for. */
function mentionWhatStays(managed: Managed, live: KubeObject, { yielded }: Approach, after: KubeObject): void {
  const { node, manifest, previous, digest, planning, manager } = managed;
  const { report } = planning.session;
  if (previous?.declared === digest) return;
  const [declared, actual] = [getPath(manifest, REPLICAS), getPath(live, REPLICAS)];
  if (yielded && typeof declared === "number" && declared !== actual)
    report.say("info", `spec.replicas stays at ${String(actual)}, not ${declared}: an autoscaler has it.`, node);
  const pinned = (object: KubeObject): boolean => fieldsOf(object, manager)?.["f:spec"]?.["f:clusterIP"] !== undefined;
  const headless = groupKindOf(live) === "/Service" && getPath(after, ["spec", "clusterIP"]) === "None";
  if (headless && pinned(live) && !pinned(after))
    report.warn("It stays headless, since the server keeps clusterIP: None. For an address, use --replace.", node);
  // The server restores it from the deprecated `serviceAccount`, which nobody owns.
  const account = [...(podPathOf(live) ?? []), "spec", "serviceAccountName"];
  const names = (object: KubeObject): boolean => holds(fieldsOf(object, manager), object, account) === "itself";
  if (names(live) && !names(after) && getPath(after, account) !== undefined)
    report.warn('Its pods keep their service account. To drop it, declare serviceAccountName: "default".', node);
}

function driftOf(
  { previous, digest }: Managed,
  claim: Claim,
  { body }: Approach,
  rehearsal?: Rehearsal,
): Drift | undefined {
  if (claim === "adopt" || claim === "borrow" || previous?.declared === undefined) return undefined;
  return { authors: rehearsal?.won ?? [], manifest: body, all: previous.declared === digest };
}

/** Turns the server's answer or, without one, an estimate into a step. */
function decide(managed: Managed, live: KubeObject, claim: Claim, approach: Approach, rehearsal?: Rehearsal): Decision {
  const { node, previous, entry, manager, manifest, digest } = managed;
  const { session, inventory } = managed.planning;
  const after = rehearsal
    ? withAssignedUnknown(withUnknowns(rehearsal.result, approach.body), manifest, live)
    : estimate(approach, live);
  const difference = diffOf(live, after, managed.masks, session, driftOf(managed, claim, approach, rehearsal));
  const verified = Boolean(rehearsal?.verified) && digest !== undefined;
  const changed = difference.patch.length > 0;
  const note = changed ? noteOf(managed, live, claim) : undefined;
  // The state namespace is made with the lock, a moment before the plan that would have created it.
  const step =
    !previous && !stackOf(live) && isMadeForState(live)
      ? stepOf("create", node, { verified, patch: creationPatch(manifest, managed.secrets, session) })
      : stepOf(changed ? "update" : "same", node, { ...difference, verified, note });

  // The digests miss drift in a field that the server doesn't know to be ours.
  const { releaseReplicas, from } = approach.handover;
  const owned =
    rehearsal && !releaseReplicas && !from && sameData(fieldsOf(rehearsal.result, manager), fieldsOf(live, manager));
  const write = changed || !owned;
  if (!write) {
    Object.assign(entry, {
      uid: live.metadata.uid,
      manager,
      declared: digest,
      live: inventory.digest(fingerprintOf(live, manager)),
      yielded: approach.yielded || undefined,
    });
  }
  return { step, after, write };
}

async function readAgain({ site, identity }: Managed, seen: KubeObject): Promise<KubeObject> {
  const current = await site.read(identity);
  if (current && current.metadata.uid === seen.metadata.uid && stackOf(current) === stackOf(seen)) return current;
  throw new Refusal("It was deleted or taken over while the plan was being made. Run again.");
}

async function planByDryRun(managed: Managed, live: KubeObject, claim: Claim, look = 1): Promise<Planned> {
  const { site, identity, manifest, planning } = managed;
  const served = await managed.servedAddress();
  if (!served && !(await managed.definitionChanges())) throw await notServed(managed);
  const approach = await approachOf(managed, served ?? (await site.addressOf(identity))!, manifest, live, claim);
  const lookAgain = async (): Promise<Planned> =>
    planByDryRun(managed, await readAgain(managed, live), claim, look + 1);

  let rehearsal: Rehearsal | undefined;
  try {
    rehearsal = served && (await planning.session.limit(() => rehearseUpdate(managed, approach, live)));
  } catch (error) {
    if (answered(error, 409) && look < LOOKS.refused) return lookAgain();
    const cause = replacementCauseIn(error, managed, live, approach);
    if (cause) return planReplacement(managed, live, cause);
    // The server was sent stand-ins for what is unknown, and may object to just those.
    const incomplete = managed.digest === undefined && answered(error, 422, 500);
    if (!incomplete && !(await isInconclusive(managed, error))) throw await explainRefusedUpdate(managed, live, error);
  }
  // If the object changed between our reading and the dry run, the difference would not be ours alone.
  const moved = rehearsal && rehearsal.result.metadata.resourceVersion !== live.metadata.resourceVersion;
  if (moved && look < LOOKS.inexact) return lookAgain();
  if (!rehearsal) await checkAgainstSchema(managed);

  const decision = decide(managed, live, claim, approach, rehearsal);
  if (asksForReplacement(managed, decision.step.patch))
    return planReplacement(managed, live, { asked: "replaceOnChanges" });
  if (rehearsal) mentionWhatStays(managed, live, approach, rehearsal.result);
  return planned(managed, live, claim, decision);
}

/** Plans an object that exists, by the server's own verdict where it can give one. */
export async function planUpdate(managed: Managed, live: KubeObject, claim: Claim): Promise<Planned> {
  const { node, previous, entry, planning } = managed;
  if (node.configs.length > 0 && !previous?.rollout) await managed.intend(live);
  const forced = planning.replacing.has(node);
  if (!forced && (await isSettled(managed, live)))
    return planned(managed, live, claim, { step: stepOf("same", node), after: live, write: false });

  // A server's message may quote a secret that is on its way out.
  planning.session.report.redactor.addSecretsOf({ value: live, secrets: managed.masks });
  if (claim === "borrow" || claim === "adopt")
    Object.assign(entry, { borrowed: claim === "borrow" || undefined, uid: undefined });
  return forced ? planReplacement(managed, live, { asked: "--replace" }) : planByDryRun(managed, live, claim);
}
