import { isRecord, sameData } from "@keelson/data";
import { findCondition, listConditions, statusIsStale } from "../conditions";
import { conventions } from "../conventions";
import { judgeAbnormal } from "../conventions/conditions";
import { at, line, listAt, numberAt, textAt } from "../fields";
import type { Observed } from "../types";
import { type Rule, failed, failing, gravest, ready, readyBy, unobserved, waiting } from "../verdicts";

/** A value as it comes back from Go, which leaves out what is empty. */
function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpty) : undefined;
  if (!isRecord(value)) return value || undefined;
  const entries = Object.entries(value).map(([key, member]) => [key, withoutEmpty(member)] as const);
  const kept = entries.filter(([, member]) => member !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** An Application has no `observedGeneration`, but its status holds the sources and the destination that were compared. */
function isCompared(object: Observed): boolean {
  const isSame = (path: string): boolean =>
    sameData(withoutEmpty(at(object, `spec.${path}`)), withoutEmpty(at(object, `status.sync.comparedTo.${path}`)));
  // Argo CD fills in the server for a destination that is given by name, and the reverse.
  const destination = ["server", "name", "namespace"].map((field) => `destination.${field}`);
  const sources = listAt(object, "spec.sources").length > 0 ? "sources" : "source";
  return [sources, ...destination].every((path) => !at(object, `spec.${path}`) || isSame(path));
}

export const application: Rule = (object) => {
  const automated = at(object, "spec.syncPolicy.automated");
  if (!automated || at(automated, "enabled") === false) return ready("It is synced by hand.");
  if (!isCompared(object)) return waiting("status.sync.comparedTo is not its spec yet");
  const [sync, health, operation] = ["sync.status", "health.status", "operationState.phase"].map((path) =>
    textAt(object, `status.${path}`),
  );
  const words = textAt(object, "status.operationState.message");
  const errors = listConditions(object).flatMap(
    (condition) => (condition.type.endsWith("Error") && judgeAbnormal(condition)) || [],
  );
  if (errors.length > 0) return gravest(errors)!;
  if (operation === "Running") return waiting(line("status.operationState.phase is Running", words));
  if (sync !== "Synced") return waiting(line(`status.sync.status is ${sync ?? "not set"}`, words));
  const text = `status.health.status is ${health ?? "not set"}`;
  if (health === "Healthy" || health === "Suspended") return readyBy(text);
  return (health === "Degraded" ? failing : waiting)(line(text, textAt(object, "status.health.message")));
};

/** Whether only a person can end a Rollout's pause. */
function awaitsPromotion(object: Observed, reason: string | undefined): boolean {
  if (reason === "BlueGreenPause") return at(object, "spec.strategy.blueGreen.autoPromotionEnabled") === false;
  const step = listAt(object, "spec.strategy.canary.steps")[numberAt(object, "status.currentStepIndex") ?? 0];
  return reason === "CanaryPauseStep" && isRecord(at(step, "pause")) && at(step, "pause.duration") == null;
}

export const rollout: Rule = (object, facts) => {
  const [phase, words] = [textAt(object, "status.phase"), textAt(object, "status.message")];
  // Before 1.0 a Rollout had no phase. A later one lacks it for a moment.
  if (!phase) return findCondition(object, "Available") ? conventions(object, facts) : waiting("no status.phase yet");
  if (statusIsStale(object)) return unobserved(object);
  const workload = object.metadata.annotations?.["rollout.argoproj.io/workload-generation"];
  if (workload && workload !== (textAt(object, "status.workloadObservedGeneration") ?? workload))
    return waiting(`its controller has not yet seen generation ${workload} of its workload`);
  const text = line(`status.phase is ${phase}`, words);
  if (phase === "Healthy") return readyBy(text);
  if (phase === "Degraded") return failed(text);
  if (at(object, "spec.paused") === true) return ready("It is paused: spec.paused is true");

  const reason = textAt(listAt(object, "status.pauseConditions")[0], "reason");
  if (reason?.startsWith("Inconclusive")) return failed(`${text}. Promote or abort it.`);
  if (awaitsPromotion(object, reason))
    return ready("It is paused until someone promotes it. Until then the new version is not fully out.");
  const total = listAt(object, "spec.strategy.canary.steps").length;
  return waiting(text, total > 0 ? { done: numberAt(object, "status.currentStepIndex") ?? 0, total } : undefined);
};
