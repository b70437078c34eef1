import { type PendingEvent, type Result, countRetained } from "@keelson/engine";
import type { ProgramStack } from "@keelson/repository";
import { type PlanView, planPage, toPlanView } from "@keelson/ui";
import { summarizeEffects } from "./effects";

/** What a run's events tell about a plan, beside its result. */
export interface PlanDetails {
  context: string | undefined;
  pending: readonly PendingEvent[];
  locations: Record<string, string>;
}

/** @param stacks the stacks of a plan that has several, in the order in which they are deployed */
export function planView(result: Result, details: PlanDetails, stacks?: readonly ProgramStack[]): PlanView {
  return {
    ...toPlanView(result, { ...details, effects: summarizeEffects(result.steps) }),
    stacks: stacks?.map(({ title, details: { context }, result: own }) => {
      const { ok, summary, steps, pending, outputChanges = [] } = own!;
      const counts = { retained: countRetained(steps), pending: pending.length, outputs: outputChanges.length };
      return { title, context, ok, summary, ...counts };
    }),
  };
}

/** A preview as one web page. */
export const renderHtml = (...plan: Parameters<typeof planView>): string => planPage(planView(...plan));
