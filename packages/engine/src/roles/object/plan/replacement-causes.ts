import type { KubeObject } from "@keelson/cluster";
import { getField, getPath, groupKind as toGroupKind, sameData } from "@keelson/core";
import { diffObjects } from "../../../manifests/diff";
import { overlaps, parsePattern } from "../../../manifests/field-paths";
import { overlay } from "../../../manifests/overlay";
import { DiagnosticErrors, option } from "../../../model/errors";
import type { Step } from "../../../model/events";
import { PVC, formatTarget, isBuiltIn } from "../../../model/identity";
import { answered, unless } from "../../../refusals/answers";
import { blamedFields, immutableFieldsIn, isVague } from "../../../refusals/immutability";
import { isRefusedFor } from "../../../refusals/reasons";
import { hasEditors } from "../fields/additions";
import { withKnownValues } from "../fields/unknowns";
import { servedAddress } from "../requests/managed-object";
import type { UpdateRequest } from "../requests/update-request";
import type { PlannedObject } from "./desired";
import { dryRunOptions, explainInPlan } from "./dry-run";
import { type Cause, couldBeCreated, reasonNeverToReplace, whatIsAtStake } from "./replacement";
import { estimate } from "./update-dry-run";

/** Whether a difference touches a path of `replaceOnChanges`. The ownership labels of an adoption are no such change. */
export function asksForReplacement({ node, previous, isPatch }: PlannedObject, patch: Step["patch"]): boolean {
  if (!previous || isPatch) return false;
  const patterns = (node.options.replaceOnChanges ?? []).map((text) =>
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

export function immutableCause(
  immutable: string[],
  managed: PlannedObject,
  live: KubeObject,
  update: UpdateRequest,
): Extract<Cause, { named: boolean }> {
  const { patch } = diffObjects(live, estimate(update, live), [], managed.session.report);
  return { immutable, named: asksForReplacement(managed, patch) };
}

/**
 * The fields of `spec` that the manifest changes. An estimate knows no defaults, and the server's answer for a new
 * object has values that are merely assigned. So a field counts if both say that it changes, as far as they agree at all.
 */
async function changedSpecFields(managed: PlannedObject, live: KubeObject, update: UpdateRequest): Promise<string[]> {
  const differing = ({ spec }: KubeObject): string[] =>
    Object.keys({ ...(live.spec as object), ...(spec as object) }).filter(
      (name) => !sameData(getField(spec, name), getField(live.spec, name)),
    );
  const { cluster, address } = update.applyTarget;
  const twin = {
    ...withKnownValues(managed.manifest, live),
    metadata: { namespace: address.namespace, name: "", generateName: "keelson-" },
  };
  const options = { ...dryRunOptions(managed), onWarning: undefined };
  const fresh = await cluster.create(address, twin, options).catch(unless(400, 403, 404, 409, 422, 500));
  const [estimated, served] = [differing(estimate(update, live)), fresh && differing(fresh)];
  const isDeclaredAnew = (name: string): boolean =>
    !sameData(getField(live.spec, name), overlay(getField(live.spec, name), getField(managed.manifest.spec, name)));
  const both = estimated.filter((name) => served?.includes(name) ?? isDeclaredAnew(name));
  return both.length > 0 ? both : (served ?? []);
}

/** Why an update that the server refused is to become a replacement, if it is. */
export async function replacementCauseIn(
  error: unknown,
  managed: PlannedObject,
  live: KubeObject,
  update: UpdateRequest,
): Promise<Cause | undefined> {
  if (!answered(error, 422) || managed.isPatch) return undefined;
  const fields = immutableFieldsIn(error);
  const exact = fields.filter((field) => !isVague(field, [live, managed.manifest]));
  const culprits =
    exact.length < fields.length ? blamedFields(error.message, await changedSpecFields(managed, live, update)) : [];
  const cause = immutableCause([...new Set([...culprits, ...exact])], managed, live, update);
  if (cause.immutable.length > 0) return cause;
  return cause.named ? { asked: "replaceOnChanges" } : undefined;
}

/** Whether the declared object would be accepted in place of the live one. Then only what others have set is in the way. */
async function couldBeOverwritten(managed: PlannedObject, live: KubeObject): Promise<boolean> {
  const { connection, manifest, manager } = managed;
  const address = await servedAddress(managed);
  const whole = { ...manifest, metadata: { ...live.metadata, ...manifest.metadata } };
  const request =
    address && connection.cluster.put(address, whole, { ...dryRunOptions(managed), fieldManager: manager });
  return Boolean(await request?.catch(() => undefined));
}

/** Whether the server objects to the change itself. A policy's refusal is not to be got around by deleting. */
function forbidsChange(error: unknown, live: KubeObject): boolean {
  if (!answered(error, 400, 403, 422)) return false;
  if (isRefusedFor(error, "denied")) return !isBuiltIn(live) && isRefusedFor(error, "immutable");
  return error.status === 422 || (toGroupKind(live) === PVC && isRefusedFor(error, "not-resizable"));
}

/** How a CRD drops a version without losing its instances. The server has checked that the names are plain. */
function migrationRemedy(crd: KubeObject): string {
  const versions = (getPath(crd, ["spec", "versions"]) ?? []) as { name: string; storage: boolean }[];
  const patch = JSON.stringify({
    status: { storedVersions: versions.filter(({ storage }) => storage).map(({ name }) => name) },
  });
  const { name } = crd.metadata;
  return (
    "Deploy it with both versions first, the new one as the storage version. Then write its instances again, and drop the old one:\n" +
    `    kubectl get ${name} --all-namespaces --output json | kubectl replace --filename -\n` +
    `    kubectl patch crd ${name} --subresource status --type merge --patch '${patch}'`
  );
}

/** A claim's size, a Pod's containers and a CRD's own rules forbid changes in words of their own, so replacing is only suggested. */
export async function explainRefusedUpdate(
  managed: PlannedObject,
  live: KubeObject,
  update: UpdateRequest,
  error: unknown,
): Promise<unknown> {
  const explained = await explainInPlan(managed, error);
  if (managed.isPatch || !forbidsChange(error, live) || !(await couldBeCreated(managed, live))) return explained;
  const replace = `${option("replace")} ${formatTarget(managed.identity)}`;
  const [never, stake] = [reasonNeverToReplace(managed), whatIsAtStake(live)];
  let remedy = `Only a new object could be like that. To delete this one and create it anew${stake ? `, which ${stake}` : ""}, pass ${replace}.`;
  if (toGroupKind(live) === PVC)
    remedy = `Only a new claim could be like that. To start over with an empty one, pass ${replace} ${option("allowDataLoss")}.`;
  if (never) remedy = `Only a new object could be like that, but ${never}`;
  if (await couldBeOverwritten(managed, live))
    remedy =
      "What is declared is valid, but not together with the fields that others have set. Remove those, or declare them." +
      (hasEditors(live) ? ` ${option("removeAdditions")} removes the ones that were added by hand.` : "");

  const issues = managed.session.report.issues(explained);
  const changed = live.spec ? await changedSpecFields(managed, live, update) : [];
  const unnamed = changed.filter((name) => !issues.some(({ message }) => message.includes(name)));
  if (unnamed.length > 0) remedy = `It changes ${unnamed.map((name) => `spec.${name}`).join(", ")}. ${remedy}`;
  if (isRefusedFor(error, "stored-version")) remedy = migrationRemedy(managed.manifest);
  return new DiagnosticErrors(
    issues.map((issue, index) =>
      index === issues.length - 1 ? { ...issue, hint: `${issue.hint ?? ""}\n  ${remedy}` } : issue,
    ),
  );
}
