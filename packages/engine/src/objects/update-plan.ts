import type { KubeObject } from "@keelson/cluster";
import { UNKNOWN, getPath, isUnknown, opened, sameData } from "@keelson/core";
import type { Step } from "../events";
import { creationPatch, diffOf } from "../plan/diff";
import { stepOf } from "../plan/steps";
import { overlaps, parsePattern } from "../resolve/field-paths";
import { stateOf } from "../resolve/manifest";
import type { Planned } from "../roles/role";
import { answered } from "../run/answers";
import { describeOwner, stackOf } from "../run/owner";
import { Refusal } from "../run/report";
import { isMadeForState } from "../state/locked";
import { withAssignedUnknown } from "./assigned";
import { isAutoscaled } from "./autoscalers";
import { isInconclusive } from "./dry-run";
import { pathsWhere, withValue } from "./edits";
import { fieldsOf, fingerprintOf } from "./field-sets";
import { pathBeside } from "./ignored";
import type { Managed } from "./managed";
import { finish } from "./outcome";
import type { Claim } from "./ownership";
import { checkAgainstSchema, explainRefusal, notServed } from "./refusals";
import { type Rehearsal, estimate, rehearseUpdate } from "./rehearsal";
import { planReplacement } from "./replacement";
import { approachOf, update } from "./update";
import { immutableFieldsIn } from "./verdicts";

/** Whether the digests show that neither the declaration nor our part of the live object has changed. */
async function isSettled(managed: Managed, live: KubeObject): Promise<boolean> {
  const { previous, planning, manager, digest, site, identity } = managed;
  if (!previous || digest === undefined || previous.declared !== digest || planning.session.options.verify)
    return false;
  if (previous.live !== planning.inventory.digest(fingerprintOf(live, manager))) return false;
  return !previous.yielded || isAutoscaled(planning, site, identity);
}

function planned(
  managed: Managed,
  live: KubeObject,
  claim: Claim,
  step: Step,
  after: () => KubeObject,
  write: boolean,
): Planned {
  const { node, entry, manifest, secrets, manager, site, planning } = managed;
  const state = async (): Promise<ReturnType<typeof stateOf>> => {
    const settled = step.op === "same" && (await planning.survey.verdictOf(site, live, node.policy)).state === "ready";
    const result = stateOf(settled ? live : { ...after(), status: UNKNOWN }, secrets);
    return step.verified ? result : { value: opened(result.value), secrets };
  };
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
      return finish(managed, work, intended, await update(managed, work, intended, live, claim), "update");
    },
  };
}

function noteOf({ node, previous, digest, isPatch }: Managed, live: KubeObject, claim: Claim): string | undefined {
  if (claim === "adopt") return `adopted from ${describeOwner(live)}`;
  if (claim === "borrow") return "it exists already, and will be kept at deletion";
  if (node.body.role === "object" && previous?.declared !== digest) return node.body.changeNote;
  return isPatch ? "patch" : undefined;
}

/** Plans an object that exists, by the server's own verdict where it can give one. */
export async function planUpdate(managed: Managed, seen: KubeObject, claim: Claim, attempt = 1): Promise<Planned> {
  const { node, site, identity, previous, entry, manager, planning } = managed;
  const { session } = planning;
  if (node.configs.length > 0 && !previous?.rollout) await managed.intend(seen);
  const forced = planning.replacing.has(node);
  if (!forced && (await isSettled(managed, seen)))
    return planned(managed, seen, claim, stepOf("same", node), () => seen, false);

  // A server's message may quote a secret that is on its way out.
  session.report.redactor.addSecretsOf({ value: seen, secrets: managed.masks });
  if (claim === "borrow" || claim === "adopt")
    Object.assign(entry, { borrowed: claim === "borrow" || undefined, uid: undefined });
  if (forced) return planReplacement(managed, seen, { asked: "--replace" });

  const served = await managed.servedAddress();
  if (!served && !(await managed.definitionChanges())) throw await notServed(managed);
  const approach = await approachOf(
    managed,
    served ?? (await site.addressOf(identity))!,
    managed.manifest,
    seen,
    claim,
  );
  const lookAgain = async (): Promise<Planned> => {
    const current = await site.read(identity);
    if (!current || current.metadata.uid !== seen.metadata.uid || stackOf(current) !== stackOf(seen)) {
      throw new Refusal("It was deleted or taken over while the plan was being made. Run again.");
    }
    return planUpdate(managed, current, claim, attempt + 1);
  };

  let rehearsal: Rehearsal | undefined;
  try {
    rehearsal = served && (await session.limit(() => rehearseUpdate(managed, approach, seen)));
  } catch (error) {
    if (answered(error, 409) && attempt < 20) return lookAgain();
    const immutable = immutableFieldsIn(error);
    if (immutable.length > 0 && claim !== "patch") return planReplacement(managed, seen, { immutable });
    if (
      answered(error, 422) &&
      node.policy.replaceOnChanges &&
      replacedBy(managed, diffOf(seen, estimate(approach, seen), [], session).patch)
    ) {
      return planReplacement(managed, seen, { asked: "replaceOnChanges" });
    }
    const incomplete = managed.digest === undefined && answered(error, 422, 500);
    if (!incomplete && !(await isInconclusive(managed, error)))
      throw await explainRefusal(managed, managed.manifest, error);
  }
  // The object changed between our reading and the dry run, so the difference would not be ours alone.
  if (rehearsal && rehearsal.result.metadata.resourceVersion !== seen.metadata.resourceVersion && attempt < 4)
    return lookAgain();
  if (!rehearsal) await checkAgainstSchema(managed);

  const result = rehearsal
    ? withAssignedUnknown(withUnknowns(rehearsal.result, approach.body), managed.manifest, seen)
    : estimate(approach, seen);
  const drifted = claim !== "adopt" && claim !== "borrow" && previous?.declared !== undefined;
  const drift = drifted
    ? { authors: rehearsal?.won ?? [], manifest: approach.body, all: previous.declared === managed.digest }
    : undefined;
  const difference = diffOf(seen, result, managed.masks, session, drift);
  if (claim !== "patch" && replacedBy(managed, difference.patch))
    return planReplacement(managed, seen, { asked: "replaceOnChanges" });

  const verified = Boolean(rehearsal?.verified) && managed.digest !== undefined;
  const changed = difference.patch.length > 0;
  const note = changed ? noteOf(managed, seen, claim) : undefined;
  // The state namespace is made with the lock, a moment before the plan that would have created it.
  const step =
    !previous && !stackOf(seen) && isMadeForState(seen)
      ? stepOf("create", node, { verified, patch: creationPatch(managed.manifest, managed.secrets, session) })
      : stepOf(changed ? "update" : "same", node, { ...difference, verified, note });
  // Even without a difference the server may have to learn which fields are ours, or the digests would miss drift in them.
  const owned =
    rehearsal &&
    sameData(fieldsOf(rehearsal.result, manager), fieldsOf(seen, manager)) &&
    !approach.handover.releaseReplicas &&
    !approach.handover.from;
  if (!changed && owned) {
    const live = planning.inventory.digest(fingerprintOf(seen, manager));
    Object.assign(entry, {
      uid: seen.metadata.uid,
      manager,
      declared: managed.digest,
      live,
      yielded: approach.yielded || undefined,
    });
  }
  return planned(managed, seen, claim, step, () => result, changed || !owned);
}

/** Puts the unknown values back where the dry run had stand-ins. */
function withUnknowns(result: KubeObject, body: KubeObject): KubeObject {
  return pathsWhere(body, isUnknown).reduce((object, path) => {
    // A missing value is put in the nearest place that the result has.
    const depth = path.findIndex((_, index) => !pathBeside(body, path.slice(0, index + 1), result));
    const known = depth < 0 ? path : path.slice(0, depth + 1);
    const there =
      depth < 0 ? pathBeside(body, path, result)! : [...pathBeside(body, known.slice(0, -1), result)!, known.at(-1)!];
    const parent = getPath(object, there.slice(0, -1));
    return depth >= 0 && Array.isArray(parent)
      ? withValue(object, there.slice(0, -1), [...parent, getPath(body, known)])
      : withValue(object, there, getPath(body, known));
  }, result);
}

function replacedBy({ node, previous }: Managed, patch: Step["patch"]): boolean {
  const patterns = (previous ? (node.policy.replaceOnChanges ?? []) : []).map((text) =>
    parsePattern(text.replace(/^stringData\b/, "data")),
  );
  const paths = patch.map(({ path }) =>
    path
      .split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")),
  );
  return patterns.some((pattern) => paths.some((path) => overlaps(pattern, path)));
}
