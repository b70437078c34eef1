import type { Hook, HookPhase } from "@keelson/core";
import { propertiesAt } from "../../manifests/properties";
import { option } from "../../model/errors";
import type { Step } from "../../model/events";
import { type Identity, formatTarget, formatTitle, identityKey } from "../../model/identity";
import { type KeyedNode, type Properties, argumentsAs } from "../../model/nodes";
import { withStepIds } from "../../model/steps";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { objectEntry } from "../object/entry";
import { hasNewDefinition } from "../object/plan/desired";
import {
  type ManifestHolder,
  embeddedObject,
  embeddedStep,
  rethrowAbout,
  validateEmbedded,
} from "./embedded-manifests";
import type { HooksEntry } from "./entry";
import { hookObjects, isVolume, makesRoom, uniqueIdentities, withoutRandomValues } from "./hook-objects";
import type { HookPhaseAction, PlannedHook } from "./types";

/** Whether the stack has an ordinary object of this name that must stay, so that no hook may delete it. */
function isReserved({ program, inventory }: PlanContext, identity: Identity): boolean {
  const entry = objectEntry(inventory.entries.get(identityKey(identity)));
  return Boolean(
    program.declared.object(identity) || entry?.borrowed || entry?.deletion.protect || entry?.deletion.retainOnDelete,
  );
}

/**
 * Plans a list of hooks that is going to run.
 * @param event its name, such as `pre-install`
 */
export async function planHooks(
  holder: ManifestHolder,
  list: Properties,
  event: string,
): Promise<{ hooks: PlannedHook[]; steps: Step[] }> {
  const { connection, source, planning } = holder;
  const { options, report, owner } = planning.session;
  const adopts = Boolean(holder.adopted || options.adopt || ("options" in source && source.options.adopt));
  const planned = await Promise.all(
    argumentsAs<Hook[]>(list).map(async ({ deletePolicies: policies }, index) => {
      const managed = await embeddedObject(holder, propertiesAt(list, [index, "manifest"]));
      const { identity, desired } = managed;
      const title = `${event} hook ${formatTitle(identity)}`;
      try {
        const [verified, live] = await Promise.all([
          validateEmbedded(managed, { early: index > 0 }),
          connection.read(identity),
        ]);
        const hook = {
          desired,
          title,
          policies,
          adopts,
          reserved: isReserved(planning, identity),
          newDefinition: await hasNewDefinition(managed),
        };
        const replaces = live !== undefined && makesRoom(hook, live, owner);
        // Running a hook again loses nothing, so it doesn't count as a replacement, which would need consent.
        const op = replaces && isVolume(identity) ? "replace" : !live || replaces ? "create" : "same";
        const note = `${event} hook${replaces ? ", in place of its last run" : ""}`;
        const step = embeddedStep(op, managed, { verified, note, ...(op === "same" && { patch: [] }) });
        return {
          step,
          hook: { ...hook, predecessor: replaces ? { connectionKey: connection.key, identity, live } : undefined },
        };
      } catch (error) {
        return rethrowAbout(title, report)(error);
      }
    }),
  );
  return { hooks: planned.map(({ hook }) => hook), steps: planned.map(({ step }) => step) };
}

/** Whether the release is there already. Its resource may have been renamed, or given to another release. */
function isInstalled({ parent, key, urn: own }: KeyedNode, { program, inventory }: PlanContext): boolean {
  const previous = inventory.entries.get(key);
  if (previous?.declared && previous.urn !== own) return true;
  if (!previous && [...inventory.entries.values()].some(({ urn }) => urn === own)) return false;
  const chart = program.node(parent);
  return chart !== undefined && [chart.urn, ...chart.aliases].some((urn) => inventory.facts.installed.includes(urn));
}

/** A migration that has run stays run, whatever the chart goes back to. */
function warnOfLaterHooks(node: KeyedNode, entry: HooksEntry, restored: string, { session }: PlanContext): void {
  const { startedFor } = entry.data ?? {};
  if (!startedFor || startedFor === restored || startedFor !== (entry.declared ?? startedFor)) return;
  session.report.warn(
    "hooks-not-undone",
    node,
    "These hooks have run since that revision. Going back doesn't undo them, and runs only the hooks for a rollback.",
    `To run the earlier upgrade hooks, pass ${option("replace")} ${formatTarget(node.identity)} to the next up.`,
  );
}

export async function planHookPhase(node: KeyedNode, planning: PlanContext): Promise<HookPhaseAction> {
  const inputs = await planning.inputs(node);
  const entry = entryFor<HooksEntry>(planning, node);
  const phase = argumentsAs<HookPhase>(inputs);
  // A revision keeps the digest of the trigger, and of the hooks only those for a rollback.
  const stored = typeof inputs.value.ran === "string" ? inputs.value.ran : undefined;
  const trigger = stored ?? planning.inventory.digestFor(node.key)(phase.trigger);
  const occasion = stored ? "rollback" : phase.adopted || isInstalled(node, planning) ? "upgrade" : "install";
  const event = `${phase.when}-${occasion}`;
  const action = { type: "run-hooks", node, isSequence: true, occasion, event, trigger } as const;
  if (stored) warnOfLaterHooks(node, entry, stored, planning);
  const hasRun = entry.declared === trigger || (phase.adopted?.hooksHaveRun === true && !entry.data?.startedFor);
  const isDue = stored ? planning.isRollback && !hasRun : !hasRun || planning.isReplaced(node);
  // If the run fails before this phase, a rollback must still know that the chart has left its revision.
  if (!isDue || !phase[occasion]?.length)
    return { ...action, hooks: [], steps: [], entry: isDue && !stored ? { ...entry, declared: undefined } : entry };

  const connection = planning.session.connections.get(node.connectionKey);
  const holder = {
    source: node,
    connection,
    namespace: phase.namespace,
    adopted: phase.adopted !== undefined,
    planning,
  };
  const { hooks, steps: unnamed } = await planHooks(holder, propertiesAt(inputs, [occasion]), event);
  const predecessors = hooks.flatMap(({ predecessor }) => predecessor ?? []);
  const uids = predecessors.map(({ live }) => live.metadata.uid);
  // Hooks with a new name on every run would otherwise make the list grow for ever.
  const { left = [] } = entry.data ?? {};
  const lives = await Promise.all(left.map((identity) => connection.read(identity)));
  const data = {
    ...entry.data,
    startedFor: stored ? entry.data?.startedFor : trigger,
    left: uniqueIdentities([...left.filter((_, index) => lives[index]), ...hookObjects(hooks)]),
  };
  const steps = withStepIds(node.key, unnamed);
  return {
    ...action,
    hooks,
    steps,
    alsoCreates: hooks.map(({ desired }) => desired),
    // A hook's object is deleted after its run, or before the next.
    alsoNeeds: hooks.flatMap(({ desired }, at) =>
      steps[at]?.op === "create" ? [{ id: steps[at].id, verb: "delete", identity: desired.node.identity }] : [],
    ),
    // Until the phase has succeeded, any later run must run it.
    entry: { ...entry, data, declared: undefined },
    inputs: [phase.trigger, withoutRandomValues(phase[occasion])],
    awaitsOwnNeeds: phase.when === "post",
    alsoDeletes: predecessors,
    owned: uids,
    basis: uids,
  };
}
