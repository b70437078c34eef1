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
export type Verdict = Ready | Waiting | { state: "failed"; message: string };

export interface Ready {
  state: "ready";
  /** What the user should know although the object is ready. */
  note?: string;
  /** The part of a custom resource's status that says so, such as `Ready is True`. */
  basis?: string;
}

export interface Waiting {
  state: "waiting";
  message: string;
  progress?: { done: number; total: number };
  /** Set if the controller reports an error, from which it may yet recover. */
  failing?: boolean;
  /** Set if the controller may have nothing to say. This verdict then holds after a short wait. */
  otherwise?: Verdict;
}

/** What a custom kind's CRD tells of its status. */
export interface StatusHints {
  /**
   * Whether a controller reports the kind's health. A printer column for it is a promise. A mere place in the schema
   * is not, since many kinds declare a status that nothing writes.
   */
  reported: "never" | "perhaps" | "promised";
  /** The conditions that printer columns show, and that are `True` when all is well. */
  conditions?: string[];
  /** The paths of the fields that printer columns show as a phase. */
  phases?: string[];
  /** The schemas of the status's fields. */
  fields?: Record<string, unknown>;
}

/** What some rules need to know beyond the object. */
export interface Facts {
  /** The object as it was when the wait began, to tell what its status has merely carried over. */
  atStart?: Observed | undefined;
  /** The object that a Flux Kustomization applies, as it was when the wait began. */
  source?: Observed | undefined;
  /** Set for a custom resource. */
  hints?: StatusHints;
  /** Set on a cluster whose pods run no containers, so that no operator can write a status. */
  withoutOperators?: boolean;
  /** Whether a claim's class binds on the first consumer. Undefined if the class can't be read. */
  bindsOnFirstConsumer?: boolean;
}

/** The objects around one that is not ready, from its namespace and unfiltered. Any list may be empty. */
export interface Surroundings {
  pods: readonly Observed[];
  replicaSets: readonly Observed[];
  claims: readonly Observed[];
  events: readonly Observed[];
  /** Around a CronJob. */
  jobs?: readonly Observed[];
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
