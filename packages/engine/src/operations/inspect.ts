import { KeelsonError } from "@keelson/core";
import { shownOutputs } from "../manifests/masking";
import type { Result } from "../model/events";
import { HOME, type Identity } from "../model/identity";
import { NO_PROPERTIES, type Properties, ownsObject } from "../model/nodes";
import type { RevisionSummary } from "../model/revision-summary";
import type { StackSettings } from "../model/settings";
import { toRevisionSummary } from "../state/revisions";
import { type Invocation, command } from "./command";
import { readDeployed, readInventory } from "./preparation";

/** The outputs that the last `up` stored. */
export function outputs(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings) => {
    const { facts } = await readDeployed(session);
    findings.outputs = shownOutputs(facts.outputs, session.report);
  });
}

/** The stored outputs with their secrets, for a program that awaits them. A failure is thrown. */
export async function storedOutputs(settings: StackSettings): Promise<Properties> {
  let found = NO_PROPERTIES;
  const { errors } = await command(
    { settings, options: {} },
    async (session) => void (found = (await readDeployed(session)).facts.outputs),
  );
  if (errors.length > 0) throw new KeelsonError(errors.join("\n"));
  return found;
}

/** The stored revisions, oldest first. */
export async function revisions(invocation: Invocation): Promise<Result & { revisions: RevisionSummary[] }> {
  let found: RevisionSummary[] = [];
  const result = await command(invocation, async (session) => {
    const { facts } = await readDeployed(session);
    found = facts.revisions.map(toRevisionSummary);
  });
  return { ...result, revisions: found };
}

/** The objects that the stack has in its own cluster, or none if it has no state. It throws what goes wrong. */
export async function deployedObjects(settings: StackSettings): Promise<Identity[]> {
  let found: Identity[] = [];
  const { errors } = await command({ settings, options: {} }, async (session) => {
    const { entries } = await readInventory(session);
    found = [...entries.values()].filter((entry) => ownsObject(entry) && entry.cluster === HOME);
  });
  if (errors.length > 0) throw new KeelsonError(errors.join("\n"));
  return found;
}
