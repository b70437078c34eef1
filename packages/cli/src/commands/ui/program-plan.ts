import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { type Flags, Runner } from "@keelson/runner";
import type { PlanView } from "@keelson/ui";
import { type PlanDetails, planView } from "../../render/html";
import type { Attempt } from "./live-answer";
import { stackIdOf } from "./observed-clusters";

/**
 * Returns the function that plans a program. Each plan has a runner of its own, so that nothing of the old program lingers.
 * @param onLocations is told where each resource is declared, by its URN
 */
export function programPlanner(
  file: string,
  flags: Flags,
  onLocations: (locations: Record<string, string>) => void,
): (attempt: Attempt) => Promise<PlanView> {
  // A Pulumi project and a repository change this process's folder and variables later.
  const origin = { directory: process.cwd(), env: { ...process.env } };
  const request = { command: "preview", file: path.relative(origin.directory, file), options: flags } as const;
  return async ({ signal, onInput, onEvent }) => {
    const details: PlanDetails = { context: undefined, pending: [], locations: {} };
    let stackId: string | undefined;
    // What the program prints is not masked, and so is not passed on.
    const result = await new Runner({ ...origin, output: "none" }).run(request, {
      signal,
      onInput,
      onLocations: (found) => onLocations((details.locations = found)),
      onEvent(event) {
        onEvent(event);
        if (event.type === "start") [details.context, stackId] = [event.context, stackIdOf(event)];
        if (event.type === "plan") details.pending = event.pending;
      },
    });
    const failure = result.diagnostics.find(({ code }) => code === "launch");
    if (failure) throw new KeelsonError(failure.message);
    return { ...planView(result, details), stackId };
  };
}
