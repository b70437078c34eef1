import { type Evaluated, KeelsonError, isPartial, withheldError } from "@keelson/core";
import { shownOutputs } from "../manifests/masking";
import { propertiesAt } from "../manifests/properties";
import type { Result } from "../model/events";
import { HOME, type Identity } from "../model/identity";
import { ownsObject } from "../model/nodes";
import type { Repair } from "../model/repairs";
import type { RevisionSummary } from "../model/revision-summary";
import type { StackSettings } from "../model/settings";
import { type Reference, readReference } from "../roles/stack-reference/reference";
import { deniedError } from "../roles/stack-reference/source";
import { Inventory } from "../state/inventory";
import { toRevisionSummary } from "../state/revisions";
import { type Invocation, command } from "./command";
import { readDeployed, readInventory } from "./preparation";
import { readDeployedOrSummary, summaryOutputs } from "./without-secrets";

/** The outputs that the last `up` stored. A user who may not read the stack's Secrets sees those of its summary. */
export function outputs(invocation: Invocation): Promise<Result> {
  return command(invocation, async (session, findings) => {
    const found = await readDeployedOrSummary(session);
    if (found instanceof Inventory) findings.outputs = shownOutputs(found.facts.outputs, session.report);
    else findings.outputs = summaryOutputs(found, session);
  });
}

/**
 * One output of the invocation's stack, for another program that awaits it. A failure is thrown. Resolves to undefined if
 * that stack's plan can't tell the output yet.
 */
export async function awaitedOutput(
  invocation: Invocation,
  reference: Reference,
  name: string,
): Promise<Evaluated | undefined> {
  let found: Evaluated | undefined;
  const { errors } = await command(invocation, async (session) => {
    const {
      outputs: all,
      denied,
      withheld = [],
    } = await readReference(reference, session.connections.home, session.owner, session);
    if (withheld.includes(name)) throw withheldError(reference.name, [name]);
    if (denied.includes(name)) throw deniedError(session.owner, [name]);
    found = all && propertiesAt(all, [name]);
  });
  if (errors.length > 0) throw new KeelsonError(errors.join("\n"));
  return found && isPartial(found.value) ? undefined : found;
}

/** The stored revisions and the controller's repairs, each oldest first. */
export async function revisions(
  invocation: Invocation,
): Promise<Result & { revisions: RevisionSummary[]; repairs: Repair[] }> {
  let found = { revisions: [] as RevisionSummary[], repairs: [] as Repair[] };
  const result = await command(invocation, async (session) => {
    const { facts } = await readDeployed(session);
    found = { revisions: facts.revisions.map(toRevisionSummary), repairs: facts.repairs ?? [] };
  });
  return { ...result, ...found };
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
