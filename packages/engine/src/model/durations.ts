import parse from "parse-duration";
import { DiagnosticError } from "./errors";
import type { Duration } from "./settings";

/** Timers overflow beyond this, and would fire at once. */
const LONGEST = 2 ** 31 - 1;

export function parseDurationMs(duration: Duration, what: string): number {
  const text = String(duration).trim();
  const wellFormed = /^(\d+(\.\d+)?(ms|s|m|h|d))+$/.test(text);
  const milliseconds = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : wellFormed ? parse(text) : null;
  if (milliseconds === null)
    throw new DiagnosticError("invalid-option", `${what} must be a duration such as 90s, 10m or 1h30m, not "${text}".`);
  return Math.min(milliseconds, LONGEST);
}

/** A long duration, in milliseconds. It has no upper limit that timers set, and needs a unit: 72 could be seconds or hours. */
export function parsePeriod(text: string, what: string, remedy?: string): number {
  const milliseconds = /^(\d+(\.\d+)?[smhdw])+$/.test(text) ? parse(text) : null;
  if (milliseconds && milliseconds <= 3650 * 86_400_000) return milliseconds;
  throw new DiagnosticError(
    "invalid-option",
    `${what} must be a duration such as 90m, 72h or 14d, above 0 and up to 3650d, not "${text}".`,
    remedy,
  );
}

/** A time to live, in milliseconds. */
export const parseTtl = (ttl: string, what: string): number | "none" =>
  ttl === "none" || ttl === "never" ? "none" : parsePeriod(ttl, what, 'To remove an expiry, give "none".');

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 100) / 10;
  return seconds >= 120 && seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`;
}
