import type { RequestOptions } from "@keelson/cluster";
import type { LoadedProgram } from "@keelson/program";
import type { Action } from "../model/actions";
import type { Issue } from "../model/errors";
import type { Step } from "../model/events";
import type { Plan } from "../model/plan";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import type { ChosenRevision } from "../state/revisions";
import type { CheckContext } from "./check/context";
import type { WriteCheck } from "./check/write-checks";
import type { Planner } from "./plan/planner";
import type { ResolveExtensions } from "./resolve/steps";
import type { Program } from "./resolve/program";

/** What a run is, for the features that take part in it. */
export interface RunContext {
  readonly session: Session;
  readonly inventory: Inventory;
  readonly command: Plan["command"];
  readonly isRollback: boolean;
  /** Whether the run takes back what a failed run has done. */
  readonly isUndo: boolean;
  /** The program that the run deploys. A rollback and a destroy have none. */
  readonly loaded: LoadedProgram | undefined;
  /** The revision that a rollback returns to. */
  readonly revision: ChosenRevision | undefined;
}

/** What a feature can ask about one stage, beside its plan. */
export interface StageContext extends CheckContext {
  readonly planner: Planner;
  /** The steps that earlier stages have taken. */
  readonly earlierSteps: readonly Step[];
  /** Runs every feature's check on a plan. */
  check(plan: Plan): Promise<Issue[]>;
}

/** How a run has ended. */
export interface RunResult {
  /** The plan of the run's last stage. */
  readonly plan: Plan;
  readonly planner: Planner;
  /** The actions that its stages have carried out. */
  readonly applied: readonly Action[];
  readonly succeeded: boolean;
}

/** Something that concerns a whole run, and no single kind of resource. Every part is optional. */
export interface Feature extends WriteCheck {
  /** Throws if a resolved program is not worth planning. It is asked before the first dry run. */
  admit?(program: Program): Promise<void>;
  /** Changes a stage's plan, before it is checked. */
  revise?(plan: Plan, stage: StageContext): Plan | Promise<Plan>;
  /** Finds what is wrong with a stage's plan. An error stops the run before that stage's first write. */
  check?(plan: Plan, stage: StageContext): Issue[] | Promise<Issue[]>;
  /** Notes facts in the inventory, once a stage may go ahead. They are stored before its first write. */
  beforeStage?(plan: Plan, planner: Planner): Promise<void>;
  /** Notes what has come of the run, before the inventory is stored. */
  afterRun?(result: RunResult): void | Promise<void>;
  /** Deletes what the feature keeps outside the inventory, once a `destroy` has removed every entry. */
  beforeErase?(request: RequestOptions): Promise<void>;
}

/** The kinds of resource and the features that the pipeline runs with. */
export interface Extensions extends ResolveExtensions {
  features(run: RunContext): readonly Feature[];
}
