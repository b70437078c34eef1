import type { Reconcile } from "../../../program/src/reconcile";
import type { Certificate } from "./certificates";
import type { Diagnostic } from "./diagnostics";
import type { Hold, Suspension } from "./holds";
import type { RunningVersion } from "./versions";

/** What a step does to its object. */
export type Op = "create" | "update" | "replace" | "delete" | "same";

/** One operation of a JSON patch (RFC 6902). */
export interface PatchOperation {
  op: "add" | "remove" | "replace";
  path: string;
  value?: unknown;
}

/** One changed field, as a reader of the manifest would name it. */
export interface Change {
  /** List items are named by their key: `spec.template.spec.containers[web].image`. */
  path: string;
  /** Absent if the field is new. */
  before?: unknown;
  /** Absent if the field goes. */
  after?: unknown;
  /** Set if the cluster moved away from the program: the field manager who did it, or `true` if none is on record. */
  drift?: string | true;
  /** With `drift`: when that manager last wrote to the object, in ISO 8601. */
  time?: string;
  /** Set if a chart makes the value anew each time it is upgraded, as with `randAlphaNum` or `now`. */
  regenerated?: true;
}

/** A field that someone has added by hand, and that the program doesn't declare. */
export interface Addition {
  path: string;
  value: unknown;
  /** The field manager: the tool and its command, such as `kubectl-set`. It is `unknown` if none is on record. */
  manager: string;
  /** When that manager last wrote to the object, in ISO 8601. */
  time?: string;
}

/** A consequence of a step. Later versions of Keelson may add types. */
export interface Effect {
  type:
    | "restart"
    | "downtime"
    | "pods-refused"
    | "quota"
    | "no-backends"
    | "address"
    | "in-use"
    | "grant"
    | "crd"
    | "grow"
    | "permission";
  /** An error is the server's own refusal, and stops the run. */
  severity: "info" | "warning" | "error";
  message: string;
  /** For `restart`: how many pods. */
  pods?: number;
}

/** What a run does, or would do, to one object. */
export interface Step {
  /** Identifies the step within its run. The same object has the same id in every run. */
  id: string;
  op: Op;
  urn: string;
  apiVersion: string;
  kind: string;
  /** Absent for a cluster-scoped kind. */
  namespace?: string;
  name: string;
  /** Whether the API server itself has checked the step. If it can't yet, the step is checked against the schema. */
  verified: boolean;
  /** From the live object to the planned one. Secrets read `[secret]`, and what the server will assign `[unknown]`. */
  patch: PatchOperation[];
  /** The difference that `patch` describes, field by field, for people to read. */
  changes?: Change[];
  /** What people have added by hand. It stays, and is no change. */
  additions?: Addition[];
  /** The consequences of the step. */
  effects?: Effect[];
  /** Why, in a few words: `spec.template cannot change`. */
  note?: string;
  /** The names of the components that it is part of, outermost first. */
  component?: string[];
  /** The provider's context, for an object outside the stack's own cluster. */
  cluster?: string;
  /** On a `delete`: the object only leaves the stack, and stays in the cluster. */
  retained?: true;
  /** On a `delete`: a copy of the object is kept with the stack's state. */
  archived?: true;
  /** On a `replace` or a `delete`: nothing is lost. It is a finished Job with `rerun`, or a broken pod that its StatefulSet makes again. */
  rerun?: true;
  /** What came of the step, once it was to be carried out. */
  outcome?: "done" | "failed" | "skipped";
  /** How the object is doing. Only the result of `status` has this. */
  health?: Health;
  /** If the object has drifted: where it is declared, as `stack.ts:14`. */
  location?: string;
  /** In the result of `status`: why it can't be told whether the object has drifted. */
  unchecked?: string;
  /** In the result of `status`: when the hold on the object ends, in ISO 8601. */
  heldUntil?: string;
}

/** How a deployed object is doing. */
export interface Health {
  /** `unknown` is for an object that this user may not read. */
  state: "ready" | "waiting" | "failed" | "missing" | "unknown";
  message?: string;
}

/** How many steps there are of each kind. */
export type Summary = Record<Op, number>;

/** Something that can't be planned until others have been deployed. `up` plans it in a later stage. */
export interface PendingResource {
  urn: string;
  /** The URNs of the resources that it waits for. */
  waitsFor: string[];
}

/** A pending resource, with a title and a note for people to read. */
export interface PendingEvent extends PendingResource {
  title: string;
  /** `after Service shop/web`. */
  note: string;
}

/** The outcome of a command, exactly as `--json` prints it. */
export interface Result {
  ok: boolean;
  name: string;
  stack: string;
  summary: Summary;
  steps: Step[];
  outputs: Record<string, unknown>;
  /** How the run changes the stack's outputs, or would. That counts as a change. */
  outputChanges?: Change[];
  warnings: string[];
  errors: string[];
  /** The warnings and errors, as data. */
  diagnostics: Diagnostic[];
  /** What is left for a later stage. It counts as a change. */
  pending: PendingResource[];
  /** After `status`: the commit that the stack runs, and its values of the `promote` keys. */
  running?: RunningVersion;
  /** After `status`, `suspend` and `hold`: who has suspended the stack. */
  suspended?: Suspension;
  /** After the same commands: the holds that have not ended. */
  holds?: Hold[];
  /** After `status`: what the controller does for the stack. */
  reconcile?: Reconcile;
  /** After `status`: the certificates of `tls`. */
  certificates?: Certificate[];
  /** After `preview --rehearse`: the version of Kubernetes that the rehearsal ran on, and what it could not show. */
  rehearsal?: { version: string; skipped: string[] };
}

/** A step's progress. `blocked` waits for another step, and `waiting` for the cluster. */
export interface StepEvent {
  type: "step";
  step: Step;
  state: "blocked" | "started" | "waiting" | "done" | "failed" | "skipped";
  message?: string;
  /** Replicas or completions. */
  progress?: { done: number; total: number };
  /** What seems to be wrong, such as a crash loop. It may still heal. */
  problem?: string;
}

/** What happens during a run, in order. Later versions of Keelson may add types. */
export type StackEvent =
  | { type: "start"; name: string; stack: string; stateNamespace: string; context: string; server: string }
  | { type: "plan"; steps: Step[]; summary: Summary; stage: number; pending: PendingEvent[]; outputChanges?: Change[] }
  | { type: "apply" }
  | StepEvent
  | { type: "message"; severity: "debug" | "info" | "warning" | "error"; message: string }
  | { type: "request"; method: string; url: string; status: number | undefined; milliseconds: number };

export function summarizeSteps(steps: readonly Step[]): Summary {
  const summary: Summary = { create: 0, update: 0, replace: 0, delete: 0, same: 0 };
  for (const { op } of steps) summary[op]++;
  return summary;
}

/** How many of the deletions leave their object in the cluster. */
export const countRetained = (steps: readonly Step[]): number => steps.filter(({ retained }) => retained).length;

/** Whether an object is lost in this step. */
export function isDestructive(step: Step): boolean {
  return !step.rerun && (step.op === "replace" || (step.op === "delete" && !step.retained && !step.archived));
}

/** How dangerous a step is, from 0 for one that the server refuses to 5 for a creation. */
export function dangerRank(step: Step): number {
  const hasEffect = (severity: string): boolean =>
    step.effects?.some((effect) => effect.severity === severity) ?? false;
  const ranks = [
    hasEffect("error"),
    isDestructive(step) && step.op === "delete",
    isDestructive(step),
    hasEffect("warning"),
    step.op !== "create",
    true,
  ];
  return ranks.indexOf(true);
}
