import type { KubeObject } from "@keelson/cluster";
import { getPath, isUnknown } from "@keelson/core";
import { diffObjects } from "../../manifests/diff";
import { type Action, type Removal, dropEntry } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { Change } from "../../model/events";
import { type Identity, formatTitle } from "../../model/identity";
import type { KeyedNode } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import { type PlanContext, awaitsChanges, entryFor } from "../../pipeline/plan/context";
import type { ClusterConnection } from "../../session/connection";
import type { Report } from "../../session/report";
import { type DesiredNodeState, applyNodeState, covers, describeSlot, isWide, parseNodeState } from "./desired-state";
import { type NodeStateEntry, isUntouched, recordSlotHistory } from "./entry";
import { dryRunNodePatch, noSuchNode, readNode } from "./requests";
import { slotPath, slotSecretPath, withContent } from "./slots";

export interface NodeStateAction extends Action<NodeStateEntry> {
  readonly entry: NodeStateEntry;
  /** Whether the Node has to be changed. */
  readonly write: boolean;
}

/** The program's states on one Node. */
function statesOn({ program }: PlanContext, { cluster, name }: Identity): KeyedNode[] {
  return program
    .withRole("node-state")
    .filter(({ identity }) => identity.cluster === cluster && identity.name === name);
}

/** An absence that covers a present state would undo it on every run. */
function checkOverlap(node: KeyedNode, desired: DesiredNodeState, planning: PlanContext): void {
  for (const other of isWide(desired) ? statesOn(planning, node.identity) : []) {
    const theirs = parseNodeState(other.inputs.value);
    if (theirs.absent || !covers(desired, theirs)) continue;
    const message = `Its ${describeSlot(theirs)} is declared both present and absent: see ${planning.session.report.describe(other)}.`;
    throw new DiagnosticError("duplicate", message, "Remove one of the two.");
  }
}

/** The manager who last wrote the thing, and when, if that is on record. */
function lastAuthor(live: KubeObject, desired: DesiredNodeState, ours: string): Pick<Change, "drift" | "time"> {
  const path = isWide(desired) && desired.aspect !== "taint" ? undefined : slotPath(desired).map((step) => `f:${step}`);
  const author = live.metadata.managedFields?.find(
    ({ manager, fieldsV1 }) => path && manager !== ours && getPath(fieldsV1, path),
  );
  return { drift: author?.manager ?? true, ...(author?.time && { time: author.time }) };
}

export async function planNodeState(node: KeyedNode, planning: PlanContext): Promise<NodeStateAction> {
  const { session, inventory } = planning;
  const connection = session.connections.get(node.connectionKey);
  const inputs = await planning.inputs(node);
  const desired = parseNodeState(inputs.value);
  checkOverlap(node, desired, planning);
  const live = await readNode(planning, connection, desired.node);
  if (!live && !(await awaitsChanges(planning, node))) throw noSuchNode();

  const earlier = entryFor<NodeStateEntry>(planning, node);
  const isSecret = !desired.absent && inputs.secrets.some(([field]) => field === "value" || field === undefined);
  const entry = {
    ...earlier,
    ...(live && !desired.absent && { data: recordSlotHistory(earlier.data, desired, live) }),
    ...(isSecret && { secrets: [slotSecretPath(desired)] }),
  };
  const before = live ?? { apiVersion: "v1", kind: "Node", metadata: { name: desired.node } };
  const after = applyNodeState(before, desired);
  const write = !live || after !== before;
  const known = !isUnknown(desired.content);
  const { patch, changes } = diffObjects(before, after, entry.secrets ?? [], session.report);
  const drifted = live && known && entry.declared === inventory.digestFor(entry.key)(desired);
  const step = makeStep(write ? "update" : "same", node, {
    patch,
    changes: drifted
      ? changes?.map((change) => ({ ...change, ...lastAuthor(live, desired, session.owner.manager) }))
      : changes,
    verified: !write || (live !== undefined && known && (await dryRunNodePatch(planning, connection, live, after))),
    note: `${describeSlot(desired)}${desired.absent ? ": declared absent" : ""}`,
  });
  const basis = [live?.metadata.uid, changes?.map(({ path, before: old }) => [path, old])];
  return { type: "set-node-state", node, steps: [step], entry, write, live, inputs: inputs.value, basis };
}

/** The Node with what was there before a state, unless someone has changed the thing since. */
export function restoredNode(entry: NodeStateEntry, node: KubeObject, report: Report): KubeObject {
  const history = entry.data;
  if (!history) return node;
  const restored = withContent(node, history.slot, history.earlier);
  if (isUntouched(history, node)) return restored;
  if (history.settled && history.nodeUid === node.metadata.uid && restored !== node)
    report.warn(
      "left-alone",
      undefined,
      `${formatTitle(entry)}: someone else has changed its ${describeSlot(history.slot)}, so that is left as it is.`,
    );
  return node;
}

export async function planNodeStateRemoval(
  entry: NodeStateEntry,
  connection: ClusterConnection,
  planning: PlanContext,
): Promise<Removal<NodeStateEntry>> {
  const { report } = planning.session;
  const dropped: Removal<NodeStateEntry> = { type: "drop-entry", entry, steps: [] };
  const history = entry.data;
  const live = history && (await readNode(planning, connection, entry.name));
  if (!history || !live) return dropped;
  const { slot, earlier } = history;
  const subject = describeSlot(slot);
  if (entry.deletion.retainOnDelete)
    return dropEntry(entry, [makeStep("delete", entry, { retained: true, note: `${subject}: it is kept` })]);
  // An absence that has taken its place would only remove the restored value again.
  if (statesOn(planning, entry).some(({ inputs }) => covers(parseNodeState(inputs.value), slot))) return dropped;

  const after = restoredNode(entry, live, report);
  if (after === live) return dropped;
  if (entry.secrets) report.redactor.add([earlier, ...history.written]);
  const verified = await dryRunNodePatch(planning, connection, live, after);
  const details = {
    ...diffObjects(live, after, entry.secrets ?? [], report),
    verified,
    note: `${subject}: back to what it was`,
  };
  return {
    type: "restore-node-state",
    entry,
    steps: [makeStep("update", entry, details)],
    basis: [live.metadata.uid, history.written, earlier],
  };
}
