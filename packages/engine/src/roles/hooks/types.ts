import type { Hook } from "@keelson/core";
import type { Action, DeletionTarget, Removal } from "../../model/actions";
import type { Entry } from "../../model/entry";
import type { DesiredObject } from "../object/types";
import type { HooksEntry } from "./entry";

/** A hook that is going to run. */
export interface PlannedHook {
  readonly desired: DesiredObject;
  /** `pre-install hook Job shop/migrate`. */
  readonly title: string;
  readonly policies: Hook["deletePolicies"];
  /** What an earlier run left under its name, and goes first. */
  readonly predecessor: DeletionTarget | undefined;
  /** Whether an object of its name that Helm itself left may be taken for its predecessor. */
  readonly adopts: boolean;
  /** Whether the stack has an ordinary object of its name that must stay. */
  readonly reserved: boolean;
  readonly newDefinition: boolean;
}

/** An object that a hook has left. One that `stays` only loses its ownership labels. */
export type Leftover = DeletionTarget & { readonly stays: boolean };

export interface HookPhaseAction extends Action<HooksEntry> {
  readonly hooks: readonly PlannedHook[];
  readonly occasion: "install" | "upgrade" | "rollback";
  /** `post-install`. */
  readonly event: string;
  readonly entry: HooksEntry;
  /** The digest that the phase has run for, once it has. */
  readonly trigger: string;
}

/** Deletes, or gives up, what an entry's hooks have left. */
export interface ClearHooks<E extends Entry> extends Removal<E> {
  readonly type: "clear-hooks";
  readonly leftovers: readonly Leftover[];
}
