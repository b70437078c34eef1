import type { KubeObject } from "@keelson/cluster";
import type { DeletionTarget, ObjectWrite } from "../../model/actions";
import { DiagnosticErrors, type Issue } from "../../model/errors";
import type { ResolvedNode } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { CheckContext } from "./context";

/** What a check knows just before a write. */
export interface WriteContext {
  readonly plan: Plan;
  /** The clusters as the plan's checks saw them. */
  readonly planned: CheckContext;
  /** Gives the clusters as they are now. */
  current(): CheckContext;
  /** The UIDs of the objects that this run has made for the stack, and that have no entry. */
  readonly made: ReadonlySet<string | undefined>;
}

/** Checks again, just before a write, what was unknown in the plan or may have changed since. An issue refuses the write. */
export interface WriteCheck {
  /** Checks an object that has a value which the plan didn't know. */
  beforeLateValues?(write: ObjectWrite): Promise<Issue[]>;
  /** @param after gives the object as the write will leave it */
  beforeUpdate?(
    update: { node: ResolvedNode; live: KubeObject; after: () => KubeObject },
    context: WriteContext,
  ): Promise<Issue[]>;
  beforeDelete?(target: DeletionTarget, context: WriteContext): Promise<Issue[]>;
}

/** Runs the write checks of a stage. Each method throws to refuse. */
export class WriteChecks implements WriteContext {
  readonly made = new Set<string | undefined>();

  constructor(
    private readonly checks: readonly WriteCheck[],
    readonly plan: Plan,
    readonly planned: CheckContext,
    readonly current: () => CheckContext,
  ) {}

  beforeLateValues(write: ObjectWrite): Promise<void> {
    return this.run((check) => check.beforeLateValues?.(write));
  }

  beforeUpdate(node: ResolvedNode, live: KubeObject, after: () => KubeObject): Promise<void> {
    return this.run((check) => check.beforeUpdate?.({ node, live, after }, this));
  }

  beforeDelete(target: DeletionTarget): Promise<void> {
    return this.run((check) => check.beforeDelete?.(target, this));
  }

  private async run(ask: (check: WriteCheck) => Promise<Issue[]> | undefined): Promise<void> {
    for (const check of this.checks) {
      const answer = ask(check);
      const issues = answer && (await answer);
      if (issues?.length) throw new DiagnosticErrors(issues);
    }
  }
}
