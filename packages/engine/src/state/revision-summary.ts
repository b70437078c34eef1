import type { Summary } from "../events";

/** One run that changed something. */
export interface RevisionSummary {
  number: number;
  /** When it ended, in ISO 8601. */
  time: string;
  /** Only a run that succeeded can be returned to. */
  ok: boolean;
  /** `up`, or `rollback to 3`. */
  cause: string;
  summary: Summary;
}
