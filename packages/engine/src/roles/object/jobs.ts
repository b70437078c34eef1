import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { hasSucceeded, removesItself } from "../../manifests/jobs";
import { objectProperties } from "../../manifests/properties";
import { JOB } from "../../model/identity";
import type { Properties } from "../../model/nodes";
import type { ResolveStep } from "../../pipeline/resolve/steps";
import type { ObjectEntry } from "./entry";
import type { DesiredObject } from "./types";

// A Job with `ttlSecondsAfterFinished` removes itself. Its entry remembers that it succeeded, or each run would repeat it.

/** What to record whenever the stack's object is seen, since a Job may finish while no run is waiting for it. */
export function completionRecord({ node }: DesiredObject, object: KubeObject): Pick<ObjectEntry, "completed"> {
  if (node.body.role === "patch" || toGroupKind(object) !== JOB) return {};
  return { completed: (removesItself(object) && hasSucceeded(object)) || undefined };
}

/**
 * Whether this very declaration has run to its end, so that the Job's absence is no drift.
 * @param terminating the Job, if its TTL is removing it just now
 */
export function hasRun({ previous, digest }: DesiredObject, terminating: KubeObject | undefined): boolean {
  if (digest === undefined || previous?.declared !== digest) return false;
  return terminating ? removesItself(terminating) && hasSucceeded(terminating) : previous.completed === true;
}

/** The record and the state of a Job that has run and gone. */
export function completedJob({ previous, manifest, secrets }: DesiredObject): {
  entry: Partial<ObjectEntry>;
  properties: Properties;
} {
  return {
    entry: { uid: previous?.uid, declared: previous?.declared, completed: true },
    properties: objectProperties({ ...manifest, status: { succeeded: 1 } }, secrets),
  };
}

export const warnOfIdleRerun: ResolveStep = {
  afterInputs(draft, _inputs, { context }) {
    const { body, ownOptions } = draft.declaration;
    if (ownOptions.rerun && !("kind" in body && toGroupKind(body) === JOB))
      context.report.warn("no-effect", draft, "The option rerun has no effect on it, since it is no Job.");
  },
};
