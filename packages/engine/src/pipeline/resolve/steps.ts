import type { Fields } from "@keelson/core";
import type { Roles } from "../role";
import type { Draft, DraftReader, ResolveContext } from "./draft";

/** A feature's part in resolving a program. Every part is optional, and may throw to make its resource fail. */
export interface ResolveStep {
  /** Runs once a resource has its provider. */
  beforeInputs?(draft: Draft, resolver: DraftReader): void;
  /** Runs once the arguments are known well enough to name the resource. */
  afterInputs?(draft: Draft, inputs: Fields, resolver: DraftReader): void;
  /** Runs once the resource has its name and its options. */
  afterNaming?(draft: Draft, resolver: DraftReader): void | Promise<void>;
  /** Runs on the whole program, once identities are final and shared declarations have been merged. */
  afterProgram?(drafts: readonly Draft[], context: ResolveContext): void;
}

export interface ResolveExtensions {
  readonly roles: Roles;
  readonly resolveSteps: readonly ResolveStep[];
}
