import type { KubeObject } from "@keelson/cluster";
import { type Path, formatPath, getPath, groupKind as toGroupKind } from "@keelson/core";
import { diffObjects } from "../../manifests/diff";
import { withValue } from "../../manifests/edits";
import { overlaps, parsePattern } from "../../manifests/field-paths";
import { withLiveIgnored } from "../../manifests/ignored";
import { secretsToMask } from "../../manifests/masking";
import { DiagnosticError } from "../../model/errors";
import { PVC } from "../../model/identity";
import { answered, unless } from "../../refusals/answers";
import { isRefusedFor } from "../../refusals/reasons";
import { withBlanksDecoded } from "../../roles/object/fields/blank-values";
import { type PlannedObject, withDesired } from "../../roles/object/plan/desired";
import { dryRunOptions } from "../../roles/object/plan/dry-run";
import { asksForReplacement } from "../../roles/object/plan/replacement-causes";
import type { ObjectAction } from "../../roles/object/types";
import { KNOWN } from "../../session/connection";
import { asDeclared, asUpdateOf, changedFixedFields } from "./fixed-fields";
import { type Growth, SIZE, amount, claimsToGrow, largerSizes, resizePatch, withSizesOf } from "./sizes";

const refusal = (cause: string, hint: string): DiagnosticError =>
  new DiagnosticError("cannot-grow", `Its volumes can't grow: ${cause}`, hint, ["spec", "volumeClaimTemplates"]);

/** Resolves to whether the server has vouched for the new size. */
async function checkClaim(managed: PlannedObject, claim: KubeObject, size: string): Promise<boolean> {
  const { connection, session, planning } = managed;
  const { name, namespace } = claim.metadata;
  const storageClass = String(getPath(claim, ["spec", "storageClassName"]) ?? "");
  const found = storageClass ? await planning.liveObjects.findStorageClass(connection, storageClass) : {};
  const expandable = found && found.allowVolumeExpansion === true;
  if (expandable === false)
    throw refusal(
      `the claim ${name} has ${storageClass ? `the class ${storageClass}, which doesn't allow expansion` : "no storage class"}.`,
      `Keep the size at ${String(getPath(claim, SIZE))}, or set allowVolumeExpansion on the class if its driver can expand.`,
    );
  try {
    await connection.cluster.patch(
      { resource: KNOWN.claims, namespace, name },
      resizePatch(claim, size),
      dryRunOptions(managed),
    );
    return true;
  } catch (error) {
    if (!answered(error, 400, 403, 422)) throw error;
    // This very run may be what lets the class expand.
    if (expandable && isRefusedFor(error, "not-resizable")) return false;
    if (planning.command === "preview" && isRefusedFor(error, "no-permission")) return false;
    const isUnbound = getPath(claim, ["status", "phase"]) !== "Bound";
    const cause = isUnbound ? "it is not bound yet" : session.report.clean(error.message.replace(/\n[^]*/, ""));
    throw refusal(`the server refuses to resize the claim ${name}: ${cause}.`, "Fix that, or keep the size.");
  }
}

/** Volumes never shrink, so a rollback leaves a claim's size as it is, and those of a StatefulSet's templates. */
function withLiveSizes(managed: PlannedObject, live: KubeObject): PlannedObject {
  const { manifest, session, node } = managed;
  const isGrownClaim = toGroupKind(live) === PVC && amount(getPath(live, SIZE)) > amount(getPath(manifest, SIZE));
  const templates = Object.keys(largerSizes(live, manifest));
  if (!isGrownClaim && templates.length === 0) return managed;
  const sizes = isGrownClaim ? [String(getPath(live, SIZE))] : Object.values(largerSizes(live, manifest));
  session.report.say("info", `It stays at ${sizes.join(", ")}, since volumes can't shrink.`, node);
  return withDesired(managed, {
    manifest: isGrownClaim ? withValue(manifest, SIZE, getPath(live, SIZE)) : withSizesOf(manifest, live, templates),
  });
}

/**
 * Plans a StatefulSet whose claim templates grow, or whose other immutable fields change in ways that its pods can do
 * without. The claims are resized, and the StatefulSet is created again over its running pods.
 * Any other object, or change, is left to `planUpdate`.
 * @param planUpdate plans the object as an ordinary update
 */
export async function planWithGrowth(
  object: PlannedObject,
  live: KubeObject,
  planUpdate: (managed: PlannedObject) => Promise<ObjectAction>,
): Promise<ObjectAction> {
  if (object.isPatch) return planUpdate(object);
  const managed = object.planning.isRollback ? withLiveSizes(object, live) : object;
  return (await planGrowth(managed, live, planUpdate)) ?? planUpdate(managed);
}

async function planGrowth(
  managed: PlannedObject,
  live: KubeObject,
  planUpdate: (managed: PlannedObject) => Promise<ObjectAction>,
): Promise<ObjectAction | undefined> {
  const { node, previous, identity, connection, session, manager } = managed;
  if (toGroupKind(live) !== "apps/StatefulSet") return undefined;
  const { ignoreChanges } = node.options;
  const declared = withBlanksDecoded(managed.manifest);
  const manifest = ignoreChanges ? withLiveIgnored(declared, live, manager, ignoreChanges) : declared;
  const sizes = largerSizes(manifest, live);
  const names = Object.keys(sizes);
  const isIgnored = (path: Path): boolean =>
    ignoreChanges?.some((text) => parsePattern(text).length <= path.length && overlaps(parsePattern(text), path)) ??
    false;
  const fields = changedFixedFields(manifest, live).filter((path) => !isIgnored(path));
  if (names.length + fields.length === 0 || Object.keys(largerSizes(live, manifest)).length > 0) return undefined;
  const rest = await planUpdate(
    withDesired(managed, { manifest: asUpdateOf(live, withSizesOf(managed.manifest, live, names), fields) }),
  );
  if (rest.type !== "update") return undefined;
  const after = asDeclared(withSizesOf(rest.after, manifest, names), manifest, live, fields);
  const difference = diffObjects(live, after, secretsToMask(managed), session.report);
  if (asksForReplacement(managed, difference.patch)) return undefined;
  const { protect, retainOnDelete } = node.options.deletion;
  if (protect || previous?.deletion.protect || retainOnDelete)
    throw new DiagnosticError(
      names.length > 0 ? "cannot-grow" : "replacement-refused",
      `${names.length > 0 ? "Its volumes can't grow" : `${fields.map((path) => formatPath(path)).join(", ")} can't change`}: that deletes the StatefulSet for a moment, though not its pods or claims, and it is not to be deleted.`,
      `Run up with ${retainOnDelete ? "retainOnDelete" : "protect"}: false first.`,
    );
  const claims =
    names.length === 0
      ? []
      : await connection.cluster
          .list({ resource: KNOWN.claims, namespace: identity.namespace }, { signal: session.signal })
          .catch(unless(403));
  if (!claims) throw refusal("this user may not list its claims.", "Get the permission to list and patch claims.");
  const growing = claimsToGrow(claims, identity, sizes);
  const verdicts = await Promise.all(growing.map(({ claim, size }) => checkClaim(managed, claim, size)));

  const growth: Growth = {
    sizes,
    claims: growing.map(({ claim }) => claim.metadata.name),
    ...(fields.length > 0 && { fields }),
  };
  const [step] = rest.steps;
  const changes = difference.changes?.map(
    (change) => step?.changes?.find(({ path }) => path === change.path) ?? change,
  );
  return {
    ...rest,
    desired: { ...managed.desired, staleDefaults: rest.desired.staleDefaults, keptFields: rest.desired.keptFields },
    entry: managed.entry,
    steps: [
      { ...step!, op: "update", patch: difference.patch, changes, verified: step!.verified && verdicts.every(Boolean) },
    ],
    after,
    write: true,
    growth,
    alsoNeeds: [
      ...["delete", "create"].map((verb) => ({ id: step!.id, verb, identity })),
      ...growth.claims.map((name) => ({
        id: step!.id,
        verb: "patch",
        identity: { ...identity, apiVersion: "v1", kind: "PersistentVolumeClaim", name },
      })),
    ],
    basis: [rest.basis, live.metadata.uid, growth],
  };
}
