import type { KubeObject } from "@keelson/cluster";
import { secretsToMask } from "../../../manifests/masking";
import type { Addition, Change } from "../../../model/events";
import { findAdditions, hasEditors } from "../fields/additions";
import { withBlanksDecoded } from "../fields/blank-values";
import type { ObjectAction, Ownership } from "../types";
import type { PlannedObject } from "./desired";

/**
 * Finds the fields that people have added by hand. An object that the stack only patches, borrows or shares, or has
 * yet to adopt, has no additions.
 * @param withScaling whether the object has been scaled by hand, and has no autoscaler
 */
export function additionsTo(
  managed: PlannedObject,
  live: KubeObject,
  ownership: Ownership,
  withScaling: boolean,
): ReturnType<typeof findAdditions> {
  const { node, manifest, entry, session } = managed;
  if (ownership !== "own" || entry.borrowed || entry.shared || !(withScaling || hasEditors(live)))
    return { additions: [], fields: {} };
  const { ignoreChanges } = node.options;
  return findAdditions(live, withBlanksDecoded(manifest), {
    ignoreChanges,
    withScaling,
    secrets: secretsToMask(managed),
    showSecrets: session.report.showSecrets,
  });
}

/** An addition as the change that would remove it. */
export const asDrift = ({ path, value, manager, time }: Addition): Change => ({
  path,
  before: value,
  drift: manager,
  ...(time && { time }),
});

/** Lists additions that stay beside the step. Those that go are among its changes, with their authors. */
export function withAdditions(
  action: ObjectAction,
  additions: Addition[],
  { removes = false }: { removes?: boolean | undefined },
): ObjectAction {
  const [step, ...others] = action.steps;
  if (!step) return action;
  if (!removes && step.op !== "replace") return { ...action, steps: [{ ...step, additions }, ...others] };
  const attributed = (change: Change): Change => {
    const addition = additions.find(({ path }) => path === change.path);
    return addition ? { ...change, ...asDrift(addition) } : change;
  };
  const changes = (step.changes ?? []).map(attributed);
  // A replacement's new object has none of the additions.
  const lost =
    step.op === "replace" ? additions.filter(({ path }) => !changes.some((change) => change.path === path)) : [];
  const all = [...changes, ...lost.map(asDrift)];
  return { ...action, steps: [all.length > 0 ? { ...step, changes: all } : step, ...others] };
}
