import type { Input } from "@keelson/core";

type Optional<T> = Input<T | undefined>;

/** The arguments of RandomUuid, which every random value has. */
export interface RandomUuidArgs {
  /** Any texts. A new value is made whenever they change. */
  keepers?: Optional<Record<string, Input<string>>>;
}

/** The arguments of RandomString and RandomPassword. */
export interface RandomStringArgs extends RandomUuidArgs {
  length: Input<number>;
  /** Allows upper-case letters. @default true */
  upper?: Optional<boolean>;
  /** Allows lower-case letters. @default true */
  lower?: Optional<boolean>;
  /** Allows digits. @default true */
  numeric?: Optional<boolean>;
  /** @deprecated Use `numeric`. */
  number?: Optional<boolean>;
  /** Allows `!@#$%&*()-_=+[]{}<>:?`. @default true */
  special?: Optional<boolean>;
  /** The special characters to use in place of the default ones. */
  overrideSpecial?: Optional<string>;
  /** The least number of characters of each class. @default 0 */
  minUpper?: Optional<number>;
  minLower?: Optional<number>;
  minNumeric?: Optional<number>;
  minSpecial?: Optional<number>;
}

/** The arguments of RandomId. */
export interface RandomIdArgs extends RandomUuidArgs {
  byteLength: Input<number>;
  /** A prefix for each form of the value but `id`. */
  prefix?: Optional<string>;
}

/** The arguments of RandomInteger. */
export interface RandomIntegerArgs extends RandomUuidArgs {
  /** The lowest possible result. Both ends of the range are included. */
  min: Input<number>;
  max: Input<number>;
  /** The same seed gives the same number, though not the one that Pulumi would give. */
  seed?: Optional<string>;
}

/** The arguments of RandomBytes. */
export interface RandomBytesArgs extends RandomUuidArgs {
  length: Input<number>;
}

/** The arguments of RandomPet. */
export interface RandomPetArgs extends RandomUuidArgs {
  /** The number of words. @default 2 */
  length?: Optional<number>;
  prefix?: Optional<string>;
  /** @default "-" */
  separator?: Optional<string>;
}

/** The arguments of RandomShuffle. */
export interface RandomShuffleArgs extends RandomUuidArgs {
  inputs: Input<Input<string>[]>;
  /** @default as many as there are inputs */
  resultCount?: Optional<number>;
  /** The same seed gives the same order, though not the one that Pulumi would give. */
  seed?: Optional<string>;
}
