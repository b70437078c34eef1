import type { Change, Result, Summary } from "./events";
import type { RecordedConfig } from "./versions";

/** One run that changed something. */
export interface RevisionSummary {
  number: number;
  /** When the run succeeded or, if it didn't, when it began, in ISO 8601. */
  time: string;
  /** False if the run failed, was killed or is still running. Only a run that succeeded can be returned to. */
  ok: boolean;
  /** `up`, `destroy` or `rollback to 3`. */
  cause: string;
  summary: Summary;
  /** How many of the summary's deletions left their object in the cluster, if any. */
  retained?: number;
  /** How many of the stack's outputs it changed, if any. */
  changedOutputs?: number;
  /** The cluster's name for the user. Like the fields after it, it is absent where it couldn't be known. */
  user?: string;
  /** What the user gave as `message`. */
  message?: string;
  /** How long the run took, without the wait for the lock or for consent. */
  milliseconds?: number;
  /** The address of the CI run. */
  ciUrl?: string;
  /** The Git commit. A rollback has these five from the revision that it returned to, and a destroy from the last. */
  commit?: string;
  branch?: string;
  /** Whether files differed from the commit, or were untracked. */
  dirty?: boolean;
  /** The host and path of the remote, without any login: `github.com/acme/shop`. */
  repository?: string;
  /** The program's folder in the repository. */
  directory?: string;
  /** The config that the program read. A secret or a long value is on record as a digest. */
  config?: RecordedConfig;
  /** The reason that the user gave for overriding the promotion gate. */
  skippedGate?: string;
}

/** Who made a revision, and from what. */
export type Provenance = Omit<
  RevisionSummary,
  "number" | "time" | "ok" | "cause" | "summary" | "retained" | "changedOutputs" | "milliseconds"
>;

/** What changed between two revisions. Its steps are those that lead from one to the other. */
export interface DiffResult extends Result {
  /** Absent if `to` is the stack's first. */
  from?: RevisionSummary;
  /** Absent if the command failed. */
  to?: RevisionSummary;
  outputChanges: Change[];
}
