import type { KubeObject } from "@keelson/cluster";
import { checkCascade, recheckFreed } from "../../features/guards/cascade";
import { checkContents, recheckContents } from "../../features/guards/contents";
import { checkMounted } from "../../features/guards/mounted";
import { checkProtected } from "../../features/guards/protect";
import { checkScaling, checkVolumes } from "../../features/guards/volumes";
import type { PolicyChecks } from "../../features/policies/checks";
import type { DeletionTarget, DesiredObject } from "../../model/actions";
import { DiagnosticErrors, type Issue } from "../../model/errors";
import { toGroupKind } from "../../model/identity";
import type { ResolvedNode } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { Check, CheckContext } from "./context";

const CHECKS: Check[] = [checkProtected, checkCascade, checkVolumes, checkMounted, checkContents];

export async function checkPlan(plan: Plan, context: CheckContext): Promise<Issue[]> {
  return (await Promise.all(CHECKS.map(async (check) => check(plan, context)))).flat();
}

/** The checks that run again just before a write, on what is known by then. Each throws to refuse. */
export class WriteChecks {
  /** The UIDs of the objects that this run has made for the stack, and that have no entry. */
  readonly made = new Set<string | undefined>();

  /**
   * @param planned the clusters as the plan's checks saw them
   * @param current gives them as they are now
   */
  constructor(
    private readonly plan: Plan,
    private readonly planned: CheckContext,
    private readonly current: () => CheckContext,
    private readonly policies?: PolicyChecks,
  ) {}

  /** For an object with a value that the plan didn't know. */
  async beforeLateValues(desired: DesiredObject): Promise<void> {
    await this.policies?.beforeWrite(desired);
  }

  /** @param after gives the object as the write will leave it */
  async beforeUpdate(node: ResolvedNode, live: KubeObject, after: () => KubeObject): Promise<void> {
    if (toGroupKind(live) !== "apps/StatefulSet") return;
    refuse(await checkScaling(node, live, after(), this.current()));
  }

  async beforeDelete(target: DeletionTarget): Promise<void> {
    const current = this.current();
    refuse(await recheckContents(target, this.plan, { planned: this.planned, current }, this.made));
    refuse(await recheckFreed(target, this.plan, current));
  }
}

function refuse(issues: Issue[]): void {
  if (issues.length > 0) throw new DiagnosticErrors(issues);
}
