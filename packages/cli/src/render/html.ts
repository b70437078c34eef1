import type { Result } from "@keelson/engine";
import { type PlanView, planPage, toPlanView } from "@keelson/ui";
import type { Display } from "./display";
import { summarizeEffects } from "./effects";

interface Shown {
  display: Display;
  locations: Record<string, string>;
}

export function planView(result: Result, { display: { context, pending }, locations }: Shown): PlanView {
  return toPlanView(result, { context, pending, locations, effects: summarizeEffects(result.steps) });
}

/** A preview as one web page. */
export const renderHtml = (result: Result, shown: Shown): string => planPage(planView(result, shown));
