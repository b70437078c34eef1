import { KeelsonError } from "./errors";

/**
 * What a command puts in place of the values that its user lacks.
 * - `unknown`: a secret is an unknown Output, so that nothing is guessed.
 * - `secrets`: a secret is a made-up value, so that what is built from it can be checked.
 * - `all`: a secret is unknown, and any other missing value is made up. It is for commands that go by the state.
 */
export type StandInMode = "unknown" | "secrets" | "all";

/**
 * A made-up or unknown value that the program was given, because the user lacks a config value or can't decrypt a file.
 */
export interface StandIn {
  /** The config key, or the file. */
  name: string;
  /** True if the program holds the made-up value itself, and so may have branched on it. */
  isPlain: boolean;
}

/** The made-up text. It is valid as base64, as a name and as a label's value. */
export const STAND_IN = "keelsonstandin00keelsonstandin00";

/** A value that is not set, or that this user can't decrypt. Some commands do without it. */
export class MissingValue extends KeelsonError {
  constructor(
    message: string,
    readonly isSecret = true,
  ) {
    super(message);
  }

  /** Like `instanceof`, but also true for an error from another installed copy of Keelson. */
  static override isInstance(value: unknown): value is MissingValue {
    return KeelsonError.isInstance(value) && "isSecret" in value;
  }
}
