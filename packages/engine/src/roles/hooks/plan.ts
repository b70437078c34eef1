import type { KubeObject } from "@keelson/cluster";
import type { Hook } from "@keelson/core";
import type { Step } from "../../events";
import { CLAIM, CRD, type ObjectName, NAMESPACE, groupKindOf, titleOf } from "../../identity";
import type { Managed } from "../../objects/managed";
import { Node, type State } from "../../resolve/node";
import { describeOwner, stackOf } from "../../run/owner";
import { Refusal } from "../../run/report";
import { partOf } from "../action";
import { type Carrier, about, carry, stepFor, validate } from "../carried";
import type { Doomed } from "../role";
import { isHook, isSpokenFor } from "./leftovers";

export interface PlannedHook {
  managed: Managed;
  /** `pre-install hook Job shop/migrate`. */
  title: string;
  policies: Hook["deletePolicies"];
  step: Step;
  /** What an earlier run left under its name, and goes first. */
  predecessor: Doomed | undefined;
  /** Whether an object of its name that Helm itself left may be taken for its predecessor. */
  adopts: boolean;
}

/** Helm never deletes a CRD that is a hook, since its instances would go too. A Namespace is no different. */
export const isLasting = (object: ObjectName): boolean => [CRD, NAMESPACE].includes(groupKindOf(object));

export const isVolume = (object: ObjectName): boolean => [CLAIM, "/PersistentVolume"].includes(groupKindOf(object));

/** Whether an object that has a hook's name is deleted to make room, or used as it is. Someone else's is refused. */
export function makesRoom(hook: Pick<PlannedHook, "managed" | "policies" | "adopts">, live: KubeObject): boolean {
  const { planning, identity } = hook.managed;
  if (isLasting(identity)) return false;
  if (!planning.session.owner.marks(live) && !(hook.adopts && isHook(live) && !stackOf(live))) {
    const remedy =
      isHook(live) && !stackOf(live) ? "If Helm left it, delete it or pass --adopt" : "Delete or rename it";
    throw new Refusal(`An object of that name exists, and belongs to ${describeOwner(live)}. ${remedy}.`);
  }
  if (isSpokenFor(planning, identity)) return false;
  return !isVolume(identity) || hook.policies.includes("before-hook-creation");
}

/**
 * Plans a list of hooks that is going to run.
 * @param event its name, such as `pre-install`
 */
export function planHooks(carrier: Carrier, hooks: State, event: string): Promise<PlannedHook[]> {
  const { site, source, planning } = carrier;
  const { options, report } = planning.session;
  const adopts = Boolean(options.adopt || (source instanceof Node && source.policy.adopt));
  return Promise.all(
    (hooks.value as unknown as Hook[]).map(async ({ deletePolicies: policies }, index) => {
      const managed = await carry(carrier, partOf(hooks, [index, "manifest"]));
      const { identity } = managed;
      const title = `${event} hook ${titleOf(identity)}`;
      try {
        const [verified, live] = await Promise.all([validate(managed, { early: index > 0 }), site.read(identity)]);
        const replaces = live !== undefined && makesRoom({ managed, policies, adopts }, live);
        // Running a hook again loses nothing, so it doesn't count as a replacement, which would need --yes.
        const op = replaces && isVolume(identity) ? "replace" : !live || replaces ? "create" : "same";
        const note = `${event} hook${replaces ? ", in place of its last run" : ""}`;
        const step = stepFor(op, managed, { verified, note, ...(op === "same" && { patch: [] }) });
        return { managed, title, policies, adopts, step, predecessor: replaces ? { site, identity, live } : undefined };
      } catch (error) {
        return about(title, report)(error);
      }
    }),
  );
}
