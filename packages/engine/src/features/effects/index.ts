import { withoutControlCodes } from "@keelson/core";
import { type Action, type Need, type Removal, makesChanges } from "../../model/actions";
import { groupBy } from "../../model/collections";
import { type Issue, issuesIn } from "../../model/errors";
import type { Effect } from "../../model/events";
import { HOME, listSome } from "../../model/identity";
import type { Plan } from "../../model/plan";
import type { Feature, StageContext } from "../../pipeline/feature";
import type { Session } from "../../session/session";
import { type Found, listChanges } from "./changes";
import { isBinding, isRole } from "./grants";
import { Observer } from "./observe";
import { describeLacking, findLacking, listNeeds } from "./permissions";

/** What any run that writes needs in the state namespace. */
function stateNeeds({ owner: { stateNamespace: namespace, stateName: name } }: Session): Need[] {
  const need = (apiVersion: string, kind: string, verbs: string[]): Need[] =>
    verbs.map((verb) => ({ verb, identity: { cluster: HOME, apiVersion, kind, namespace, name } }));
  return [
    ...need("v1", "Secret", ["create", "update"]),
    ...need("coordination.k8s.io/v1", "Lease", ["create", "update"]),
  ];
}

/** @param unplanned the objects that have no step, as when their dry run was refused */
async function checkPermissions(
  plan: Plan,
  session: Session,
  unplanned: readonly Need[],
  mayGain: boolean,
): Promise<{ found: Found[]; issues: Issue[] }> {
  const needs = [...plan.actions, ...plan.removals].flatMap(listNeeds);
  const lacking = await findLacking(
    [...needs, ...unplanned, ...(plan.command === "preview" || session.isReview ? stateNeeds(session) : [])],
    session,
  );
  if (lacking.length === 0) return { found: [], issues: [] };
  // A preview is for readers too, and a run may grant itself what it needs.
  const severity = plan.command === "preview" || mayGain ? "warning" : "error";
  const message = `This user lacks permissions that ${plan.command === "preview" ? "up" : "this run"} needs:${listSome(describeLacking(lacking), 50)}`;
  const found = [...groupBy(lacking, ({ id }) => id)].flatMap(([id, own]): Found[] =>
    id ? [{ id, type: "permission", severity, message: `this user may not ${describeLacking(own).join("; ")}` }] : [],
  );
  return { found, issues: [{ severity, code: "forbidden", message }] };
}

/** Gives each step its effects, and reports those that are warnings or errors. A plan that changes nothing costs no request. */
async function withEffects(plan: Plan, context: StageContext): Promise<Plan> {
  const { session, program, obstacles, inventory } = context.planner;
  const failed = program.withRole("object").filter(({ id }) => issuesIn(obstacles.get(id)) !== undefined);
  const { report, signal } = session;
  if (failed.length === 0 && ![...plan.actions, ...plan.removals].some(makesChanges)) return plan;
  const changes = listChanges(plan);
  const unplanned = failed.flatMap(({ identity, key }) =>
    (inventory.entries.has(key) ? ["patch"] : ["create", "patch"]).map((verb) => ({ verb, identity })),
  );
  const mayGain = changes.some((change) => change.after && (isRole(change) || isBinding(change)));
  const clusters = [...groupBy(changes, ({ identity }) => identity.cluster).values()];
  const [permissions, ...observed] = await Promise.all([
    checkPermissions(plan, session, unplanned, mayGain),
    ...clusters.map((own) => new Observer(own, context.reader(own[0]!.connectionKey), session).effects()),
  ]);
  signal.throwIfAborted();
  for (const issue of permissions.issues) report.add(issue);

  const byStep = groupBy([...observed.flat(), ...permissions.found], ({ id }) => id);
  const annotated = <T extends Action | Removal>(item: T): T => {
    if (!item.steps.some(({ id }) => byStep.has(id))) return item;
    const steps = item.steps.map((step) => {
      const effects = byStep.get(step.id)?.map(({ id: _, ...effect }): Effect => ({
        ...effect,
        // A rollback is the way out of trouble, and is never refused on a forecast.
        severity: plan.isRollback && effect.severity === "error" ? "warning" : effect.severity,
        message: effect.type === "pods-refused" ? report.clean(effect.message) : withoutControlCodes(effect.message),
      }));
      for (const { type, severity, message } of effects ?? []) {
        if (severity === "info" || type === "permission" || type === "grow") continue;
        const about = "node" in item && item.steps.length === 1 ? item.node : step;
        const text = `${message[0]!.toUpperCase()}${message.slice(1)}.`;
        report.add({ severity, code: type, about, message: text }, { isShown: severity === "warning" });
      }
      return effects ? { ...step, effects } : step;
    });
    return { ...item, steps };
  };
  return { ...plan, actions: plan.actions.map(annotated), removals: plan.removals.map(annotated) };
}

export const planEffects: Feature = { revise: withEffects };
