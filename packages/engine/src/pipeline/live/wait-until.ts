import type { KubeObject } from "@keelson/cluster";
import { type ReadinessRule, type WaitUntil, deepCopy, errorMessage, getPath, groupKind } from "@keelson/core";
import { type Verdict, compileWait } from "@keelson/readiness";
import { DiagnosticError } from "../../model/errors";
import { isBuiltIn } from "../../model/identity";

export type Judge = (object: KubeObject) => Verdict;

const HOLDS: Verdict = { state: "ready", basis: "its readiness test holds" };

/** A user's rule as a judge. A status that describes an earlier generation is never shown to it. */
function compileRule(rule: ReadinessRule): Judge {
  return (object) => {
    const observed = getPath(object, ["status", "observedGeneration"]);
    if (typeof observed === "number" && observed < (object.metadata.generation ?? 0)) {
      return { state: "waiting", message: "its controller has yet to see the change" };
    }
    try {
      const answer = rule(deepCopy(object));
      if (typeof (answer as { then?: unknown } | undefined)?.then === "function")
        return { state: "failed", message: "Its readiness test must not be async." };
      if (typeof answer === "object" && answer !== null && "state" in answer && answer.state !== "ready") return answer;
      return answer ? HOLDS : { state: "waiting", message: "its readiness test doesn't hold yet" };
    } catch (error) {
      // `object.status.ready` throws until there is a status, which is just what is being waited for.
      return { state: "waiting", message: `its readiness test threw: ${errorMessage(error)}` };
    }
  };
}

function compileTest(test: WaitUntil): Judge {
  if (typeof test === "function") return compileRule(test);
  if (typeof test === "string") return compileWait(/^[\w./-]+$/.test(test) ? `condition=${test}` : test);
  if (typeof test === "object" && test !== null && "condition" in test)
    return compileWait(`condition=${test.condition}=${test.status ?? "True"}`);
  if (typeof test === "object" && test !== null && "jsonPath" in test) {
    const path = test.jsonPath.startsWith("{") ? test.jsonPath : `{${test.jsonPath}}`;
    return compileWait(`jsonpath=${path}${test.value === undefined ? "" : `="${String(test.value)}"`}`);
  }
  throw new Error("It takes a condition's name, { condition }, { jsonPath, value } or a function.");
}

/** A resource's `waitUntil` tests as one judge. */
export function compileWaitUntil(tests: readonly WaitUntil[]): Judge {
  try {
    const judges = tests.map(compileTest);
    return (object) => judges.map((judge) => judge(object)).find(({ state }) => state !== "ready") ?? HOLDS;
  } catch (error) {
    throw new DiagnosticError("invalid-option", `waitUntil is wrong: ${errorMessage(error)}`);
  }
}

/** The program's own test of an object, if it has one: the object's `waitUntil`, else the rule for its kind. */
export function findOwnTest(
  object: KubeObject,
  waitUntil: readonly WaitUntil[] | undefined,
  rules: ReadonlyMap<string, ReadinessRule>,
): Judge | undefined {
  if (waitUntil) return compileWaitUntil(waitUntil);
  const { apiVersion, kind } = object;
  const rule =
    rules.get(`${apiVersion}/${kind}`) ??
    rules.get(groupKind(object)) ??
    rules.get(kind) ??
    (isBuiltIn(object) ? undefined : rules.get("*"));
  return rule && compileRule(rule);
}
