import type { KubeObject } from "@keelson/cluster";
import type { Action, ActionOfType } from "../../model/actions";
import { NO_PROPERTIES } from "../../model/nodes";
import { owningStack } from "../../model/owner";
import { retireHelmRecords, storeRelease } from "../../roles/helm-records/apply";
import { executeHookPhase } from "../../roles/hooks/apply";
import { executeNodeState } from "../../roles/node-state/apply";
import { completedOutcome, executeCreate, executeReplace } from "../../roles/object/apply/create";
import { joinShared, sharedOutcome } from "../../roles/object/apply/disown";
import { executePatchWhenCreated, executeUpdate } from "../../roles/object/apply/update";
import { storeOnDelete } from "../../roles/on-delete/apply";
import { isReadAwaited, readExisting } from "../../roles/read";
import { executeValue } from "../../roles/value/apply";
import { awaitConditions } from "../../roles/wait/apply";
import { waitProperties } from "../../roles/wait/conditions";
import { observeObject } from "../plan/planned-state";
import { observedProperties } from "../resolve/declared-values";
import type { ApplyContext, Outcome } from "./context";
import { deleteObject } from "./delete";
import { executeFile } from "./files";

async function executeRead({ node }: ActionOfType<"read">, work: ApplyContext): Promise<Outcome> {
  const { session, waiter } = work;
  let live = await readExisting(node, session);
  if (isReadAwaited(node, session))
    live = await waiter.ready(work, session.connections.get(node.connectionKey), live, {
      node,
      timeout: node.options.timeouts?.read,
    });
  return { state: observedProperties(node, live, session.report) };
}

async function executeAbsent({ node, deletes }: ActionOfType<"ensure-absent">, work: ApplyContext): Promise<Outcome> {
  const mayDelete = (current: KubeObject): boolean => [undefined, work.session.owner.id].includes(owningStack(current));
  if (deletes) await deleteObject(work, deletes, node.options.deletion, mayDelete);
  return { state: NO_PROPERTIES, entry: "remove" };
}

async function executeWait({ node, wait }: ActionOfType<"wait">, work: ApplyContext): Promise<Outcome> {
  const { connections, report } = work.session;
  return {
    state: waitProperties(
      wait,
      await awaitConditions(work, connections.get(node.connectionKey), wait.conditions),
      report.redactor,
    ),
  };
}

/** Carries an action out, and resolves once its resource exists. */
export async function executeAction(action: Action, work: ApplyContext): Promise<Outcome> {
  switch (action.type) {
    case "none":
      return { state: action.state };
    case "observe":
      return { state: () => observeObject(action.node, work.session) };
    case "read":
      return executeRead(action, work);
    case "create":
      return executeCreate(action, work);
    case "update":
      return executeUpdate(action, work);
    case "replace":
      return executeReplace(action, work);
    case "keep-completed":
      return completedOutcome(action.desired);
    case "patch-when-created":
      return executePatchWhenCreated(action, work);
    case "ensure-absent":
      return executeAbsent(action, work);
    case "share":
      return action.write ? joinShared(action.node, work, action.takeOver) : sharedOutcome(action.node, action.live);
    case "set-node-state":
      return executeNodeState(action, work);
    case "wait":
      return executeWait(action, work);
    case "run-hooks":
      return executeHookPhase(action, work);
    case "store-on-delete":
      return storeOnDelete(action, work);
    case "keep-or-make-value":
      return executeValue(action, work);
    case "write-file":
      return executeFile(action, work);
    case "store-release":
      return storeRelease(action, work);
    case "retire-helm-records":
      return retireHelmRecords(action, work);
  }
}
