import { visible } from "@keelson/core";

/** The fields that the browser sends back. */
const IDS = ["id", "pod"];

/** JSON for a page, in which no text can hide a character or reverse its neighbours. */
export function toPageJson(value: unknown): string {
  return JSON.stringify(value, (key, member: unknown) => {
    if (typeof member === "bigint") return String(member);
    return typeof member === "string" && !IDS.includes(key) ? visible(member) : member;
  });
}
