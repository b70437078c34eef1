import { aroundHolds } from "../features/holds";
import { checkAgainstSaved } from "../features/saved-plans";
import { toSavedPlan } from "../features/saved-plans/digests";
import type { SavedPlan } from "../features/saved-plans/file";
import type { Result } from "../model/events";
import type { Footprint } from "../model/footprint";
import { presentPlan } from "../pipeline/present";
import { StagePlanner } from "../pipeline/stage";
import { type Invocation, command } from "./command";
import { prepareDestroy } from "./deploy";
import { extensions } from "./extensions";
import { takeFootprint } from "./footprint";
import { prepareProgram, readInventory, revisionSource } from "./preparation";

/** What to find out about one of several stacks, before any of them is changed. */
export interface ReviewRequest {
  /** The command whose plan and checks are wanted. */
  command: "preview" | "up" | "destroy";
  /** Whether the plan is wanted in the form in which it is saved. */
  saves?: boolean | undefined;
  /** The plan that has been reviewed before, and must still hold. */
  saved?: SavedPlan | undefined;
}

export interface Review extends Result {
  /** Absent if the stack could not be planned at all. */
  footprint?: Footprint | undefined;
  savedPlan?: SavedPlan | undefined;
}

/** Plans and checks as a command would, and tells what that plan means for other stacks. It takes no lock, and writes nothing. */
export async function review(invocation: Invocation, request: ReviewRequest): Promise<Review> {
  const found: Omit<Review, keyof Result> = {};
  const result = await command({ ...invocation, isReview: true }, async (opened, findings, loaded) => {
    const isDestroy = request.command === "destroy";
    const inventory = (await (isDestroy ? prepareDestroy(opened, loaded) : readInventory(opened)))!;
    const session = isDestroy ? opened : aroundHolds(opened, inventory);
    const spec = isDestroy
      ? { source: revisionSource(undefined, session) }
      : { source: prepareProgram(session, inventory, loaded), loaded };
    const stage = await new StagePlanner(session, inventory, { ...spec, command: request.command, extensions }).plan();
    found.footprint = await takeFootprint(stage, loaded?.graph);
    findings.steps = presentPlan(stage, 1, session, findings);
    invocation.onLocations?.(session.report.locations(stage.planner.program.nodes));
    if (session.report.failures > 0) return;
    if (request.saves) found.savedPlan = await toSavedPlan(stage);
    if (request.saved) await checkAgainstSaved(stage, request.saved);
  });
  return { ...result, ...found };
}
