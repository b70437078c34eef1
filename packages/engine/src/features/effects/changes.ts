import type { KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { type Action, type Removal, isChange } from "../../model/actions";
import type { Effect, Op, Step } from "../../model/events";
import type { Identity } from "../../model/identity";
import type { Plan } from "../../model/plan";
import { isUpdate } from "../../roles/object/types";
import type { Growth } from "../volume-growth/sizes";

/** What a plan does to one object. The rules of this folder are functions of these. */
export interface ObjectChange {
  op: Exclude<Op, "same">;
  /** The id of the change's step. */
  id: string;
  identity: Identity;
  connectionKey: string;
  before?: KubeObject | undefined;
  /** The object as the plan leaves it. Parts of it may be unknown. */
  after?: KubeObject | undefined;
  /** Whether the object's dependents stay when it is deleted. */
  orphans?: boolean | undefined;
  growth?: Growth | undefined;
}

/** An effect, and the change that has it. */
export type Found = Effect & { id: string };

function fromAction(action: Action, step: Step): ObjectChange[] {
  const { node, desired, deletes } = action;
  const { identity, connectionKey, options } = node;
  if (!identity || step.op === "same") return [];
  const common = {
    op: step.op,
    id: step.id,
    identity,
    connectionKey,
    orphans: options.deletion.propagationPolicy === "Orphan",
  };
  if (action.type === "create") return [{ ...common, after: action.after ?? desired?.manifest }];
  if (isUpdate(action)) return [{ ...common, before: action.live, after: action.after, growth: action.growth }];
  if (action.type === "replace") return [{ ...common, before: deletes?.live, after: desired?.manifest }];
  return deletes ? [{ ...common, before: deletes.live }] : [];
}

function fromRemoval({ deletes, entry }: Removal, { id }: Step): ObjectChange[] {
  if (!deletes) return [];
  const { identity, connectionKey, live } = deletes;
  return [
    { op: "delete", id, identity, connectionKey, before: live, orphans: entry.deletion.propagationPolicy === "Orphan" },
  ];
}

export function listChanges({ actions, removals }: Plan): ObjectChange[] {
  const hooks = (item: Action | Removal): ObjectChange[] =>
    (item.alsoCreates ?? []).flatMap(({ node, manifest }) => {
      const { identity, connectionKey } = node;
      const step = item.steps.find(
        ({ kind, name, namespace }) =>
          kind === identity.kind && name === identity.name && namespace === identity.namespace,
      );
      return step ? [{ op: "create" as const, id: step.id, identity, connectionKey, after: manifest }] : [];
    });
  return [...actions, ...removals].flatMap((item) => {
    // The further steps of an update are for its pods.
    const step = item.type === "update" ? item.steps[0] : item.steps.find(isChange);
    return step ? [...("node" in item ? fromAction(item, step) : fromRemoval(item, step)), ...hooks(item)] : [];
  });
}

export const isKind = ({ identity }: Pick<ObjectChange, "identity">, ...groupKinds: string[]): boolean =>
  groupKinds.includes(toGroupKind(identity));

/** `a, b, c and 2 more`. */
export function inWords(items: readonly string[], limit = 3): string {
  return items.slice(0, limit).join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "");
}
