import type { Action, Removal } from "../../model/actions";
import type { Properties } from "../../model/nodes";
import type { Leftover, PlannedHook } from "../hooks/types";
import type { DesiredObject } from "../object/types";
import type { OnDeleteEntry } from "./entry";

/** Stores the action with the entry. Nothing else happens until the resource is deleted. */
export interface StoreOnDelete extends Action<OnDeleteEntry> {
  readonly entry: OnDeleteEntry;
  readonly owner: string | undefined;
}

/** Carries the stored action out. */
export interface RunOnDelete extends Removal<OnDeleteEntry> {
  readonly type: "run-on-delete";
  readonly stored: Properties;
  readonly manifests: readonly { desired: DesiredObject; createOnly: boolean; isNew: boolean }[];
  readonly hooks: readonly PlannedHook[];
  readonly leftovers: readonly Leftover[];
}
