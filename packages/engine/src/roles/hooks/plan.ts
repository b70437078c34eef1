import type { Hook, HookPhase } from "@keelson/core";
import { hookData, hookObjects, isVolume, makesRoom, uniqueIdentities, withoutRandomValues } from "./hook-objects";
import { propertiesAt } from "../../manifests/manifest";
import type { Action, PlannedHook } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { option } from "../../model/errors";
import type { Step } from "../../model/events";
import { type Identity, formatTarget, formatTitle, identityKey } from "../../model/identity";
import type { KeyedNode, Properties } from "../../model/nodes";
import { withStepIds } from "../../model/steps";
import { hasNewDefinition } from "../object/plan/desired";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import {
  type ManifestHolder,
  embeddedObject,
  embeddedStep,
  rethrowAbout,
  validateEmbedded,
} from "./embedded-manifests";

/** Whether the stack has an ordinary object of this name that must stay, so that no hook may delete it. */
function isReserved({ program, inventory }: PlanContext, identity: Identity): boolean {
  const entry = inventory.entries.get(identityKey(identity));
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
    (list.value as unknown as Hook[]).map(async ({ deletePolicies: policies }, index) => {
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
function warnOfLaterHooks(node: KeyedNode, entry: Entry, restored: string, { session }: PlanContext): void {
  const { startedFor } = hookData(entry);
  if (!startedFor || startedFor === restored || startedFor !== (entry.declared ?? startedFor)) return;
  session.report.warn(
    "hooks-not-undone",
    node,
    "These hooks have run since that revision. Going back neither undoes them nor runs the earlier ones.",
    `To run those, pass ${option("replace")} ${formatTarget(node.identity)} to the next up.`,
  );
}

/** One phase of a chart's install and upgrade hooks. Its entry's `declared` is the trigger that it last succeeded for. */
export async function planHookPhase(node: KeyedNode, planning: PlanContext): Promise<Action> {
  const inputs = await planning.inputs(node);
  const entry = entryFor(planning, node);
  const phase = inputs.value as unknown as HookPhase;
  // A revision keeps only the digest of the trigger, since going back runs no hook.
  const stored = typeof inputs.value.ran === "string" ? inputs.value.ran : undefined;
  const trigger = stored ?? planning.inventory.digest(phase.trigger);
  const occasion = phase.adopted || isInstalled(node, planning) ? "upgrade" : "install";
  const action = { type: "run-hooks", node, occasion, trigger } as const;
  if (stored) warnOfLaterHooks(node, entry, stored, planning);
  const hasRun = entry.declared === trigger || (phase.adopted?.hooksHaveRun === true && !hookData(entry).startedFor);
  if (stored || phase[occasion].length === 0 || (hasRun && !planning.isReplaced(node)))
    return { ...action, hooks: [], steps: [], entry };

  const connection = planning.session.connections.get(node.connectionKey);
  const holder = {
    source: node,
    connection,
    namespace: phase.namespace,
    adopted: phase.adopted !== undefined,
    planning,
  };
  const { hooks, steps } = await planHooks(holder, propertiesAt(inputs, [occasion]), `${phase.when}-${occasion}`);
  const predecessors = hooks.flatMap(({ predecessor }) => predecessor ?? []);
  const uids = predecessors.map(({ live }) => live.metadata.uid);
  // Hooks with a new name on every run would otherwise make the list grow for ever.
  const { left = [] } = hookData(entry);
  const lives = await Promise.all(left.map((identity) => connection.read(identity)));
  const data = {
    ...hookData(entry),
    startedFor: trigger,
    left: uniqueIdentities([...left.filter((_, index) => lives[index]), ...hookObjects(hooks)]),
  };
  return {
    ...action,
    hooks,
    steps: withStepIds(node.key, steps),
    // Until the phase has succeeded, any later run must run it.
    entry: { ...entry, data, declared: undefined },
    inputs: [phase.trigger, withoutRandomValues(phase[occasion])],
    alsoDeletes: predecessors,
    owned: uids,
    basis: uids,
  };
}
