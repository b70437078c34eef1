import type { PendingEvent, Result } from "@keelson/engine";
import { type PlanView, planPage, toPlanView } from "@keelson/ui";
import { summarizeEffects } from "./effects";

/** What a run's events tell about a plan, beside its result. */
export interface PlanDetails {
  context: string | undefined;
  pending: readonly PendingEvent[];
  locations: Record<string, string>;
}

export function planView(result: Result, details: PlanDetails): PlanView {
  return toPlanView(result, { ...details, effects: summarizeEffects(result.steps) });
}

/** A preview as one web page. */
export const renderHtml = (result: Result, details: PlanDetails): string => planPage(planView(result, details));
