import { ownsObject } from "../../model/nodes";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { ResolveStep } from "../../pipeline/resolve/steps";
import { isValue } from "../../roles/value/entry";
import { checkInheritance } from "./check";
import { inheritanceIn } from "./inheritance";
import { checkNoPulumiCopy } from "./pulumi-copy";

/** Matches each resource with what another tool has deployed for it, and carries that tool's `protect` on. */
export const inheritResources: ResolveStep = {
  afterNaming(draft, resolver) {
    const { declaration, identity } = draft;
    const { options } = draft.resolved!;
    const inheritance = inheritanceIn(resolver.context);
    const inherited = isValue(draft)
      ? [inheritance?.underUrn(draft) ?? []].flat()
      : identity && inheritance?.matching(draft, identity);
    if (inherited?.length) draft.amend({ inherited });
    if (inherited?.length && ownsObject(draft)) options.adopt = true;

    const earlier = resolver.recorded.find(draft);
    const chart = declaration.parent && inheritance?.underUrn(resolver.draftFor(declaration.parent));
    const wasProtected = earlier
      ? earlier.deletion.protectInherited
      : inherited?.some(({ protect }) => protect) || (chart?.release && chart.protect);
    if (wasProtected && declaration.options.protect === undefined)
      options.deletion = { ...options.deletion, protect: true, protectInherited: true };
  },
};

/** Refuses a takeover that leaves something behind, and a first run that should have been a takeover. */
export function takeover({ session, inventory, loaded, isRollback }: RunContext): Feature {
  return {
    async check(plan, stage) {
      const copies = loaded?.isPulumi && !inventory.existed ? await checkNoPulumiCopy(plan, session, stage) : [];
      const { inherited } = session;
      return [
        ...copies,
        ...(inherited && !isRollback ? checkInheritance(plan, stage.planner.program.nodes, inherited) : []),
      ];
    },
  };
}
