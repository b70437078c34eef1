import type { HookPhase } from "@keelson/core";
import type { Node } from "../../resolve/node";
import { actionOf, partOf } from "../action";
import { checkpoint } from "../checkpoint";
import { NO_STATE } from "../inert";
import type { Performed, Planned, Planning, Role } from "../role";
import { disownLeftovers, forgetGone, noteLeft, planLeftovers } from "./leftovers";
import { isLasting, planHooks } from "./plan";
import { runHooks } from "./run";

/** Whether the release is there already. Its resource may have been renamed, or given to another release. */
function isInstalled({ declaration, key, urn: own }: Node, { program, inventory }: Planning): boolean {
  const previous = inventory.entries.get(key!);
  if (previous?.declared && previous.urn !== own) return true;
  if (!previous && [...inventory.entries.values()].some(({ urn }) => urn === own)) return false;
  const chart = program.nodeOf(declaration!.parent!);
  return [chart.urn, ...chart.aliases].some((urn) => inventory.installed.has(urn));
}

/** A revision keeps only the digest of the trigger, since going back runs no hook. */
const performed = (ran: string): Performed => ({ state: () => NO_STATE, record: { value: { ran }, secrets: [] } });

/** A phase that runs nothing. The chart is at this state all the same, so it is unchanged from then on. */
function passed(node: Node, planning: Planning, ran: string): Planned {
  const entry = planning.entryOf(node);
  return {
    steps: [],
    entry,
    state: () => NO_STATE,
    async perform() {
      entry.declared = ran;
      return performed(ran);
    },
  };
}

/** One phase of a chart's install and upgrade hooks. Its entry's `declared` is the trigger that it last succeeded for. */
export const hooksRole: Role = {
  ...actionOf("Hooks"),

  async plan(node, planning) {
    const inputs = await planning.inputsOf(node);
    // It comes from a revision.
    if (typeof inputs.value.ran === "string") return passed(node, planning, inputs.value.ran);

    const phase = inputs.value as unknown as HookPhase;
    const ran = planning.inventory.digest(phase.trigger);
    const entry = planning.entryOf(node);
    const occasion = isInstalled(node, planning) ? "upgrade" : "install";
    if (phase[occasion].length === 0 || (entry.declared === ran && !planning.replacing.has(node)))
      return passed(node, planning, ran);

    const carrier = { source: node, site: node.site!, namespace: phase.namespace, planning };
    const hooks = await planHooks(carrier, partOf(inputs, [occasion]), `${phase.when}-${occasion}`);
    const predecessors = hooks.flatMap(({ predecessor }) => predecessor ?? []);
    await forgetGone(entry, carrier.site);
    noteLeft(
      entry,
      hooks.map(({ managed }) => managed.identity).filter((identity) => !isLasting(identity)),
    );
    // Until the phase has succeeded, any later run must run it.
    entry.declared = undefined;
    return {
      steps: hooks.map(({ step }) => step),
      entry,
      inputs: phase.trigger,
      alsoDoomed: predecessors,
      owned: predecessors.map(({ live }) => live.metadata.uid!),
      basis: predecessors.map(({ live }) => live.metadata.uid),
      state: () => NO_STATE,
      async perform(work) {
        const timeout = node.policy.timeouts?.[occasion === "install" ? "create" : "update"];
        await runHooks(work, hooks, { declared: partOf(await work.inputs(), [occasion]), timeout });
        entry.declared = ran;
        // A crash later in the run must not make a migration run twice.
        await checkpoint(work);
        return performed(ran);
      },
    };
  },

  planRemoval: planLeftovers,
  disown: disownLeftovers,
};
