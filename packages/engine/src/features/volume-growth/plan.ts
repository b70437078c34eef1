import type { KubeObject } from "@keelson/cluster";
import { getPath } from "@keelson/core";
import { diffObjects } from "../../manifests/diff";
import { secretsToMask } from "../../manifests/masking";
import { DiagnosticError } from "../../model/errors";
import { answered, unless } from "../../refusals/answers";
import { isRefusedFor } from "../../refusals/reasons";
import { type PlannedObject, withDesired } from "../../roles/object/plan/desired";
import { dryRunOptions } from "../../roles/object/plan/dry-run";
import { asksForReplacement } from "../../roles/object/plan/replacement-causes";
import type { ObjectAction } from "../../roles/object/types";
import { KNOWN } from "../../session/connection";
import { type Growth, SIZE, claimTemplates, claimsToGrow, largerSizes, resizePatch, withSizesOf } from "./sizes";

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

/**
 * Plans a StatefulSet whose claim templates only grow. Templates can't change, and a new StatefulSet leaves the old
 * claims as they are. So the claims are resized, and the StatefulSet is created again over its running pods.
 * Resolves to undefined for any other change.
 * @param planUpdate plans the StatefulSet as an ordinary update
 */
export async function planGrowth(
  managed: PlannedObject,
  live: KubeObject,
  planUpdate: (managed: PlannedObject) => Promise<ObjectAction>,
): Promise<ObjectAction | undefined> {
  const { manifest, node, previous, identity, connection, session, planning } = managed;
  if (managed.isPatch || claimTemplates(live).length === 0) return undefined;
  if (node.options.ignoreChanges?.some((path) => /^(\*|spec$|spec\.(\*|volumeClaimTemplates))/.test(path)))
    return undefined;
  const atLiveSizes = (names: string[]): PlannedObject =>
    withDesired(managed, { manifest: withSizesOf(manifest, live, names) });
  // Volumes never shrink, so a rollback leaves their sizes as they are.
  const shrunk = Object.keys(largerSizes(live, manifest));
  if (planning.isRollback && shrunk.length > 0) return planUpdate(atLiveSizes(shrunk));
  const sizes = largerSizes(manifest, live);
  const names = Object.keys(sizes);
  if (names.length === 0 || shrunk.length > 0) return undefined;

  const rest = await planUpdate(atLiveSizes(names));
  if (rest.type !== "update") return undefined;
  const after = withSizesOf(rest.after, manifest, names);
  const difference = diffObjects(live, after, secretsToMask(managed), session.report);
  if (asksForReplacement(managed, difference.patch)) return undefined;
  const { protect, retainOnDelete } = node.options.deletion;
  if (protect || previous?.deletion.protect || retainOnDelete)
    throw refusal(
      "that deletes the StatefulSet for a moment, though not its pods or claims, and it is not to be deleted.",
      `Run up with ${retainOnDelete ? "retainOnDelete" : "protect"}: false first.`,
    );
  const claims = await connection.cluster
    .list({ resource: KNOWN.claims, namespace: identity.namespace }, { signal: session.signal })
    .catch(unless(403));
  if (!claims) throw refusal("this user may not list its claims.", "Get the permission to list and patch claims.");
  const growing = claimsToGrow(claims, identity, sizes);
  const verdicts = await Promise.all(growing.map(({ claim, size }) => checkClaim(managed, claim, size)));

  const growth: Growth = { sizes, claims: growing.map(({ claim }) => claim.metadata.name) };
  const [step] = rest.steps;
  const changes = difference.changes?.map(
    (change) => step?.changes?.find(({ path }) => path === change.path) ?? change,
  );
  return {
    ...rest,
    desired: managed.desired,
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
