/* eslint-disable @typescript-eslint/no-explicit-any -- A test gives whatever fields its objects have. */
import type { KubeObject } from "@keelson/cluster";
import { KeelsonError, type ReadinessRule, type WaitUntil } from "@keelson/core";
import { type Facts, judgeReadiness as judgeByRules, statusHints } from "@keelson/readiness";
import { isBuiltIn } from "./model/identity";
import { findOwnTest } from "./pipeline/live/wait-until";

/** What `up` would make of an object's state. */
export interface Readiness {
  /** `failed` ends a run at once. `waiting` lasts until the object changes or the run gives up. */
  state: "ready" | "waiting" | "failed";
  /** What the verdict goes by, such as `status.phase is Pending`. */
  message: string;
  /** Set if the run waits only ten seconds, since the kind's controller may never write a status. */
  brief?: true;
}

/** What `judgeReadiness` goes by, beside the object. */
export interface ReadinessOptions {
  /** The resource's option of this name, or a rule such as `defineReadiness` takes. */
  waitUntil?: WaitUntil | ReadinessRule | readonly WaitUntil[];
  /** The kind's CustomResourceDefinition, whose printer columns and schema tell what to expect. */
  crd?: object;
}

/** The same as `judgeReadiness`, with the rules that a program has defined. */
export function judgeWithRules(
  given: Record<string, any>,
  { waitUntil, crd }: ReadinessOptions,
  rules: ReadonlyMap<string, ReadinessRule>,
): Readiness {
  if (typeof given?.apiVersion !== "string" || typeof given.kind !== "string")
    throw new KeelsonError("judgeReadiness takes an object with an apiVersion and a kind, as kubectl get prints it.");
  const object = { ...given, metadata: { name: "", ...(given.metadata as object) } } as KubeObject;
  const own = findOwnTest(object, waitUntil === undefined ? undefined : ([waitUntil].flat() as WaitUntil[]), rules);
  const facts: Facts = isBuiltIn(object)
    ? {}
    : { hints: crd ? statusHints(crd, object.apiVersion.split("/").at(-1)!) : { reported: "perhaps" } };
  const verdict = own ? own(object) : judgeByRules(object, facts);
  if (verdict.state === "ready") return { state: "ready", message: verdict.note ?? verdict.basis ?? "it is ready" };
  return { state: verdict.state, message: verdict.message, ...("otherwise" in verdict && { brief: true }) };
}

/**
 * Judges a live object as `up` does, with no cluster.
 * @example
 * assert.equal(judgeReadiness({ apiVersion: "example.com/v1", kind: "Queue", status: { phase: "Pending" } }).state, "waiting");
 */
export function judgeReadiness(object: Record<string, any>, options: ReadinessOptions = {}): Readiness {
  return judgeWithRules(object, options, new Map());
}
