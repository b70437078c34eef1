import type { Conditions } from "../model/drift";
import type { Addition, Change, Health } from "../model/events";
import type { Suspension } from "../model/holds";
import type { RevisionSummary } from "../model/revision-summary";

/** `unknown`: it is in another cluster, or this user may not look. */
export interface LiveHealth {
  state: Health["state"];
  message?: string | undefined;
}

/** What is known of a stack without looking at its objects. */
export interface StackFacts {
  name: string;
  stack: string;
  stateNamespace: string;
  /** The latest run that changed something, whatever came of it. */
  lastRun?: RevisionSummary | undefined;
  expires?: string | undefined;
  suspended?: Suspension | undefined;
  /** How many objects are held. */
  held?: number | undefined;
  /** What the controller does for the stack. */
  reconcile?: "repair" | "report" | undefined;
  /** The run that holds the stack's lock. */
  running?: { holder: string; since: string | undefined } | undefined;
}

/** One stack of a cluster. */
export interface StackOverview extends StackFacts {
  objects?: number;
  /** How many objects are in each state, and how many have drifted. Absent until that has been measured. */
  condition?: Conditions | undefined;
  /** Why the stack can't be read or measured. */
  error?: string | undefined;
}

/** One of a stack's objects, or a pod of one. */
export interface ObjectSummary {
  id: string;
  /** Absent for a pod that the stack doesn't declare. */
  urn?: string;
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
  /** The names of the components and charts that it is part of, outermost first. */
  component: string[];
  /** The ids of the object's dependencies. A pod depends on its workload. */
  needs: string[];
  health: LiveHealth;
  drifted?: boolean | undefined;
  /** Why it can't be told whether the object has drifted. */
  unchecked?: string | undefined;
  heldUntil?: string | undefined;
}

export interface StackSnapshot extends StackFacts {
  objects: ObjectSummary[];
  /** A sentence for each certificate of `tls` that is expiring or has expired. */
  expiring: string[];
  /** Whether drift has been measured, or else why it can't be. */
  drift: { state: "measuring" | "measured" } | { state: "failed"; message: string };
}

export interface ObjectEvent {
  type: string;
  reason: string;
  message: string;
  count: number;
  time: string;
}

export interface Container {
  /** The pod's id. */
  pod: string;
  podName: string;
  name: string;
  /** Whether the container has crashed, so that the log to read is that from before its restart. */
  previous: boolean;
}

/** What the web view shows of one object. Every field has been masked. */
export interface ObjectDetails {
  urn: string | undefined;
  /** With the causes, if it is not ready. */
  health: LiveHealth;
  manifest: unknown;
  drift: Change[];
  additions: Addition[];
  /** Where the last good revision's program declared the object, if it has drifted. */
  location: string | undefined;
  /** The object's events, newest first. The field is undefined if this user may not list them. */
  events: ObjectEvent[] | undefined;
  /** The containers of the object itself, or of its pods. The first is the one whose log tells most. */
  containers: Container[];
}

/** What a run has looked at in one cluster. */
export interface Observations {
  /** The objects of its steps. */
  objects: { apiVersion: string; kind: string; namespace?: string | undefined; name: string; exists: boolean }[];
  /** The paths that it has asked for by name. */
  requests: { path: string; exists: boolean }[];
  /** The ids of its stacks: `STATE-NAMESPACE/NAME/STACK`. */
  stacks: string[];
}
