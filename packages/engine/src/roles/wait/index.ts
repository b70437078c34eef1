import { UNKNOWN, type Wait } from "@keelson/core";
import type { State } from "../../resolve/node";
import type { Report } from "../../run/report";
import type { Role } from "../role";
import { awaitConditions, readConditions } from "./awaiting";
import { type Reading, compileCondition, isSecret } from "./conditions";
import { checkConditions } from "./targets";

const NOT_YET: State = { value: { data: UNKNOWN }, secrets: [] };

const waitIn = ({ value }: State): Wait => value as unknown as Wait;

function stateOf({ conditions }: Wait, readings: readonly Reading[], report: Report): State {
  const secrets = conditions.flatMap((condition, index) =>
    isSecret(condition, readings[index]!.data, report) ? [["data", String(index)]] : [],
  );
  const state = { value: { data: readings.map(({ data }) => data) }, secrets };
  report.redactor.addSecretsOf(state);
  return state;
}

/** Conditions on any objects. It changes nothing, so it has no step and no entry. */
export const waitRole: Role = {
  prepare({ inputs }) {
    if (!waitIn(inputs).unchecked) waitIn(inputs).conditions.forEach(compileCondition);
  },

  async plan(node, planning) {
    const { session } = planning;
    const site = node.site!;
    const wait = waitIn(await planning.inputsOf(node));
    if (!wait.unchecked) await checkConditions(planning, site, wait.conditions);
    return {
      steps: [],
      async state() {
        if (await planning.awaitsChanges(node)) return NOT_YET;
        // What keeps a condition from being read is reported when it is awaited.
        const readings = await readConditions(session, site, wait.conditions).catch(() => undefined);
        return readings?.every(({ holds }) => holds) ? stateOf(wait, readings, session.report) : NOT_YET;
      },
      async perform(work) {
        const state = stateOf(wait, await awaitConditions(work, site, wait.conditions), session.report);
        return { state: () => state };
      },
    };
  },
};
