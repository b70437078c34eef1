// What the server sends to the browser. It reaches past the packages' entry points, so that the browser's code is
// checked without the engine's.
import type { Diagnostic } from "../../engine/src/model/diagnostics";
import type { PendingEvent, Result, Step, Summary } from "../../engine/src/model/events";
import type { Repair } from "../../engine/src/model/repairs";
import type { RevisionSummary } from "../../engine/src/model/revision-summary";
import type { StackStanding as Standing } from "../../engine/src/model/standing";
import type { ObjectDetails, StackOverview } from "../../engine/src/monitor/types";
import type { Explanation } from "../../schema/src/explain";
import type { FieldMatch } from "../../schema/src/explain/search";
import type { History } from "../../schema/src/history";

export type * from "../../engine/src/monitor/types";
export type { ExplainedField } from "../../schema/src/explain";
export type { VersionChanges } from "../../schema/src/history";
export type { Diagnostic, FieldMatch, RevisionSummary, Standing, Summary };

/** One row of a side-by-side diff. A side that is absent has no line there. */
export type DiffRow = { before?: string | undefined; after?: string | undefined; same?: true } | { skipped: number };

export interface ChangeView {
  path: string;
  /** Who or what caused the change: `drift: set by kubectl`. */
  note?: string | undefined;
  rows: DiffRow[];
}

export interface StepView extends Omit<Step, "patch" | "changes" | "additions"> {
  /** The step's rank, from 0 for the most dangerous to 5. */
  danger: number;
  /** In a plan of several stacks: the one that takes the step. */
  stack?: string;
  changes: ChangeView[];
  additions: ChangeView[];
  /** The manifest of a new object, as YAML. */
  manifest?: string | undefined;
  location?: string | undefined;
}

export interface PlanView {
  name: string;
  stack: string;
  context?: string | undefined;
  /** When the plan was made, in ISO 8601. */
  time: string;
  summary: Summary;
  /** How many of the deletions leave their object in the cluster. */
  retained: number;
  /** In a live plan of one stack: `STATE-NAMESPACE/NAME/STACK`. */
  stackId?: string | undefined;
  stacks?: PlannedStack[] | undefined;
  /** The effects in one sentence. */
  effects?: string | undefined;
  /** The steps that change something or have additions, the most dangerous first. */
  steps: StepView[];
  diagnostics: Diagnostic[];
  pending: readonly PendingEvent[];
  outputChanges: ChangeView[];
  /** The stack's outputs, as YAML. */
  outputs?: string | undefined;
  rehearsal?: Result["rehearsal"];
}

/** One stack's part in a plan of several. */
export interface PlannedStack {
  title: string;
  context: string | undefined;
  ok: boolean;
  summary: Summary;
  retained: number;
  pending: number;
  outputs: number;
}

/** The latest result of running programs. It is made again when what they have read changes. */
export interface Answer<T> {
  /** How many attempts have ended. */
  attempt: number;
  /** Whether a newer answer is on its way. */
  isBusy: boolean;
  /** When the latest attempt ended, in ISO 8601. */
  time?: string | undefined;
  value?: T | undefined;
  /** Why the latest attempt gave no value. */
  error?: string | undefined;
  /** Why it can't be told whether the value still holds. */
  warning?: string | undefined;
}

/** What the command was started on. */
export interface SiteFacts {
  /** The program's file, if there is a program. */
  file?: string | undefined;
  /** The names of the repository's stacks, if there is a repository. */
  environments?: string[] | undefined;
}

export interface RepositoryOverview {
  /** In the order of promotion. */
  standings: Standing[];
}

/** The stacks of one environment, in the order in which they are deployed. */
export interface StackGraph {
  stacks: { program: string; title: string; needs: { title: string; reason: string }[] }[];
  errors: string[];
}

export interface StackList {
  context: string;
  stacks: StackOverview[];
  warnings: string[];
}

export interface ObjectView extends Omit<ObjectDetails, "manifest" | "drift" | "additions"> {
  manifest?: string | undefined;
  drift: ChangeView[];
  additions: ChangeView[];
}

/** A stack's revisions and the controller's repairs, each oldest first. */
export interface StackHistory {
  revisions: RevisionSummary[];
  repairs: Repair[];
}

export interface RevisionDiff {
  from?: RevisionSummary | undefined;
  to?: RevisionSummary | undefined;
  summary: Summary;
  steps: StepView[];
  outputs: ChangeView[];
}

export interface KindName {
  apiVersion: string;
  kind: string;
  /** The plural and the short names. */
  aliases: string[];
}

export interface Catalogue {
  /** The known Kubernetes versions, newest first. */
  versions: string[];
  version: string;
  kinds: KindName[];
}

export interface ClusterKinds {
  version: string;
  kinds: KindName[];
}

export interface KindView extends Omit<Explanation, "example" | "path"> {
  /** How the kind has changed between Kubernetes versions. A custom kind has no history. */
  history?: History | undefined;
}
