/** An object as the API server returned it. */
export interface Observed {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    uid?: string;
    generation?: number;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string; name: string; uid: string; controller?: boolean }[];
  };
  [field: string]: unknown;
}

/** What an object's own state says about it. `failed` is final: waiting longer won't help. */
export type Verdict =
  | { state: "ready"; note?: string }
  /** `optional`: there may be no controller, so this is worth only a short wait. */
  | { state: "waiting"; message: string; progress?: { done: number; total: number }; optional?: boolean }
  | { state: "failed"; message: string };

/** What some rules need to know beyond the object. */
export interface Facts {
  /** The object as it was when the wait began, to tell what its status has merely carried over. */
  atStart?: Observed | undefined;
  /** Whether a custom resource's CRD has a printer column that shows a `Ready` condition. */
  expectsReady?: boolean;
  /** Whether a claim's class binds on the first consumer. Undefined if the class can't be read. */
  bindsOnFirstConsumer?: boolean;
}

/** The objects around one that is not ready, from its namespace and unfiltered. Any list may be empty. */
export interface Surroundings {
  pods: readonly Observed[];
  replicaSets: readonly Observed[];
  claims: readonly Observed[];
  events: readonly Observed[];
}

/** One reason why an object is not ready. */
export interface Problem {
  /** `final` ends a wait at once, `healable` once patience has run out, and `slow` gets the whole timeout. */
  severity: "final" | "healable" | "slow";
  /** One line: pod, container, reason, exit code, and the cluster's own words. */
  message: string;
  /** The warning events that belong to the problem, oldest first, one line each. */
  events: string[];
  /** The container whose log explains the problem. */
  log?: { pod: string; container: string; previous: boolean };
}
