import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { diffObjects } from "../../../manifests/diff";
import { overlaps, parsePattern } from "../../../manifests/field-paths";
import { DiagnosticErrors, option } from "../../../model/errors";
import type { Step } from "../../../model/events";
import { PVC, formatTarget, isBuiltIn } from "../../../model/identity";
import { answered } from "../../../refusals/answers";
import { blamedFields, immutableFieldsIn } from "../../../refusals/immutability";
import { isRefusedFor } from "../../../refusals/reasons";
import { servedAddress } from "../requests/managed-object";
import { explainRefusal } from "../requests/refusals";
import type { UpdateRequest } from "../requests/update-request";
import type { PlannedObject } from "./desired";
import { dryRunOptions } from "./dry-run";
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

/** Why an update that the server refused is to become a replacement, if it is. */
export function replacementCauseIn(
  error: unknown,
  managed: PlannedObject,
  live: KubeObject,
  update: UpdateRequest,
): Cause | undefined {
  if (!answered(error, 422) || managed.isPatch) return undefined;
  const { patch } = diffObjects(live, estimate(update, live), [], managed.session.report);
  const named = asksForReplacement(managed, patch);
  const immutable = immutableFieldsIn(error).flatMap((field) => blamedFields(field, error.message, patch));
  if (immutable.length > 0) return { immutable, named };
  return named ? { asked: "replaceOnChanges" } : undefined;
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

/** A claim's size, a Pod's containers and a CRD's own rules forbid changes in words of their own, so replacing is only suggested. */
export async function explainRefusedUpdate(managed: PlannedObject, live: KubeObject, error: unknown): Promise<unknown> {
  const explained = await explainRefusal(managed, managed.manifest, error);
  if (managed.isPatch || !forbidsChange(error, live) || !(await couldBeCreated(managed, live))) return explained;
  const replace = `${option("replace")} ${formatTarget(managed.identity)}`;
  const [never, stake] = [reasonNeverToReplace(managed), whatIsAtStake(live)];
  let remedy = `Only a new object could be like that. To delete this one and create it anew${stake ? `, which ${stake}` : ""}, pass ${replace}.`;
  if (toGroupKind(live) === PVC)
    remedy = `Only a new claim could be like that. To start over with an empty one, pass ${replace} ${option("allowDataLoss")}.`;
  if (never) remedy = `Only a new object could be like that, but ${never}`;
  if (await couldBeOverwritten(managed, live))
    remedy =
      "What is declared is valid, but not together with the fields that others have set. Remove those, or declare them.";
  const issues = managed.session.report.issues(explained);
  return new DiagnosticErrors(
    issues.map((issue, index) =>
      index === issues.length - 1 ? { ...issue, hint: `${issue.hint ?? ""}\n  ${remedy}` } : issue,
    ),
  );
}
