import { issuesIn } from "../../model/errors";
import type { Feature, RunContext } from "../../pipeline/feature";
import { manage } from "../../roles/object/requests/managed-object";
import { checkAgainstSchema } from "../../roles/object/requests/refusals";
import type { DesiredObject } from "../../roles/object/types";

/** Checks the instances of a CRD that another stack changes first. The server knows only the old schema, and may accept them. */
export function plannedDefinitions({ session: { upstream } }: RunContext): Feature {
  if (!upstream?.data.objects?.some(({ definition }) => definition)) return {};
  return {
    async check({ actions }, { planner }) {
      const issues = actions.map(async ({ node, desired }) => {
        if (!desired || !upstream.definition(desired.node.identity)) return [];
        const refusal = await checkAgainstSchema(manage(desired as DesiredObject, planner)).catch(
          (error: unknown) => error,
        );
        if (refusal && !issuesIn(refusal)) throw refusal;
        return (issuesIn(refusal) ?? []).map((issue) => ({ ...issue, about: node }));
      });
      return (await Promise.all(issues)).flat();
    },
  };
}
