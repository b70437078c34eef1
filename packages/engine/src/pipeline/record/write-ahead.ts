import { ApiError } from "@keelson/cluster";
import { containsUnknown, getField, mapFields, secretsOfMember } from "@keelson/core";
import { makesChanges } from "../../model/actions";
import { NONE } from "../../model/collections";
import { updatedEntry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import { HOME } from "../../model/identity";
import type { Properties } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import { storeMasking } from "../../state/masking";

/** Records every object before it is created, so that no crash can leave one that the stack doesn't know. */
export async function writeAhead(
  { actions, command, isRollback }: Plan,
  inventory: Inventory,
  session: Session,
): Promise<void> {
  const { connections, owner, report, signal } = session;
  const contexts = { ...inventory.facts.contexts };
  for (const action of actions) {
    const { node, entry } = action;
    // Until it has been written, an object still needs what it needed before.
    const needed = entry && makesChanges(action) ? (inventory.entries.get(entry.key)?.after ?? NONE) : NONE;
    if (entry)
      inventory.put(
        needed.length > 0 ? updatedEntry(entry, { after: [...new Set([...entry.after, ...needed])] }) : entry,
      );
    if (entry && entry.cluster !== HOME) contexts[entry.cluster] = connections.get(node.connectionKey).context;
  }
  const forgotten = inventory.facts.forgotten?.filter((key) => !inventory.entries.has(key));
  inventory.setFacts({
    contexts,
    forgotten: forgotten?.length ? forgotten : undefined,
    ...(command !== "destroy" && !isRollback && { defaultNamespace: connections.home.namespace }),
  });
  storeMasking(inventory, report.redactor);
  await inventory.save({ signal }).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    throw new DiagnosticError(
      "state-not-saved",
      `The stack's state can't be stored in the namespace ${owner.stateNamespace}, so nothing was changed: ${report.explain(error)}`,
    );
  });
  if (inventory.summaryRefusal && command !== "destroy")
    report.warn(
      "state-not-saved",
      undefined,
      `The stack's summary can't be stored, so only those who may read its Secrets can see it, and other stacks don't know what it relies on: ${report.explain(inventory.summaryRefusal)}`,
      `\nAllow get, create, patch and delete on configmaps in the namespace ${owner.stateNamespace}.`,
    );
}

/** Stores the outputs. One that this run can't know, because its resource was no target, keeps its earlier value. */
export function storeOutputs(inventory: Inventory, outputs: Properties): void {
  const source = (key: string): Properties =>
    containsUnknown(getField(outputs.value, key)) ? inventory.facts.outputs : outputs;
  const value = mapFields(outputs.value, (_, key) => getField(source(key).value, key));
  const secrets = Object.keys(value).flatMap((key) =>
    secretsOfMember(source(key).secrets, key, undefined).map((path) => [key, ...path]),
  );
  inventory.setFacts({ outputs: { value, secrets } });
}
