import { setTimeout as sleep } from "node:timers/promises";
import type { Address, KubeObject } from "@keelson/cluster";
import { UNKNOWN, errorMessage, groupKind as toGroupKind, sameData } from "@keelson/core";
import { finalRollout } from "../../../features/config-digests/apply";
import { ownedValues } from "../../../manifests/field-sets";
import { editMark } from "../../../manifests/manifest";
import { objectProperties } from "../../../manifests/properties";
import { kilobytesIfLarge } from "../../../manifests/size";
import { DiagnosticError, option } from "../../../model/errors";
import { CRD } from "../../../model/identity";
import type { Properties } from "../../../model/nodes";
import type { ApplyContext, Outcome } from "../../../pipeline/apply/context";
import { unless } from "../../../refusals/answers";
import { isRefusedFor } from "../../../refusals/reasons";
import { completeManifest, declaredManifest } from "../desired-object";
import type { ObjectEntry } from "../entry";
import { isTokenSecret } from "../fields/assigned";
import { compactAnswer } from "../fields/compact";
import { completionRecord } from "../jobs";
import { type ManagedObject, manage, servedAddress } from "../requests/managed-object";
import { notServed } from "../requests/refusals";
import type { DesiredObject, ObjectAction } from "../types";

/** An object as the server has it after a step, and what the step has learnt for its entry. */
export interface Written {
  object: KubeObject;
  entry?: Partial<ObjectEntry>;
  /** Set if an update has raised the object's generation. */
  isChanged?: boolean;
}

/** How long admission is given to learn of an earlier step, in milliseconds. */
const ADMISSION_LAG = 5_000;

/** The desired object, now that everything it reads is real. */
export async function finalize(desired: DesiredObject, work: ApplyContext<ObjectEntry>): Promise<ManagedObject> {
  const inputs = await work.inputs();
  if (desired.digest !== undefined && sameData(inputs.value, desired.inputs.value)) return manage(desired, work);
  const { node } = desired;
  const manifest = declaredManifest(node, inputs);
  const rollout = await finalRollout(desired, manifest, work);
  const final = completeManifest({ node, inputs, manifest }, rollout, {
    owner: work.session.owner,
    digest: work.digest,
  });
  if (final.digest !== undefined && rollout !== UNKNOWN) {
    const whole = { ...desired, ...final, rollout };
    await work.checks.beforeLateValues(whole);
    return manage(whole, work);
  }
  throw new DiagnosticError(
    "left-out",
    "One of its values comes from a resource that this run leaves out and that doesn't exist.",
    `Add that one to ${option("targets")}.`,
  );
}

/** Waits a while for the kind, since an operator that was just deployed may still be installing its CRDs. */
export async function awaitAddress(managed: ManagedObject, work: ApplyContext<ObjectEntry>): Promise<Address> {
  const { limits, signal } = work.session;
  for (const deadline = Date.now() + Math.min(limits.patience, limits.timeout); ; await sleep(250)) {
    signal.throwIfAborted();
    const address = await servedAddress(managed);
    if (address) return address;
    if (Date.now() > deadline) throw await notServed(managed);
    work.waiting(`the cluster doesn't serve ${managed.identity.kind} yet`);
    managed.connection.cluster.discovery.invalidate();
  }
}

/** Asks again for a short while, if the server refuses what an earlier step should have made acceptable. */
export async function whileProvisional<T>(
  { provisional }: ObjectAction,
  work: ApplyContext<ObjectEntry>,
  write: () => Promise<T>,
): Promise<T> {
  for (const deadline = Date.now() + ADMISSION_LAG; ; await sleep(250)) {
    try {
      return await write();
    } catch (error) {
      if (!provisional || Date.now() > deadline || !isRefusedFor(error, "denied", "allocated")) throw error;
      work.waiting("retrying", undefined, errorMessage(error));
    }
  }
}

/**
 * An object's properties, made on demand since most are never read. This function is outside the step, so that the
 * closure keeps nothing else in memory.
 */
const lazyProperties = (object: KubeObject, secrets: DesiredObject["secrets"]) => async (): Promise<Properties> =>
  objectProperties(object, secrets);

/** The outcome for an object that has been written, or needed no writing. */
export async function objectOutcome(
  managed: ManagedObject,
  work: ApplyContext<ObjectEntry>,
  written: Written,
  op: "create" | "update" | "same",
): Promise<Outcome<ObjectEntry>> {
  const { node, manager, connection, manifest, secrets, digest, rollout } = managed;
  const entry: Partial<ObjectEntry> = {
    rollout,
    rotations: node.generated?.rotations,
    replacedValues: undefined,
    ...written.entry,
    ...(op !== "same" && {
      uid: written.object.metadata.uid,
      manager,
      declared: digest,
      // Taken from the answer to our write, and never from a later look, which would pass drift off as ours.
      live: work.digest(ownedValues(written.object, manager)),
      version: written.object.metadata.resourceVersion,
      kilobytes: kilobytesIfLarge(manifest),
      secrets: secrets.length > 0 ? secrets : undefined,
    }),
    ...completionRecord(managed, written.object),
  };
  // The object is kept until the run ends, so a written one is compacted. An unchanged object is in the plan anyway,
  // and logs need the time of the write.
  const object = op === "same" || work.session.onWait ? written.object : compactAnswer(written.object, manifest);
  const first = lazyProperties(object, secrets);
  const { isChanged } = written;
  const ready = async (): ReturnType<NonNullable<Outcome<ObjectEntry>["ready"]>> => {
    let latest = object;
    const isPassedOver = op === "same" && !work.session.driver.awaitsUnchanged;
    if (!node.options.skipAwait && !work.session.options.skipAwait && !isPassedOver) {
      const timeout = node.options.timeouts?.[op === "create" ? "create" : "update"];
      latest = await work.waiter.ready(work, connection, latest, { node, timeout, isChanged });
    }
    const properties = latest === object ? first : lazyProperties(latest, secrets);
    if (toGroupKind(latest) !== CRD || op === "same") return { properties, entry: completionRecord(managed, latest) };
    await work.waiter.served(work, connection, latest);
    // The CRD's status has moved since the write. Recording the new version spares the next run a costly digest.
    const current = await connection.read(managed.identity).catch(unless(403));
    return {
      properties,
      entry: current && editMark(current) === editMark(object) ? { version: current.metadata.resourceVersion } : {},
    };
  };
  const record = { value: manifest, secrets };
  // A token Secret is of no use to a reader until its controller has filled it in.
  if (isTokenSecret(object)) return { properties: (await ready()).properties, entry, record };
  return { properties: first, entry, record, ready };
}
