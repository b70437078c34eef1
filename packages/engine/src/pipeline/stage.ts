import type { LoadedProgram } from "@keelson/program";
import type { Issue } from "../model/errors";
import type { Step } from "../model/events";
import type { Session } from "../session/session";
import type { Inventory } from "../state/inventory";
import type { Stage } from "./apply/applier";
import { liveCheckContext } from "./check/cluster-reader";
import { WriteChecks } from "./check/write-checks";
import type { Extensions, Feature, StageContext } from "./feature";
import { type PlanOptions, type ProgramSource, makePlan, planProgram } from "./plan/plan";
import type { Deployed } from "./plan/planner";

/** What a run deploys, and how. */
export interface RunSpec extends Omit<PlanOptions, "deployed" | "roles"> {
  extensions: Extensions;
  source: ProgramSource;
  /** The program that `source` resolves. A revision has none. */
  loaded?: LoadedProgram | undefined;
}

/** A stage that has been planned and checked. */
export interface PlannedStage extends Stage {
  /** What the checks have to say once the plan has been shown. */
  closingIssues: readonly Issue[];
}

/** Plans and checks the stages of one run, with the features that take part in it. */
export class StagePlanner {
  readonly features: readonly Feature[];

  constructor(
    private readonly session: Session,
    private readonly inventory: Inventory,
    private readonly spec: RunSpec,
  ) {
    const { extensions, command, isRollback = false, prunable, loaded, revision } = spec;
    this.features = extensions.features({
      session,
      inventory,
      command,
      isRollback,
      isUndo: prunable !== undefined,
      loaded,
      revision,
    });
  }

  /**
   * Resolves, plans and checks one stage. Its errors are in the report.
   * @param earlier what the stages before it have deployed, and the steps that they have taken
   */
  async plan(earlier?: { deployed: Deployed; steps: readonly Step[] }): Promise<PlannedStage> {
    const { session, inventory, spec, features } = this;
    const options = { ...spec, roles: spec.extensions.roles, deployed: earlier?.deployed };
    const source: ProgramSource = async (known) => {
      const program = await spec.source(known);
      for (const feature of earlier ? [] : features) await feature.admit?.(program);
      return program;
    };
    const planned = await planProgram(session, inventory, source, options);
    const { planner } = planned;
    let plan = await makePlan(planned, options);

    const context: StageContext = {
      ...liveCheckContext(session, planner),
      planner,
      earlierSteps: earlier?.steps ?? [],
      check: async (one) =>
        (await Promise.all(features.map(async (feature) => feature.check?.(one, context) ?? []))).flat(),
    };
    for (const feature of features) plan = (await feature.revise?.(plan, context)) ?? plan;
    const issues = await context.check(plan);
    session.signal.throwIfAborted();
    for (const issue of issues) if (!issue.followsPlan) session.report.add(issue);

    const checks = new WriteChecks(features, plan, context, () => liveCheckContext(session, planner));
    return { plan, planner, checks, closingIssues: issues.filter(({ followsPlan }) => followsPlan) };
  }
}
