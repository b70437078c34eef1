import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { getField, getPath, groupKind as toGroupKind } from "@keelson/core";
import { refuseLostValues, regeneratedPaths } from "../../../features/chart-values";
import { diffObjects } from "../../../manifests/diff";
import { withoutIgnored } from "../../../manifests/ignored";
import { isFinishedJob } from "../../../manifests/jobs";
import { secretsToMask } from "../../../manifests/masking";
import { DiagnosticError, option } from "../../../model/errors";
import { CRD, SECRET, formatTarget, isBuiltIn, isPermanent } from "../../../model/identity";
import { makeStep } from "../../../model/steps";
import { answered } from "../../../refusals/answers";
import { fitsOnceFreed } from "../../../refusals/quota";
import { isKeptByHand } from "../../hooks/hook-objects";
import { withBlanksDecoded } from "../fields/blank-values";
import { mergeLocally } from "../fields/local-merge";
import { type ManagedObject, servedAddress } from "../requests/managed-object";
import { checkAgainstSchema, explainRefusal, notServed } from "../requests/refusals";
import type { ObjectAction } from "../types";
import { entryForNewObject } from "./creation";
import { type PlannedObject, driftFrom, hasNewDefinition } from "./desired";
import { dryRunOptions, isInconclusive, isPreview } from "./dry-run";
import { checkServiceAddresses, withoutHeldPorts } from "./service-addresses";

export type Cause =
  | { immutable: string[]; /** `replaceOnChanges` covers the change. */ named: boolean }
  | { /** The option that asks for it. */ asked: string };

/**
 * What is lost with an object beyond the object itself, if anything. Such an object is replaced only by name, since
 * CI always passes `--yes`.
 */
export function whatIsAtStake(live: KubeObject): string | undefined {
  const kind = toGroupKind(live);
  if (kind === "apps/StatefulSet") return "stops all its pods";
  if (kind === CRD) return "deletes all its instances";
  if (kind === "/Service" && getPath(live, ["spec", "type"]) === "LoadBalancer")
    return "gives up its load balancer and address";
  return isBuiltIn(live) ? undefined : "makes its operator delete what it stands for";
}

/** Asks the server whether the new object could be created. It answers AlreadyExists only after validation has passed. */
export async function probeReplacement(
  managed: ManagedObject,
  live: KubeObject,
  request: RequestOptions,
  onlyDryRuns = false,
): Promise<void> {
  const { connection, manager, manifest } = managed;
  const address = await servedAddress(managed);
  if (!address) throw await notServed(managed);
  const body = toGroupKind(live) === "/Service" ? withoutHeldPorts(manifest, live) : manifest;
  try {
    await connection.cluster.create(address, body, { ...request, dryRun: true, fieldManager: manager });
  } catch (error) {
    // The old object still counts against a full quota, which is checked after validation.
    const passed =
      (answered(error, 409) && error.reason === "AlreadyExists") ||
      (answered(error, 403) && fitsOnceFreed(error.message, live));
    if (!passed) throw error;
  }
  await checkServiceAddresses(managed, { live, isReplacement: true, isPreview: onlyDryRuns });
}

/** Whether the server has vouched for the new object. If it can't yet, it is asked again before the deletion. */
async function probeInPlan(managed: PlannedObject, live: KubeObject): Promise<boolean> {
  if (managed.digest === undefined) return false;
  try {
    await managed.planning.session.limit(() =>
      probeReplacement(managed, live, dryRunOptions(managed), isPreview(managed)),
    );
    return true;
  } catch (error) {
    if (await isInconclusive(managed, error)) return false;
    throw await explainRefusal(managed, managed.manifest, error);
  }
}

/** Whether the declared object would be accepted as a new one. */
export function couldBeCreated(managed: PlannedObject, live: KubeObject): Promise<boolean> {
  return probeInPlan(managed, live).catch(() => false);
}

/** Why no flag can have the object replaced, if that is so. */
export function reasonNeverToReplace({
  node,
  previous,
  identity,
  entry,
  planning,
  isPatch,
}: PlannedObject): string | undefined {
  if (isPatch) return "it is only a patch of someone else's object.";
  if (node.options.deletion.protect || previous?.deletion.protect)
    return "it is protected. Run up with protect: false and no other change first.";
  if (node.options.deletion.retainOnDelete)
    return "it is to be retained, and two objects can't have one name. Give the new one another name.";
  if (entry.borrowed) return "it existed before this stack, which never deletes it.";
  return isPermanent(identity, planning.session.owner) ? "this namespace is never deleted." : undefined;
}

/** The keys of a live Secret that an update leaves as they are, and that a new Secret would not have so. */
function ignoredValuesLost({ node, manifest }: PlannedObject, live: KubeObject): string[] {
  const compared = withoutIgnored(live, node.options.ignoreChanges).data;
  return Object.keys(live.data ?? {}).filter(
    (key) => getField(compared, key) === undefined && getField(manifest.data, key) !== getField(live.data, key),
  );
}

function checkAllowed(managed: PlannedObject, live: KubeObject, cause: Cause, why: string): void {
  const { previous, identity, planning } = managed;
  const refuse = (remedy: string): never => {
    throw new DiagnosticError("replacement-refused", `It would have to be replaced (${why}), but ${remedy}`);
  };
  const never = reasonNeverToReplace(managed);
  if (never) refuse(never);
  if (isKeptByHand(managed.entry, live))
    refuse("it has the annotation helm.sh/resource-policy: keep. Remove that first.");
  const ignored =
    toGroupKind(live) === SECRET && !planning.isReplaced(managed.node) ? ignoredValuesLost(managed, live) : [];
  if (ignored.length > 0)
    refuse(
      `that loses the live ${ignored.join(", ")}, which ignoreChanges keeps. If you mean it, pass ${option("replace")} ${formatTarget(identity)}.`,
    );
  if ("asked" in cause) return;
  const ours = planning.session.owner.owns(live, previous?.uid);
  const stake = ours ? whatIsAtStake(live) : "deletes an object that this stack has yet to adopt";
  if (stake && !(cause.named && ours))
    refuse(`that ${stake}. If you mean it, pass ${option("replace")} ${formatTarget(identity)}.`);
}

/** Plans to delete an object and create it anew. Nothing is deleted unless the server has said that the new one is valid. */
export async function planReplacement(managed: PlannedObject, live: KubeObject, cause: Cause): Promise<ObjectAction> {
  const { node, identity, manifest, manager, planning, desired } = managed;
  const { session } = planning;
  const why = "asked" in cause ? `asked for by ${cause.asked}` : `${cause.immutable.join(", ")} cannot change`;
  // A create drops an unknown field without a word, where the apply that follows the deletion would be refused.
  await checkAgainstSchema(managed);
  const verified = await probeInPlan(managed, live);
  checkAllowed(managed, live, cause, why);

  const after = mergeLocally(live, withBlanksDecoded(manifest), (other) => other === manager);
  const regenerated = regeneratedPaths(managed, after);
  const drift = "asked" in cause ? undefined : driftFrom(managed);
  const difference = diffObjects(live, after, secretsToMask(managed), session.report, { regenerated, drift });
  refuseLostValues(managed, difference.changes);
  const kept = Object.keys(node.generated?.kept ?? {});
  if (kept.length > 0 && "asked" in cause) {
    session.report.warn(
      "no-effect",
      node,
      `Replacing it keeps its generated values (${kept.join(", ")}). For a new one, change that key's rotation, ` +
        `as in keys: { ${JSON.stringify(kept[0])}: { rotation: "2" } }.`,
    );
  }
  return {
    steps: [
      makeStep("replace", node, {
        ...difference,
        verified,
        rerun: (node.options.rerun && isFinishedJob(live) && session.owner.labels(live)) || undefined,
        note: kept.length > 0 ? `${why}; its generated values stay` : why,
      }),
    ],
    type: "replace",
    node,
    desired,
    entry: { ...entryForNewObject(managed), replacedValues: node.generated?.data },
    live,
    deletes: { connectionKey: node.connectionKey, identity, live },
    inputs: managed.inputs.value,
    basis: live.metadata.uid,
    newDefinition: await hasNewDefinition(managed),
  };
}
