import { type Output, type ResourceOptions, hasType } from "@keelson/core";
import { IdleProvider, type ValueOptions, ValueResource } from "../value-resource";
import type {
  RandomBytesArgs,
  RandomIdArgs,
  RandomIntegerArgs,
  RandomPetArgs,
  RandomShuffleArgs,
  RandomStringArgs,
  RandomUuidArgs,
} from "./args";
import * as makers from "./makers";

export type * from "./args";
export type { RandomStringArgs as RandomPasswordArgs } from "./args";

/** A secret random text. */
export class RandomPassword extends ValueResource {
  declare readonly result: Output<string>;
  /** The bcrypt hash of `result`. It is secret too. */
  declare readonly bcryptHash: Output<string>;
  declare readonly length: Output<number>;
  declare readonly upper: Output<boolean>;
  declare readonly lower: Output<boolean>;
  declare readonly numeric: Output<boolean>;
  declare readonly number: Output<boolean>;
  declare readonly special: Output<boolean>;
  declare readonly minUpper: Output<number>;
  declare readonly minLower: Output<number>;
  declare readonly minNumeric: Output<number>;
  declare readonly minSpecial: Output<number>;
  declare readonly overrideSpecial: Output<string | undefined>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomStringArgs, opts?: ValueOptions) {
    super("random:index/randomPassword:RandomPassword", name, args, opts, makers.password, [
      "result",
      "bcryptHash",
      "length",
      "upper",
      "lower",
      "numeric",
      "number",
      "special",
      "minUpper",
      "minLower",
      "minNumeric",
      "minSpecial",
      "overrideSpecial",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomPassword {
    return hasType(value, "random:index/randomPassword:RandomPassword");
  }
}

/** A random text that is not secret. */
export class RandomString extends ValueResource {
  declare readonly result: Output<string>;
  declare readonly length: Output<number>;
  declare readonly upper: Output<boolean>;
  declare readonly lower: Output<boolean>;
  declare readonly numeric: Output<boolean>;
  declare readonly number: Output<boolean>;
  declare readonly special: Output<boolean>;
  declare readonly minUpper: Output<number>;
  declare readonly minLower: Output<number>;
  declare readonly minNumeric: Output<number>;
  declare readonly minSpecial: Output<number>;
  declare readonly overrideSpecial: Output<string | undefined>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomStringArgs, opts?: ValueOptions) {
    super("random:index/randomString:RandomString", name, args, opts, makers.string, [
      "result",
      "length",
      "upper",
      "lower",
      "numeric",
      "number",
      "special",
      "minUpper",
      "minLower",
      "minNumeric",
      "minSpecial",
      "overrideSpecial",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomString {
    return hasType(value, "random:index/randomString:RandomString");
  }
}

/** Random bytes for a name, in several spellings. */
export class RandomId extends ValueResource {
  declare readonly b64Std: Output<string>;
  declare readonly b64Url: Output<string>;
  declare readonly dec: Output<string>;
  declare readonly hex: Output<string>;
  declare readonly byteLength: Output<number>;
  declare readonly prefix: Output<string | undefined>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomIdArgs, opts?: ValueOptions) {
    super("random:index/randomId:RandomId", name, args, opts, makers.id, [
      "b64Std",
      "b64Url",
      "dec",
      "hex",
      "byteLength",
      "prefix",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomId {
    return hasType(value, "random:index/randomId:RandomId");
  }
}

/** A random UUID. */
export class RandomUuid extends ValueResource {
  declare readonly result: Output<string>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args?: RandomUuidArgs, opts?: ValueOptions) {
    super("random:index/randomUuid:RandomUuid", name, args, opts, makers.uuid, ["result", "keepers"]);
  }

  static override isInstance(value: unknown): value is RandomUuid {
    return hasType(value, "random:index/randomUuid:RandomUuid");
  }
}

/** A UUID of version 4. */
export class RandomUuid4 extends ValueResource {
  declare readonly result: Output<string>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args?: RandomUuidArgs, opts?: ValueOptions) {
    super("random:index/randomUuid4:RandomUuid4", name, args, opts, makers.uuid, ["result", "keepers"]);
  }

  static override isInstance(value: unknown): value is RandomUuid4 {
    return hasType(value, "random:index/randomUuid4:RandomUuid4");
  }
}

/** A UUID of version 7, which sorts by time. */
export class RandomUuid7 extends ValueResource {
  declare readonly result: Output<string>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args?: RandomUuidArgs, opts?: ValueOptions) {
    super("random:index/randomUuid7:RandomUuid7", name, args, opts, makers.uuid7, ["result", "keepers"]);
  }

  static override isInstance(value: unknown): value is RandomUuid7 {
    return hasType(value, "random:index/randomUuid7:RandomUuid7");
  }
}

/** A random whole number. */
export class RandomInteger extends ValueResource {
  declare readonly result: Output<number>;
  declare readonly min: Output<number>;
  declare readonly max: Output<number>;
  declare readonly seed: Output<string | undefined>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomIntegerArgs, opts?: ValueOptions) {
    super("random:index/randomInteger:RandomInteger", name, args, opts, makers.integer, [
      "result",
      "min",
      "max",
      "seed",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomInteger {
    return hasType(value, "random:index/randomInteger:RandomInteger");
  }
}

/** Secret random bytes, as for a key. */
export class RandomBytes extends ValueResource {
  declare readonly base64: Output<string>;
  declare readonly hex: Output<string>;
  declare readonly length: Output<number>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomBytesArgs, opts?: ValueOptions) {
    super("random:index/randomBytes:RandomBytes", name, args, opts, makers.bytes, [
      "base64",
      "hex",
      "length",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomBytes {
    return hasType(value, "random:index/randomBytes:RandomBytes");
  }
}

/** A name such as `brave-otter`, which is its `id`. */
export class RandomPet extends ValueResource {
  declare readonly length: Output<number>;
  declare readonly prefix: Output<string | undefined>;
  declare readonly separator: Output<string>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args?: RandomPetArgs, opts?: ValueOptions) {
    super("random:index/randomPet:RandomPet", name, args, opts, makers.pet, [
      "length",
      "prefix",
      "separator",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomPet {
    return hasType(value, "random:index/randomPet:RandomPet");
  }
}

/** Texts in a random order. */
export class RandomShuffle extends ValueResource {
  declare readonly results: Output<string[]>;
  declare readonly inputs: Output<string[]>;
  declare readonly resultCount: Output<number | undefined>;
  declare readonly seed: Output<string | undefined>;
  declare readonly keepers: Output<Record<string, string> | undefined>;

  constructor(name: string, args: RandomShuffleArgs, opts?: ValueOptions) {
    super("random:index/randomShuffle:RandomShuffle", name, args, opts, makers.shuffle, [
      "results",
      "inputs",
      "resultCount",
      "seed",
      "keepers",
    ]);
  }

  static override isInstance(value: unknown): value is RandomShuffle {
    return hasType(value, "random:index/randomShuffle:RandomShuffle");
  }
}

/** Accepted for programs that pass one. These resources need none. */
export class Provider extends IdleProvider {
  constructor(name: string, args?: object, opts?: ResourceOptions) {
    super("random", name, args, opts);
  }
}
