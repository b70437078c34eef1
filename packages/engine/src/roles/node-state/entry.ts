import type { KubeObject } from "@keelson/cluster";
import { anyMap, isUnknown } from "@keelson/core";
import * as v from "valibot";
import type { EntryWith } from "../../model/entry";
import type { DesiredNodeState } from "./desired-state";
import { type Slot, slotContent } from "./slots";

const contentSchema = v.nullable(v.string());

/** What a present state has on record. The record is stored before the Node is written to. */
const slotHistorySchema = v.object({
  slot: anyMap<Slot>(),
  /** What the slot held before the state. */
  earlier: contentSchema,
  /** What the state has put there. While a write may or may not have landed, both the old and the new content. */
  written: v.array(contentSchema),
  /** Whether a write is known to have landed. Whatever else turns up in the slot is then drift, and not an earlier value. */
  settled: v.boolean(),
  /** The Node's UID. A Node that is registered anew has no past. */
  nodeUid: v.optional(v.string()),
});

export type SlotHistory = v.InferOutput<typeof slotHistorySchema>;

export const nodeStateEntrySchema = v.object({ data: v.optional(slotHistorySchema) });

export type NodeStateEntry = EntryWith<typeof nodeStateEntrySchema>;

/** What must be on record before the state is set on this Node. An absence restores nothing. */
export function recordSlotHistory(
  known: SlotHistory | undefined,
  desired: DesiredNodeState,
  live: KubeObject,
): SlotHistory | undefined {
  const { aspect, key, effect, content, absent } = desired;
  if (absent) return undefined;
  const slot = { aspect, ...(key && { key }), ...(effect && { effect }) };
  const now = slotContent(live, slot);
  const valid = known && known.nodeUid === live.metadata.uid && (known.settled || known.written.includes(now));
  const base = valid ? known : { slot, earlier: now, written: [], settled: false, nodeUid: live.metadata.uid };
  return { ...base, written: [...new Set([...base.written, ...(isUnknown(content) ? [] : [content])])] };
}

/** Whether the slot still holds what the state put there. */
export function isUntouched({ slot, written, nodeUid }: SlotHistory, live: KubeObject): boolean {
  return nodeUid === live.metadata.uid && written.includes(slotContent(live, slot));
}
