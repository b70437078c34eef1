import { createHash, randomBytes, randomInt, randomUUID } from "node:crypto";
import type { Fields } from "@keelson/core";
import { type ValueArguments, defineMaker, refuseImport } from "../value-resource";

/** The greatest length of a value. The state holds every value, and so does each revision. */
const LONGEST = 65_536;

type Draw = (below: bigint) => bigint;

/** Numbers that are random or, with a seed, follow from it. They are drawn from 256 bits, so none is favoured. */
function drawing(seed?: string): Draw {
  let count = 0;
  const bytes = (): Buffer => (seed ? createHash("sha256").update(`${count++} ${seed}`).digest() : randomBytes(32));
  return (below) => BigInt(`0x${bytes().toString("hex")}`) % below;
}

function shuffled<T>(items: readonly T[], draw: Draw): T[] {
  const rest = [...items];
  return items.flatMap(() => rest.splice(Number(draw(BigInt(rest.length))), 1));
}

const pick = (items: readonly string[]): string => items[randomInt(items.length)] ?? "";

function textSettings(args: ValueArguments): Record<
  "length" | `min${"Upper" | "Lower" | "Numeric" | "Special"}`,
  number
> &
  Record<"upper" | "lower" | "numeric" | "special", boolean> & {
    overrideSpecial: string | undefined;
    keepers: Fields | undefined;
  } {
  const least = (name: string): number => args.whole(name, { min: 0, fallback: 0 });
  const settings = {
    length: args.whole("length", { min: 1, max: LONGEST }),
    upper: args.flag("upper", true),
    lower: args.flag("lower", true),
    numeric: args.flag("numeric", args.flag("number", true)),
    special: args.flag("special", true),
    minUpper: least("minUpper"),
    minLower: least("minLower"),
    minNumeric: least("minNumeric"),
    minSpecial: least("minSpecial"),
    overrideSpecial: args.text("overrideSpecial") || undefined,
    keepers: args.keepers(),
  };
  const { length, minUpper, minLower, minNumeric, minSpecial, upper, lower, numeric, special } = settings;
  if (minUpper + minLower + minNumeric + minSpecial > length)
    args.refuse("length is less than the sum of the minimums.");
  if (!(upper || lower || numeric || special)) args.refuse("One of upper, lower, numeric and special must be true.");
  return settings;
}

function makeText(settings: ReturnType<typeof textSettings>): string {
  const classes: [characters: string, allowed: boolean, least: number][] = [
    ["ABCDEFGHIJKLMNOPQRSTUVWXYZ", settings.upper, settings.minUpper],
    ["abcdefghijklmnopqrstuvwxyz", settings.lower, settings.minLower],
    ["0123456789", settings.numeric, settings.minNumeric],
    [settings.overrideSpecial ?? "!@#$%&*()-_=+[]{}<>:?", settings.special, settings.minSpecial],
  ];
  const some = (characters: string[], length: number): string[] => Array.from({ length }, () => pick(characters));
  const needed = classes.flatMap(([characters, , least]) => some([...characters], least));
  const allowed = classes.flatMap(([characters, isAllowed]) => (isAllowed ? [...characters] : []));
  return shuffled([...needed, ...some(allowed, settings.length - needed.length)], drawing()).join("");
}

export const password = defineMaker({
  secretFields: ["result", "bcryptHash"],
  settings: textSettings,
  async make(settings, result = makeText(settings)) {
    const { hash, genSalt } = await import("bcryptjs");
    // The version that Go writes, and that every reader knows.
    const salt = (await genSalt(10)).replace("$2b$", () => "$2a$");
    return { id: "none", result, number: settings.numeric, bcryptHash: await hash(result, salt) };
  },
});

export const string = defineMaker({
  settings: textSettings,
  make(settings, result = makeText(settings)) {
    return { id: result, result, number: settings.numeric };
  },
});

function importedBytes(text: string, length: number): Buffer {
  const bytes = Buffer.from(text, "base64");
  return /^[\w+/-]+=*$/.test(text) && bytes.length === length ? bytes : refuseImport(`${length} bytes in base64`);
}

export const id = defineMaker({
  settings: (args) => ({
    byteLength: args.whole("byteLength", { min: 1, max: LONGEST }),
    prefix: args.text("prefix"),
    keepers: args.keepers(),
  }),
  make({ byteLength, prefix = "" }, existing) {
    // Pulumi writes the id as `prefix,base64url` if there is a prefix.
    const bytes = existing
      ? importedBytes(existing.slice(existing.lastIndexOf(",") + 1), byteLength)
      : randomBytes(byteLength);
    const [url, hex] = [bytes.toString("base64url"), bytes.toString("hex")];
    return {
      id: url,
      b64Url: prefix + url,
      b64Std: prefix + bytes.toString("base64"),
      hex: prefix + hex,
      dec: prefix + BigInt(`0x${hex}`),
    };
  },
});

const uuidMaker = (make: () => string): ReturnType<typeof defineMaker> =>
  defineMaker({
    settings: (args) => ({ keepers: args.keepers() }),
    make(_, result = make()) {
      if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(result)) refuseImport("a UUID");
      return { id: result, result };
    },
  });

export const uuid = uuidMaker(randomUUID);

/** The time in milliseconds takes the place of the first 48 random bits. */
export const uuid7 = uuidMaker(() => {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
});

export const integer = defineMaker({
  settings(args) {
    const min = args.whole("min", {});
    return { min, max: args.whole("max", { min }), seed: args.text("seed") || undefined, keepers: args.keepers() };
  },
  make({ min, max, seed }, existing) {
    // Pulumi writes the id as `result,min,max`, perhaps with a seed.
    const result = Number(
      existing ? /^-?\d+(?=,|$)/.exec(existing)?.[0] : BigInt(min) + drawing(seed)(BigInt(max) - BigInt(min) + 1n),
    );
    if (!(result >= min && result <= max)) refuseImport(`a whole number from ${min} to ${max}`);
    return { id: String(result), result };
  },
});

export const bytes = defineMaker({
  secretFields: ["base64", "hex"],
  settings: (args) => ({ length: args.whole("length", { min: 1, max: LONGEST }), keepers: args.keepers() }),
  make({ length }, existing) {
    const made = existing ? importedBytes(existing, length) : randomBytes(length);
    return { id: "none", base64: made.toString("base64"), hex: made.toString("hex") };
  },
});

export const pet = defineMaker({
  settings: (args) => ({
    length: args.whole("length", { min: 1, max: 100, fallback: 2 }),
    prefix: args.text("prefix") || undefined,
    separator: args.text("separator") ?? "-",
    keepers: args.keepers(),
  }),
  async make({ length, prefix, separator }, existing) {
    if (existing) return { id: existing };
    const { ADJECTIVES, ADVERBS, ANIMALS } = await import("./words");
    const words = Array.from({ length }, (_, index) => pick([ANIMALS, ADJECTIVES][length - 1 - index] ?? ADVERBS));
    return { id: [...(prefix ? [prefix] : []), ...words].join(separator) };
  },
});

export const shuffle = defineMaker({
  settings: (args) => ({
    inputs: args.list("inputs") ?? [],
    resultCount: args.has("resultCount") ? args.whole("resultCount", { min: 0, max: LONGEST }) : undefined,
    seed: args.text("seed") || undefined,
    keepers: args.keepers(),
  }),
  make({ inputs, resultCount = inputs.length, seed }, existing) {
    const results = existing?.split(",");
    if (results && (results.length !== resultCount || !results.every((one) => inputs.includes(one))))
      refuseImport(`${resultCount} of the inputs, with commas between them`);
    if (results) return { id: "-", results };
    const draw = drawing(seed);
    const rounds = inputs.length === 0 ? 0 : Math.ceil(resultCount / inputs.length);
    return {
      id: "-",
      results: Array.from({ length: rounds }, () => shuffled(inputs, draw))
        .flat()
        .slice(0, resultCount),
    };
  },
});
