import type { Action, Removal } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import { NO_PROPERTIES, type ObjectNode, roleName } from "../../model/nodes";
import { observeObject } from "../live/observed";
import type { Roles } from "../role";
import type { ApplyContext, Outcome } from "./context";

/** Carries an action out, and resolves once its resource exists. */
export async function executeAction(action: Action, roles: Roles, work: ApplyContext): Promise<Outcome> {
  const { type, node, properties = NO_PROPERTIES } = action;
  if (type === "none") return { properties };
  if (type === "observe") return { properties: () => observeObject(node as ObjectNode, work.session) };
  const { apply } = roles(node);
  if (!apply) throw new Error(`The role ${roleName(node)} can't carry out "${type}".`);
  return apply(action, work);
}

/** Carries a removal out. Once it resolves, the entry may be dropped. */
export async function executeRemoval(removal: Removal, roles: Roles, work: ApplyContext): Promise<void> {
  const { type, entry, role: tag = roleName(entry) } = removal;
  if (type === "drop-entry") return;
  const { connections, owner } = work.session;
  const [connection, { remove, forget }] = [connections.forCluster(entry.cluster), roles({ tag })];
  if (!connection) throw new DiagnosticError("no-provider", "No provider leads to its cluster.");
  if (type === "forget") return forget && work.write((request) => forget(entry, connection, owner, request));
  if (!remove) throw new Error(`The role ${tag} can't carry out "${type}".`);
  await remove(removal, connection, work);
}
