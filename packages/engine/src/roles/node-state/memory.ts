import type { KubeObject } from "@keelson/cluster";
import { isUnknown } from "@keelson/core";
import type { Entry } from "../../state/entry";
import { type Content, type Slot, contentOf } from "./slots";
import type { Wish } from "./wish";

/** The `data` of a present state's entry. It is stored before the Node is written to. */
interface Memory {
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

export const memoryIn = (entry: Entry): Memory | undefined => entry.data as Memory | undefined;

/** What must be on record before the wish is carried out on this Node. An absence restores nothing. */
export function remember(known: Memory | undefined, wish: Wish, live: KubeObject): Memory | undefined {
  const { aspect, key, effect, content, absent } = wish;
  if (absent) return undefined;
  const slot = { aspect, ...(key && { key }), ...(effect && { effect }) };
  const now = contentOf(live, slot);
  const valid = known && known.nodeUid === live.metadata.uid && (known.settled || known.written.includes(now));
  const base = valid ? known : { slot, earlier: now, written: [], settled: false, nodeUid: live.metadata.uid };
  return { ...base, written: [...new Set([...base.written, ...(isUnknown(content) ? [] : [content])])] };
}

/** Whether the slot still holds what the state put there. */
export function isUntouched({ slot, written, nodeUid }: Memory, live: KubeObject): boolean {
  return nodeUid === live.metadata.uid && written.includes(contentOf(live, slot));
}
