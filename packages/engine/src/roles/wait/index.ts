import { UNKNOWN, type Wait, type WaitCondition } from "@keelson/core";
import type { Action } from "../../model/actions";
import { type Properties, argumentsAs } from "../../model/nodes";
import { awaitsChanges } from "../../pipeline/plan/context";
import type { Role } from "../../pipeline/role";
import { awaitConditions } from "./await-conditions";
import { compileCondition, waitProperties } from "./conditions";
import { checkConditions, readConditions } from "./read-conditions";

interface WaitAction extends Action {
  readonly wait: Wait;
}

const CONDITIONS_UNMET: Properties = { value: { data: UNKNOWN }, secrets: [] };

/** Conditions on any objects. A wait changes nothing, so it has no step and no entry. */
export const waitRole: Role = {
  decidingValues: (inputs) => inputs,

  resolve(_draft, { unchecked, conditions }) {
    if (!unchecked) (conditions as WaitCondition[]).forEach(compileCondition);
    return {};
  },

  async plan(node, planning): Promise<WaitAction> {
    const wait = argumentsAs<Wait>(await planning.inputs(node));
    if (!wait.unchecked)
      await checkConditions(planning, planning.session.connections.get(node.connectionKey), wait.conditions);
    return { type: "wait", node, wait, steps: [] };
  },

  async plannedProperties({ node, wait }: WaitAction, planning) {
    const { session } = planning;
    if (await awaitsChanges(planning, node)) return CONDITIONS_UNMET;
    // What keeps a condition from being read is reported when the condition is awaited.
    const readings = await readConditions(session, session.connections.get(node.connectionKey), wait.conditions).catch(
      () => undefined,
    );
    return readings?.every(({ holds }) => holds)
      ? waitProperties(wait, readings, session.report.redactor)
      : CONDITIONS_UNMET;
  },

  async apply({ node, wait }: WaitAction, work) {
    const { connections, report } = work.session;
    const readings = await awaitConditions(work, connections.get(node.connectionKey), wait.conditions);
    return { properties: waitProperties(wait, readings, report.redactor) };
  },
};
