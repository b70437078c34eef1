import type { KubeObject } from "@keelson/cluster";
import { isUnknown } from "@keelson/core";
import type { Entry } from "../../model/entry";
import type { DesiredNodeState } from "./desired-state";
import { type Content, type Slot, slotContent } from "./slots";

/** The `data` of a present state's entry. It is stored before the Node is written to. */
export interface SlotHistory {
  slot: Slot;
  /** What the slot held before the state. */
  earlier: Content;
  /** What the state has put there. While a write may or may not have landed, both the old and the new content. */
  written: Content[];
  /** A write is known to have landed, so whatever else turns up in the slot is drift, and not an earlier value. */
  settled: boolean;
  /** A Node that is registered anew has no past. */
  nodeUid: string | undefined;
}

export const slotHistory = (entry: Entry): SlotHistory | undefined => entry.data as SlotHistory | undefined;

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
