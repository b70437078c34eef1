import { at, line, textAt } from "./fields";
import type { Observed } from "./types";

export interface Notice {
  warning: boolean;
  reason: string;
  message: string;
  /** When the event last occurred, in epoch milliseconds. */
  time: number;
  container: string | undefined;
}

/** An object's events, oldest first. */
export type History = (object: Observed) => Notice[];

const timeFields = ["series.lastObservedTime", "lastTimestamp", "eventTime", "metadata.creationTimestamp"];

/** Indexes events by UID, so that those of an earlier object with the same name are never blamed on this one. */
export function indexEvents(events: readonly Observed[]): History {
  const byUid = new Map<string, Notice[]>();
  for (const event of events) {
    const subject = at(event, "involvedObject") ?? at(event, "regarding");
    const uid = textAt(subject, "uid");
    if (uid === undefined) continue;
    const notices = byUid.get(uid) ?? [];
    byUid.set(uid, notices);
    notices.push({
      warning: event.type === "Warning",
      reason: textAt(event, "reason") ?? "",
      message: textAt(event, "message") ?? textAt(event, "note") ?? "",
      time: Date.parse(timeFields.map((field) => textAt(event, field)).find(Boolean) ?? "") || 0,
      container: /\{(.+)\}$/.exec(textAt(subject, "fieldPath") ?? "")?.[1],
    });
  }
  return (object) => (byUid.get(object.metadata.uid ?? "") ?? []).toSorted((a, b) => a.time - b.time);
}

/** The last few warnings, one line each and none twice. */
export function warningLines(notices: readonly Notice[]): string[] {
  const lines = notices.filter((notice) => notice.warning).map((notice) => line(notice.reason, notice.message));
  return [...new Set(lines)].slice(-5);
}
