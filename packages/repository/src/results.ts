import { type Result, type Step, summarizeSteps } from "@keelson/engine";
import { INTERRUPTED, failedResult } from "@keelson/runner";
import type { ProgramStack } from "./stacks";

/** A result with its stack's name, which one from before the engine started lacks. */
export const named = <T extends Result>(result: T, stack: ProgramStack): T =>
  result.name ? result : { ...result, name: stack.name, stack: stack.stack };

export const skippedResult = (stack: ProgramStack, message: string): Result => failedResult(message, stack, "skipped");

export const interruptedResult = (stack: ProgramStack): Result => failedResult(INTERRUPTED, stack, "interrupted");

/** The result of a stack that can be planned only once its sources have been deployed. */
export function pendingResult(stack: ProgramStack, cause: string): Result {
  const urn = `urn:keelson:${stack.stack}::${stack.name}`;
  stack.details = { pending: [{ urn, waitsFor: [], title: "The whole stack", note: cause }] };
  return { ...skippedResult(stack, ""), ok: true, errors: [], diagnostics: [], pending: [{ urn, waitsFor: [] }] };
}

/** What its moves have done of a stack's plan. Its own run then finds those objects unchanged. */
export function movedResult(plan: Result): Result {
  const steps = plan.steps
    .filter(({ note }) => note?.startsWith("moved from "))
    .map((step): Step => ({ ...step, outcome: "done" }));
  return { ...plan, steps, outputChanges: [] };
}

/** Two runs of one stack as one result. */
export function joinResults(first: Result, second: Result): Result {
  const steps = new Map(first.steps.map((step) => [step.id, step]));
  for (const step of second.steps) if (step.op !== "same" || !steps.has(step.id)) steps.set(step.id, step);
  return {
    ...second,
    ok: first.ok && second.ok,
    steps: [...steps.values()],
    summary: summarizeSteps([...steps.values()]),
    outputChanges: [...(first.outputChanges ?? []), ...(second.outputChanges ?? [])],
    warnings: [...new Set([...first.warnings, ...second.warnings])],
    errors: [...first.errors, ...second.errors],
    diagnostics: [
      ...new Map([...first.diagnostics, ...second.diagnostics].map((one) => [JSON.stringify(one), one])).values(),
    ],
  };
}
