import type { Reconcile } from "@keelson/program";
import * as engine from "../../engine/src/controlling";
import type { BackOff } from "./back-off";
import type { Notice } from "./events";
import { driftNotice, repairedNotice, skipNotice } from "./notices";

/** What one pass over a stack can use. */
export interface PassContext {
  reconcile: Reconcile;
  backOff: BackOff;
  /** @param seconds how long the run may take */
  invocation(seconds: number, options?: engine.Invocation["options"]): engine.Invocation;
  /** Follows the stack's objects. Resolves to what can't be watched. */
  watch(objects: engine.WatchedObject[]): Promise<string[]>;
  /** Tells of something that has just been done. */
  announce(notice: Notice): void;
  count(result: "repaired" | "failed" | "destroyed", amount?: number): void;
}

/** What has come of one pass. */
export interface PassResult extends engine.Inspection {
  /** What is the case, and will still be at the next pass unless something changes. */
  standing: Notice[];
  /** `soon` once the controller or someone else has written, and `later` after a failure that may pass. */
  retry?: "soon" | "later" | undefined;
  /** The milliseconds after which the controller may repair what it has backed off from. */
  wait?: number | undefined;
}

/** The most runs that one pass spends on finding the objects whose refusal stops the others. */
const MOST_RUNS = 16;

/** Whether a run has only met another, and so has neither failed nor done anything. */
const hasMetOtherRun = ({ diagnostics }: engine.Result): boolean =>
  diagnostics.some(
    ({ severity, code, message }) =>
      severity === "error" && (code === "changed-since-plan" || message.startsWith("The stack is locked")),
  );

/** One refusal stops a whole run before its first write, so the objects of such a run are tried again in halves. */
async function repairAll(
  findings: readonly engine.Finding[],
  version: string,
  context: PassContext,
  pass: PassResult,
): Promise<void> {
  const waiting = [findings];
  for (let runs = 1, part; (part = waiting.shift()); runs++) {
    const result = await engine.repair(
      context.invocation(300, { skipAwait: true }),
      part.map(({ key }) => key),
      version,
    );
    version = result.version;
    for (const one of result.repaired) {
      context.backOff.note(one.key, one.step);
      context.announce(repairedNotice(one));
      pass.retry = "soon";
    }
    context.count("repaired", result.repaired.length);
    if (result.ok) pass.retry ??= "later";
    if (result.ok) continue;
    if (hasMetOtherRun(result)) return void (pass.retry = "soon");
    const done = new Set(result.repaired.map(({ key }) => key));
    const rest = part.filter(({ key }) => !done.has(key));
    const half = Math.ceil(rest.length / 2);
    if (rest.length > 1 && runs + waiting.length + 2 <= MOST_RUNS) waiting.push(rest.slice(0, half), rest.slice(half));
    else {
      pass.standing.push(...rest.map((one) => driftNotice(one, "RepairFailed", result.errors.join(" "))));
      pass.retry ??= "later";
      context.count("failed", rest.length);
    }
  }
}

async function destroy(version: string, context: PassContext, pass: PassResult): Promise<void> {
  const result = await engine.destroyExpired(
    context.invocation(1_800, { timeout: "10m", message: "It has expired." }),
    version,
  );
  if (hasMetOtherRun(result)) return void (pass.retry = "soon");
  if (result.ok) {
    context.announce({
      type: "Normal",
      reason: "Destroyed",
      message: "The stack had expired, and has been destroyed.",
    });
    return context.count("destroyed");
  }
  pass.standing.push({
    type: "Warning",
    reason: "NotDestroyed",
    message: `The stack has expired, and can't be destroyed: ${result.errors.join(" ")}`,
  });
  pass.retry = "later";
}

/** Looks at a stack once, and does what its setting asks for. */
export async function takePass(context: PassContext): Promise<PassResult> {
  const { reconcile, backOff } = context;
  const isRepairing = reconcile.mode === "repair";
  let unwatched: string[] = [];
  const { skip, seen } = await engine.inspect(context.invocation(300), reconcile, async (objects) => {
    unwatched = await context.watch(objects);
  });
  const pass: PassResult = {
    skip,
    seen,
    standing: unwatched.map((message) => ({ type: "Warning", reason: "NotWatched", message })),
  };
  if (skip) pass.standing.push(skipNotice(skip));
  if (!seen)
    return {
      ...pass,
      retry: skip?.reason === "locked" ? "soon" : skip?.reason === "newer-format" ? undefined : "later",
    };

  const repairable: engine.Finding[] = [];
  for (const finding of seen.findings) {
    const { limit } = finding;
    const paused = limit || skip || !isRepairing ? undefined : backOff.find(finding);
    if (limit?.reason === "unchecked" && skip) continue;
    if (limit && (isRepairing || limit.reason === "unchecked" || limit.reason === "held"))
      pass.standing.push(driftNotice(finding, "NotRepaired", limit.message));
    else if (!isRepairing) pass.standing.push(driftNotice(finding, "Drifted", "The stack's mode is report."));
    else if (skip) pass.standing.push(driftNotice(finding, "NotRepaired", skip.message));
    else if (paused) pass.standing.push(driftNotice(finding, "BackingOff", paused.message));
    else repairable.push(finding);
    if (paused) pass.wait = Math.min(pass.wait ?? Infinity, paused.wait);
  }
  if (seen.isExpired && (skip || !isRepairing))
    pass.standing.push({
      type: "Warning",
      reason: "NotDestroyed",
      message: `The stack has expired. ${skip?.message ?? "Its mode is report."}`,
    });
  else if (seen.isExpired) await destroy(seen.version, context, pass);
  // An expired stack that a guard has kept is still looked after. What a destruction has deleted half way must not come back.
  if (repairable.length > 0 && (!seen.isExpired || pass.retry === "later") && !seen.isBeingDestroyed)
    await repairAll(repairable, seen.version, context, pass);
  // No watch tells when a right is granted, a webhook is back or a claim has been restored.
  const mayHeal = seen.findings.some(({ limit }) => limit?.mayPass);
  if (unwatched.length > 0 || (mayHeal && !skip)) pass.retry ??= "later";
  return pass;
}
